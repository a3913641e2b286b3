"""Print the quality figures of docs/enrichment.md: python -m benchmarks.enrichment [SECTION...]"""

import sys

from benchmarks.enrichment.cache import remember_embeddings
from benchmarks.enrichment.quality import SECTIONS


def main(names: list[str]) -> None:
    if unknown := set(names) - SECTIONS.keys():
        sys.exit(f"No section {', '.join(unknown)}. Choose from: {', '.join(SECTIONS)}.")
    remember_embeddings()
    for name in names or SECTIONS:
        print(f"\n{name}")
        for title, figures in SECTIONS[name]():
            shown = (f"{what} {round(figure, 3)}" for what, figure in figures.items())
            print(f"  {title}: {'; '.join(shown)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

"""Precision and recall of `--about`: `python -m benchmarks.watches.quality [--train]`.

Each description is a watch, and every pair of a watch and a text of its set is judged. The bars
were chosen on the sets that `--train` measures.
"""

import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from benchmarks.data import read_rows
from benchmarks.watches.samples import Fields, reading_of, sample, written
from newsift_enricher.watches.matching import Watchlist
from newsift_enricher.watches.store import new_watch
from newsift_shared.settings import Settings

SECTIONS = ("10kgnad", "antcorpus", "bbc_hindi", "tr_haber", "thucnews", "sib200")
MIN_SCORES = (0.5, 0.4)


class Retrieval(NamedTuple):
    name: str
    rows: Sequence[Fields]
    key: str
    """The field that holds a row's label."""
    descriptions: Mapping[str, Sequence[str]]
    """By label."""


def stories(split: str, count: int) -> Retrieval:
    rows = read_rows(f"stories/allsides2021.{split}.jsonl.gz")
    chosen = set(sample(sorted({row["story"] for row in rows}), count))
    rows = [row for row in rows if row["story"] in chosen]
    return Retrieval("stories", rows, "story", {r["story"]: [r["story_title"]] for r in rows})


def training_sets() -> Iterator[Retrieval]:
    texts = written("descriptions")
    yield Retrieval(
        "bbc", sample(read_rows("category/bbc.train.jsonl.gz"), 200), "label", texts["bbc"]
    )
    rows = [
        r for r in read_rows("category/huffpost.train.jsonl.gz") if r["label"] in texts["huffpost"]
    ]
    yield Retrieval("huffpost", sample(rows, 480), "label", texts["huffpost"])
    rows = sample(read_rows("model-labelled/tone.train.jsonl.gz"), 800)
    lines = [row | {"title": row["text"], "text": ""} for row in rows]
    yield Retrieval("tone", lines, "category", texts["categories"])
    yield (events := stories("train", 130))
    yield Retrieval("topics", events.rows, "topic", texts["allsides"])


def test_sets() -> Iterator[Retrieval]:
    subjects = {
        label: text
        for labels, text in written("descriptions")["sections"].items()
        for label in labels.split()
    }
    for name in SECTIONS:
        rows = sample(
            read_rows(f"world/category/{name}.jsonl.gz"), 300 if name == "sib200" else 160
        )
        # A section such as "international" names no subject. Its texts count against a watch.
        rows = [row | {"subject": subjects.get(row["label"])} for row in rows]
        own = {row["subject"]: [row["subject"]] for row in rows if row["subject"]}
        yield Retrieval(name, rows, "subject", own)
    yield stories("test", 100)
    rows = read_rows("world/stories/ntrex.jsonl.gz")
    headlines = {row["story"]: [row["title"]] for row in rows if row["lang"] == "en"}
    # Without its own headline, which would be the description in translation.
    abroad = [row | {"title": None} for row in rows if row["lang"] != "en"]
    yield Retrieval("ntrex", sample(abroad, 180), "story", headlines)


def count(task: Retrieval) -> Counter[tuple[str, float]]:
    labels = [label for label, texts in task.descriptions.items() for _ in texts]
    texts = [text for texts in task.descriptions.values() for text in texts]
    lowest = min(MIN_SCORES)
    watches = [new_watch(name=str(n), about=t, min_score=lowest) for n, t in enumerate(texts)]
    watchlist = Watchlist(watches, Settings())
    counts: Counter[tuple[str, float]] = Counter()
    for row in task.rows:
        matches = watchlist.match(reading_of(row))
        for least in MIN_SCORES:
            found = [labels[int(each.name)] for each in matches if (each.score or 0) >= least]
            counts["found", least] += len(found)
            counts["right", least] += found.count(row[task.key])
            counts["wanted", least] += labels.count(row[task.key])
    return counts


def show(name: str, texts: int, counts: Counter[tuple[str, float]]) -> None:
    shares = [
        counts["right", least] / (counts[whole, least] or 1)
        for least in MIN_SCORES
        for whole in ("found", "wanted")
    ]
    print(f"| {name} | {texts:,} |", *(f"{share:.2f} |" for share in shares), flush=True)


def main() -> None:
    print("| Set | Texts |", *(f"Precision at {least} | Recall |" for least in MIN_SCORES))
    sections: Counter[tuple[str, float]] = Counter()
    texts = 0
    for task in training_sets() if "--train" in sys.argv else test_sets():
        show(task.name, len(task.rows), counts := count(task))
        if task.name in SECTIONS:
            sections, texts = sections + counts, texts + len(task.rows)
    if texts:
        show("all sections", texts, sections)


if __name__ == "__main__":
    main()

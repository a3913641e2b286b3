"""CPU on one core, start-up and disk, beside trafilatura and the first release."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from benchmarks.data import read_rows, real_pages
from benchmarks.speed.baselines import first_release, trafilatura_seconds
from benchmarks.speed.commands import TODAY, command_line, ms, per_page, row
from benchmarks.speed.meter import measure
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Page
from tools.fixtures.corpus import write_warc
from tools.wheel import install_alone

STARTS = 3


def english_news() -> list[Page]:
    pages = []
    for part in ("pages", "world"):
        labels = read_rows(f"{part}/test.labels.jsonl")
        wanted = {each["url"] for each in labels if each["relevant"] and each["lang"] == "en"}
        pages += [page for page in real_pages("test", part) if page.url in wanted]
    return pages


def stream(folder: Path) -> None:
    programs: list[Sequence[str]] = [first_release(), TODAY]
    news = english_news()
    one = write_warc(folder / "one.warc.gz", news[:1])
    # The least of several, as the first may convert encoders and fill the file cache.
    starts = [
        min(
            measure(command_line(program, "run", one), folder / f"start-{number}-{turn}", 1).cpu
            for turn in range(STARTS)
        )
        for number, program in enumerate(programs)
    ]
    print("| With all default enrichments | T | 0.1.0 | Now |\n|---|---|---|---|")
    for name, pages, commands in (
        ("English news pages", news, ["run"]),
        ("`world/` test pages", list(real_pages("test", "world")), ["run", "classify"]),
        ("`pages/` test pages", list(real_pages("test")), ["run"]),
    ):
        baseline = trafilatura_seconds(pages)
        for command in commands:
            costs = (per_page(command, pages, folder, program=each) for each in programs)
            cells = (f"{cost.cpu / baseline:.2f} × T, {cost.megabytes:,.0f} MB" for cost in costs)
            row(f"`{command}` on {len(pages):,} {name}", ms(baseline), *cells)
    row("One page from a cold start", "", *(f"{seconds:.2f} s" for seconds in starts))
    installed, cache = install_alone(folder), folder / "cache"
    subprocess.run([installed, "download", "--cache-dir", cache], check=True, stdout=sys.stderr)
    old = Path(programs[0][0]).parents[1]
    row(
        "Packages, for 0.1.0 with its development tools",
        "",
        _size(old),
        _size(installed.parents[1]),
    )
    row("Models on disk", "", "", _size(cache))


def _size(folder: Path) -> str:
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return f"{sum(path.stat().st_size for path in files) / MEGABYTE:,.0f} MB"

"""The cost of a command for a page, and the rows that the tables are made of."""

import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.data import SCRATCH
from benchmarks.speed.meter import measure
from newsift_shared.messages import Page
from tools.cluster import NEWSIFT
from tools.fixtures.corpus import write_warc

MODELS = SCRATCH / "train-only"
TODAY = (*NEWSIFT,)
WARM_UP_PAGES = 8


class PerPage(NamedTuple):
    """Seconds for a page, with start-up taken off."""

    cpu: float
    wall: float
    megabytes: float
    lines: list[dict[str, Any]]


def command_line(program: Sequence[str], command: str, archive: Path) -> list[object]:
    """Today's program gets the relevance model that has not seen the test pages."""
    return [*program, command, archive, *(["--models", MODELS] if program == TODAY else [])]


def per_page(
    command: str,
    pages: Sequence[Page],
    folder: Path,
    cores: int = 1,
    program: Sequence[str] = TODAY,
) -> PerPage:
    """Start-up is the cost of the same command on the first few pages alone."""
    print(f"{program[0]} {command}: {len(pages):,} pages on {cores} cores", file=sys.stderr)
    place = Path(tempfile.mkdtemp(dir=folder))
    few, whole = (
        measure(
            command_line(program, command, write_warc(place / f"{name}.warc.gz", part)),
            place / name,
            cores,
        )
        for name, part in (("few", pages[:WARM_UP_PAGES]), ("all", pages))
    )
    count = len(pages) - WARM_UP_PAGES
    lines = [*map(json.loads, (place / "all" / "stdout").read_bytes().splitlines())]
    cpu, wall = (whole.cpu - few.cpu) / count, (whole.wall - few.wall) / count
    return PerPage(cpu, wall, whole.megabytes, lines)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms"

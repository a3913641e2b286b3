"""Reading the benchmarks' data, and where they keep what they derive from it."""

import gzip
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from newsift.inputs import read_input
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Page

SCRATCH = Path(__file__).parent.parent / "build" / "benchmarks"


def data_path(name: str) -> Path:
    """Find a file of the labelled data, which is not part of this repository."""
    folder = os.environ.get("BENCH_DATA")
    if not folder or not (Path(folder) / name).exists():
        raise NewsiftError(f"Set BENCH_DATA to the folder of labelled data that holds {name}.")
    return Path(folder) / name


def read_rows(name: str) -> list[dict[str, Any]]:
    path = data_path(name)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as lines:
        return [json.loads(line) for line in lines]


def real_pages(split: str, part: str = "pages") -> Iterator[Page]:
    """Read a split of `pages` or of `world`."""
    for archive in sorted(data_path(part).glob(f"{split}*.warc.*")):
        yield from (item for item in read_input(str(archive)) if isinstance(item, Page))


def cached_rows(name: str, rows: Iterable[Any]) -> list[Any]:
    """Keep rows that are slow to make. Pass a generator, which then runs only the first time."""
    path = SCRATCH / f"{name}.jsonl"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text("".join(json.dumps(row) + "\n" for row in rows))
        draft.replace(path)
    return [json.loads(line) for line in path.read_bytes().splitlines()]

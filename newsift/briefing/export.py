"""Writing the feed as a table, a batch of rows at a time."""

import csv
import io
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterable, Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import to_json

from newsift.briefing.columns import COLUMNS, FLAG, NUMBER, TEXT, TIME, WHOLE, Fields, Kind, row_of
from newsift.briefing.stored import StoredArticle
from newsift.inputs import compression
from newsift.inputs.files import content_suffix
from newsift.pipeline.sinks import json_line
from newsift_shared.dates import format_date
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MEGABYTE

WriteRows = Callable[[Sequence[Fields]], object]
Writer = Callable[[BinaryIO], AbstractContextManager[WriteRows]]
Pack = Callable[[bytes], bytes]

# About what a batch takes in memory, which is also a row group of Parquet.
BATCH_BYTES = 32 * MEGABYTE
ROW_BYTES, NUMBER_BYTES = 8_000, 32
ROWS_SAMPLED = 100
# A spreadsheet would run a cell that starts so.
FORMULA = re.compile(r"[\t\r]|\s*[-=+@－＝＋＠]")


def writer_for(path: Path) -> Writer:
    """Pick the format by the file's ending."""
    packing = compression.by_name(path.name)
    pack: Pack = packing.pack if packing else bytes
    match content_suffix(path.name):
        case ".parquet" if not packing:
            return _parquet
        case ".csv":
            return partial(_csv, pack)
        case ".jsonl" | ".ndjson":
            return partial(_json_lines, pack)
    raise NewsiftError(
        f"{path} does not name a format. End it in .parquet, .csv or .jsonl; "
        "the last two may go on with .gz, .zst, .bz2 or .xz."
    )


async def export(articles: AsyncIterable[StoredArticle], path: Path, writer: Writer) -> int:
    """Write the file, and give the number of rows."""
    count, size = 0, 0
    batch: list[Fields] = []
    with _replacing(path) as file, writer(file) as write:
        async for article in articles:
            batch.append(row := row_of(article))
            count, size = count + 1, size + _size(row)
            if size >= BATCH_BYTES:
                write(batch)
                batch, size = [], 0
        write(batch)
    return count


def _size(row: Fields) -> int:
    numbers = sum(len(each["embedding"] or ()) for each in [row, *(row["chunks"] or ())])
    return ROW_BYTES + 4 * len(row["text"]) + NUMBER_BYTES * numbers


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    """Write beside the file and rename, so that a failure leaves what was there before."""
    target = path.resolve()
    partial_path = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with partial_path.open("wb") as file:
            if target.exists():
                partial_path.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial_path.replace(target)
    except OSError as error:
        raise NewsiftError(f"{path} cannot be written ({error.strerror or error}).") from None
    finally:
        partial_path.unlink(missing_ok=True)


@contextmanager
def _parquet(file: BinaryIO) -> Iterator[WriteRows]:
    import pyarrow
    import pyarrow.parquet

    scalars = {
        TEXT: pyarrow.string(),
        WHOLE: pyarrow.int64(),
        NUMBER: pyarrow.float64(),
        FLAG: pyarrow.bool_(),
        TIME: pyarrow.timestamp("us", "UTC"),
        "float32": pyarrow.float32(),
    }

    def arrow(kind: Kind) -> Any:
        if isinstance(kind, dict):
            return pyarrow.struct({name: arrow(inner) for name, inner in kind.items()})
        return pyarrow.list_(arrow(kind[0])) if isinstance(kind, list) else scalars[kind]

    schema = pyarrow.schema({column.name: arrow(column.kind) for column in COLUMNS})
    with pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        yield lambda rows: rows and writer.write_table(pyarrow.Table.from_pylist(rows, schema))


@contextmanager
def _json_lines(pack: Pack, file: BinaryIO) -> Iterator[WriteRows]:
    """Write the rows in order, but for those that must come first to show a column's type.

    Polars takes the types from the first rows, and fails on a later value where those had none.
    """
    unseen = {path for column in COLUMNS for path in _leaves((column.name,), column.kind)}
    start: list[tuple[Fields, bool]] = []

    def lines(rows: Iterable[Fields]) -> bytes:
        return pack(b"".join(json_line(to_json(row)) for row in rows))

    def write(rows: Sequence[Fields]) -> None:
        others = []
        for row in rows:
            unseen.difference_update(new := [path for path in unseen if _has(row, path)])
            if new or len(start) < ROWS_SAMPLED:
                start.append((row, bool(new)))
            else:
                others.append(row)
        rest.write(lines(others))

    with tempfile.TemporaryFile(dir=Path(file.name).parent) as rest:
        yield write
        if len(start) > ROWS_SAMPLED:
            start.sort(key=lambda each: not each[1])
        file.write(lines(row for row, _ in start))
        rest.seek(0)
        shutil.copyfileobj(rest, file)


def _leaves(path: tuple[str, ...], kind: Kind) -> list[tuple[str, ...]]:
    if isinstance(kind, dict):
        return [leaf for name, inner in kind.items() for leaf in _leaves((*path, name), inner)]
    return _leaves(path, kind[0]) if isinstance(kind, list) else [path]


def _has(value: Any, path: tuple[str, ...]) -> bool:
    if isinstance(value, list):
        return any(_has(each, path) for each in value)
    return value is not None and (not path or _has(value[path[0]], path[1:]))


@contextmanager
def _csv(pack: Pack, file: BinaryIO) -> Iterator[WriteRows]:
    def write(rows: Sequence[Fields]) -> None:
        lines = io.StringIO()
        csv.writer(lines).writerows(map(_cell, row.values()) for row in rows)
        file.write(pack(lines.getvalue().encode()))

    # Without the byte order mark, Excel takes UTF-8 for the local code page.
    file.write(pack(",".join(column.name for column in COLUMNS).encode("utf-8-sig") + b"\r\n"))
    yield write


def _cell(value: object) -> object:
    if isinstance(value, str):
        text = value.replace("\0", "")
        return f"'{text}" if FORMULA.match(text) else text
    if isinstance(value, datetime):
        return format_date(value)
    return to_json(value).decode() if isinstance(value, list | bool) else value

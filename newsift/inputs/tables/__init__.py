"""Tables in CSV, TSV, JSON, JSON Lines, Parquet, xlsx or SQLite, read a row at a time."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from newsift.inputs.decoding import read_lines, text_start
from newsift.inputs.files import OpenFile, content_suffix, files_in, open_file
from newsift.inputs.folders import ZIP_STARTS
from newsift.inputs.tables.columns import USUAL_NAMES, Columns, parse_overrides
from newsift.inputs.tables.delimited import read_delimited
from newsift.inputs.tables.json_rows import read_json
from newsift.inputs.tables.rows import BadRow, Row
from newsift.inputs.tables.sqlite_rows import read_sqlite
from newsift_shared.errors import NewsiftError
from newsift_shared.gzip_reader import DamagedError

__all__ = ["BadRow", "Columns", "Row", "parse_overrides", "read_rows", "read_table"]

SQLITE_START, PARQUET_START = b"SQLite format 3\0", b"PAR1"
# The only zip file that is still whole once it has been opened is a workbook.
BINARY_STARTS = (SQLITE_START, PARQUET_START, *ZIP_STARTS)
JSON_START = re.compile(r'\{\s*("|\}|$)|\[\s*([{"\]]|$)')
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", *JSON_SUFFIXES)
# With no usable row among this many, the fault is the file's and not a row's.
MAX_BAD_ROWS_AT_START = 100


def read_table(path: str | Path, columns: Columns | None = None) -> Iterator[Row | BadRow]:
    """Stream the rows of a file, of a folder's tables, or of standard input for `-`.

    A row that cannot be read is a BadRow, and the rest goes on. A file that cannot be read at
    all, or that lacks a needed column, raises NewsiftError before any row.
    """
    with open_file(path) as file:
        yield from read_rows(file, columns or Columns(optional=list(USUAL_NAMES)))


def is_structured(file: OpenFile, encoding: str | None) -> bool:
    """Say whether a file's format names its columns in a fixed place, as all but CSV do."""
    if file.head.startswith(BINARY_STARTS) or file.suffix in JSON_SUFFIXES:
        return True
    return bool(JSON_START.match(text_start(file, encoding)))


def read_rows(
    file: OpenFile, columns: Columns, lines: Iterator[str] | None = None
) -> Iterator[Row | BadRow]:
    """Stream the rows of an open file, from `lines` if its text is already being read."""
    line = 0
    try:
        for row in _reader(file, columns, lines):
            line = row.line
            yield row
    except DamagedError as damage:
        yield damaged_after(file, line, damage)


def damaged_after(file: OpenFile, line: int, damage: DamagedError) -> BadRow:
    return BadRow(line + 1, file.name, f"{damage}, so nothing after line {line} can be read")


def _reader(
    file: OpenFile, columns: Columns, lines: Iterator[str] | None
) -> Iterator[Row | BadRow]:
    if file.members:
        return _some_usable(file.name, _read_folder(file, columns))
    if file.head.startswith(SQLITE_START):
        return read_sqlite(file, columns)
    # The libraries for these two are slow to import.
    if file.head.startswith(PARQUET_START):
        from newsift.inputs.tables.parquet_rows import read_parquet

        return read_parquet(file, columns)
    if file.head.startswith(ZIP_STARTS):
        from newsift.inputs.tables.workbook_rows import read_workbook

        return read_workbook(file, columns)
    if is_structured(file, columns.encoding):
        return _some_usable(file.name, _with_roles(read_json(file, columns), columns))
    return read_delimited(file, lines or read_lines(file, columns.encoding), columns)


def _read_folder(folder: OpenFile, columns: Columns) -> Iterator[Row | BadRow]:
    """Read each table. One that cannot be used counts as a bad row."""
    found = False
    for name, file in files_in(folder):
        is_binary = isinstance(file, OpenFile) and file.head.startswith(BINARY_STARTS)
        if is_binary or content_suffix(name) in TABLE_SUFFIXES:
            found = True
            try:
                if isinstance(file, NewsiftError):
                    raise file
                yield from read_rows(file, columns)
            except NewsiftError as error:
                yield BadRow(0, name, f"is left out: {str(error).removesuffix('.')}")
    if not found:
        raise NewsiftError(
            f"{folder.name} holds no HTML or WARC files, and no tables. Name its files one by one."
        )


def _with_roles(rows: Iterable[Row | BadRow], columns: Columns) -> Iterator[Row | BadRow]:
    """Find the columns of each JSON row, as each has keys of its own."""
    keys: tuple[str, ...] | None = None
    roles: dict[str, str] = {}
    for row in rows:
        if isinstance(row, Row):
            try:
                if (own := tuple(row.values)) != keys:
                    roles, keys = columns.find(own, strict=keys is None), own
                row = Row(row.line, row.place, row.values, roles)
            except ValueError as error:
                row = BadRow(row.line, row.place, str(error))
        yield row


def _some_usable(name: str, rows: Iterator[Row | BadRow]) -> Iterator[Row | BadRow]:
    """Hold back the first bad rows until a good one shows that the file can be read at all."""
    held: list[BadRow] = []
    for row in rows:
        if isinstance(row, Row):
            yield from held
            yield row
            yield from rows
            return
        held.append(row)
        if len(held) >= MAX_BAD_ROWS_AT_START:
            break
    if held:
        raise NewsiftError(f"No row of {name} can be used: {held[0]}")

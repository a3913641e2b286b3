"""Tables in CSV, TSV, JSON, JSON Lines or SQLite, plain or gzip, read a row at a time."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from newsift.inputs.files import OpenFile, open_file
from newsift.inputs.tables.columns import USUAL_NAMES, Columns, parse_overrides
from newsift.inputs.tables.delimited import read_delimited
from newsift.inputs.tables.json_rows import is_json_lines, read_json, read_json_lines
from newsift.inputs.tables.rows import BadRow, Row
from newsift.inputs.tables.sqlite_rows import SQLITE_START, read_sqlite
from newsift_shared.errors import NewsiftError
from newsift_shared.gzip_reader import DamagedError

__all__ = ["BadRow", "Columns", "Row", "parse_overrides", "read_rows", "read_table"]

JSON_START = re.compile(rb'\{\s*("|\}|$)|\[\s*([{"\]]|$)')
# With no usable row among this many, the fault is the file's and not a row's.
MAX_BAD_ROWS_AT_START = 100


def read_table(path: str | Path, columns: Columns | None = None) -> Iterator[Row | BadRow]:
    """Stream the rows of a file, or of standard input for `-`.

    A row that cannot be read is a BadRow, and the rest goes on. A file that cannot be read at
    all, or that lacks a needed column, raises NewsiftError before any row.
    """
    with open_file(path) as file:
        yield from read_rows(file, columns or Columns(optional=list(USUAL_NAMES)))


def is_structured(file: OpenFile) -> bool:
    """Say whether a file is JSON or SQLite, which name their columns in a fixed place."""
    json_name = file.suffix in (".json", ".jsonl", ".ndjson")
    return file.head.startswith(SQLITE_START) or json_name or bool(JSON_START.match(file.start))


def read_rows(
    file: OpenFile, columns: Columns, lines: Iterator[str] | None = None
) -> Iterator[Row | BadRow]:
    """Stream the rows of an open file, from `lines` if its text is already being read."""
    if file.head.startswith(SQLITE_START):
        rows = read_sqlite(file, columns)
    elif is_structured(file):
        objects = read_json_lines(file) if is_json_lines(file) else read_json(file)
        rows = _with_roles(file.name, objects, columns)
    else:
        rows = read_delimited(file, lines or file.lines(), columns)
    line = 0
    try:
        for row in rows:
            line = row.line
            yield row
    except DamagedError as damage:
        yield damaged_after(file, line, damage)


def damaged_after(file: OpenFile, line: int, damage: DamagedError) -> BadRow:
    return BadRow(line + 1, file.name, f"{damage} after line {line}, so the rest cannot be read")


def _with_roles(
    name: str, rows: Iterator[Row | BadRow], columns: Columns
) -> Iterator[Row | BadRow]:
    """Find the columns of each JSON row, as each has keys of its own."""
    held: list[BadRow] = []
    started = False
    for row in rows:
        if isinstance(row, Row):
            try:
                row = replace(row, columns=columns.find(row.values, strict=not started))
            except ValueError as error:
                row = BadRow(row.line, row.place, str(error))
            else:
                started = True
                yield from held
                held.clear()
        if started or isinstance(row, Row):
            yield row
        else:
            held.append(row)
            if len(held) >= MAX_BAD_ROWS_AT_START:
                break
    if held:
        raise NewsiftError(f"No row of {name} can be used: {held[0]}")

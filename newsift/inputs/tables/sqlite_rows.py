"""A table of a SQLite file, which is never written to."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from newsift.inputs.files import OpenFile, line_problem
from newsift.inputs.tables.columns import Columns, plain_name
from newsift.inputs.tables.rows import BadRow, Row
from newsift_shared.errors import NewsiftError

SQLITE_START = b"SQLite format 3\0"


def read_sqlite(file: OpenFile, columns: Columns) -> Iterator[Row | BadRow]:
    with ExitStack() as stack:
        path = file.path
        if path is None or file.packed:
            # SQLite jumps about in its file, which a stream does not allow.
            path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "table.db"
            with path.open("wb") as copy:
                shutil.copyfileobj(file.stream, copy)
        try:
            address = f"{path.resolve().as_uri()}?mode=ro"
            # One reader at a time, though not always on the same thread.
            database = sqlite3.connect(address, uri=True, check_same_thread=False)
            stack.enter_context(closing(database))
            database.text_factory = lambda data: data.decode(errors="surrogateescape")
            table, names = _choose_table(database, columns)
            roles = columns.find(names)
        except sqlite3.Error as error:
            raise NewsiftError(f"{file.name} cannot be read as SQLite: {error}.") from None
        except ValueError as error:
            raise NewsiftError(f"{file.name} {error}.") from None
        number = 0
        try:
            for number, cells in enumerate(_select(database, table), 1):
                place = f"{file.name}, row {number}"
                values = dict(zip(names, map(_plain_value, cells), strict=True))
                if problem := line_problem("".join(v for v in values.values() if type(v) is str)):
                    yield BadRow(number, place, problem)
                else:
                    yield Row(number, place, values, roles)
        except sqlite3.Error as error:
            problem = f"is damaged ({error}), so nothing after it can be read"
            yield BadRow(number + 1, f"{file.name}, row {number + 1}", problem)


def _plain_value(value: object) -> object:
    """A blob is read as text. One that is none, such as a thumbnail, must not spoil its row."""
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _select(database: sqlite3.Connection, table: str, limit: int = -1) -> sqlite3.Cursor:
    quoted = table.replace('"', '""')
    return database.execute(f'SELECT * FROM "{quoted}" LIMIT ?', (limit,))


def _choose_table(database: sqlite3.Connection, columns: Columns) -> tuple[str, list[str]]:
    listed = database.execute(
        "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') "
        "AND name NOT LIKE 'sqlite!_%' ESCAPE '!' AND sql NOT LIKE 'CREATE VIRTUAL%'"
    ).fetchall()
    if columns.table:
        tables = [name for name, _ in listed if plain_name(name) == plain_name(columns.table)]
    else:
        tables = [name for name, kind in listed if kind == "table"]
    if not tables:
        known = ", ".join(repr(name) for name, _ in listed) or "none"
        raise ValueError(f"has no table {columns.table or 'to read'}. Its tables: {known}")
    headers = {
        table: [column[0] for column in _select(database, table, 0).description] for table in tables
    }
    best = max(columns.fit(header) for header in headers.values())
    chosen = [table for table, header in headers.items() if columns.fit(header) == best]
    if len(chosen) > 1:
        raise ValueError(
            f"has several tables that could be meant: {', '.join(map(repr, chosen))}. "
            "Pick one with --column table=NAME"
        )
    return chosen[0], headers[chosen[0]]

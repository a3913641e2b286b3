"""A table of a SQLite file, which is never written to."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing

from newsift.inputs.decoding import MARK_ERRORS
from newsift.inputs.files import OpenFile
from newsift.inputs.tables.columns import Columns, plain_name
from newsift.inputs.tables.rows import BadRow, Row, numbered_row
from newsift_shared.errors import NewsiftError


def read_sqlite(file: OpenFile, columns: Columns) -> Iterator[Row | BadRow]:
    with ExitStack() as stack:
        path = stack.enter_context(file.on_disk())
        try:
            address = f"{path.resolve().as_uri()}?mode=ro"
            # One reader at a time, though not always on the same thread.
            database = sqlite3.connect(address, uri=True, check_same_thread=False)
            stack.enter_context(closing(database))
            database.text_factory = lambda data: data.decode(errors=MARK_ERRORS)
            headers = _headers(database, columns.table or "")
        except (sqlite3.Error, UnicodeError) as error:
            raise NewsiftError(f"{file.name} cannot be read as SQLite: {error}.") from None
        table = columns.choose_table(file.name, headers)
        roles, number = columns.find_in(file.name, headers[table]), 0
        try:
            for number, cells in enumerate(_select(database, table), 1):
                values = dict(zip(headers[table], cells, strict=True))
                yield numbered_row(file.name, number, values, roles)
        except sqlite3.Error as error:
            problem = f"is damaged ({error}), so nothing after it can be read"
            yield BadRow(number + 1, f"{file.name}, row {number + 1}", problem)


def _select(database: sqlite3.Connection, table: str, limit: int = -1) -> sqlite3.Cursor:
    quoted = table.replace('"', '""')
    return database.execute(f'SELECT * FROM "{quoted}" LIMIT ?', (limit,))


def _headers(database: sqlite3.Connection, named: str) -> dict[str, list[str]]:
    """Give each table's column names. A view is run only if it was named."""
    listed = database.execute(
        "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') "
        "AND name NOT LIKE 'sqlite!_%' ESCAPE '!' AND sql NOT LIKE 'CREATE VIRTUAL%'"
    ).fetchall()
    return {
        name: [column[0] for column in _select(database, name, 0).description]
        if kind == "table" or plain_name(name) == plain_name(named)
        else []
        for name, kind in listed
    }

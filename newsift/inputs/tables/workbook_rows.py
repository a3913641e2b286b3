"""A sheet of an xlsx workbook, a row at a time."""

import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from itertools import chain, islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from newsift.inputs.files import OpenFile, naming_damage
from newsift.inputs.tables.columns import Columns
from newsift.inputs.tables.delimited import MAX_LINES_ABOVE_HEADER, distinct, find_header
from newsift.inputs.tables.rows import BadRow, Row, numbered_row
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MEGABYTE
from newsift_shared.urls import is_web_url

# A workbook keeps all its texts in one list, which has to be held in memory.
MAX_UNPACKED_BYTES = 2_048 * MEGABYTE
MAX_SHEET_ROWS = 1_048_576

# About the parts that it skips, such as data validation.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")


def read_workbook(file: OpenFile, columns: Columns) -> Iterator[Row | BadRow]:
    with file.on_disk() as path, path.open("rb") as source:
        try:
            # The zip module never gives more of an entry than its stated size.
            size = sum(entry.file_size for entry in zipfile.ZipFile(source).infolist())
            _check_size(file, size)
            book = openpyxl.load_workbook(source, read_only=True, data_only=True, keep_links=False)
            headers = {sheet.title: _header(sheet, columns) for sheet in book.worksheets}
        except NewsiftError:
            raise
        # openpyxl passes on whatever the zip and XML modules raise, and many errors of its own.
        except Exception as error:
            raise NewsiftError(f"{file.name} cannot be read as a workbook ({error}).") from None
        title = columns.choose_table(file.name, {key: each[1] for key, each in headers.items()})
        above, header = headers[title]
        if not header:
            return
        roles, names, number = columns.find_in(file.name, header), distinct(header), above
        try:
            for number, cells in enumerate(islice(_cells(book[title]), above, None), above + 1):
                # Sheets that were pasted together repeat their header.
                if any(text := _as_text(cells)) and text != header:
                    values = dict(zip(names, chain(cells, [None] * len(names)), strict=False))
                    yield numbered_row(file.name, number, values, roles)
        except Exception as error:
            problem = f"is damaged ({error}), so nothing after it can be read"
            yield BadRow(number + 1, f"{file.name}, row {number + 1}", problem)


def _check_size(file: OpenFile, size: int) -> None:
    with naming_damage(file.name):
        file.limit.check(size)
    if size > MAX_UNPACKED_BYTES:
        limit = MAX_UNPACKED_BYTES // MEGABYTE
        raise NewsiftError(f"{file.name} unpacks to more than {limit:,} MB. Save it as CSV.")


def _cells(sheet: Any) -> Iterator[list[object]]:
    # Some programs state a wrong size, and the rows past it would be left out.
    sheet.reset_dimensions()
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if number > MAX_SHEET_ROWS:
            raise ValueError(f"a sheet has at most {MAX_SHEET_ROWS:,} rows")
        yield list(map(_value, row))


def _value(cell: object) -> object:
    if isinstance(cell, datetime) and cell.time() == time():
        return cell.date()
    return unescape(cell) if isinstance(cell, str) else cell


def _as_text(cells: Sequence[object]) -> list[str]:
    return ["" if cell is None else " ".join(str(cell).split()) for cell in cells]


def _header(sheet: Any, columns: Columns) -> tuple[int, list[str]]:
    """Give the number of rows above the data, and the columns' names."""
    rows = list(map(_as_text, islice(_cells(sheet), MAX_LINES_ABOVE_HEADER + 1)))
    if not (header := find_header(["\t".join(row) for row in rows], columns)):
        return 0, []
    names = rows[header.index]
    if not header.fits and (url := next(filter(is_web_url, names), None)):
        # A bare list of URLs.
        return header.index, [""] * names.index(url) + ["url"]
    return header.index + 1, names

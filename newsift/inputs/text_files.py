"""Tables, and text files that turn out to be a table or a list of URLs."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from newsift.inputs.decoding import read_lines
from newsift.inputs.files import OpenFile
from newsift.inputs.items import Item, bad_row
from newsift.inputs.row_dates import RowDates
from newsift.inputs.rows import article_columns, item_from_row
from newsift.inputs.tables import BadRow, Columns, Row, read_rows
from newsift.inputs.tables.columns import DATE_ORDER
from newsift.inputs.tables.delimited import Header, find_header, read_start
from newsift.inputs.url_lists import BARE_ADDRESS, has_url, read_url_list
from newsift_shared.errors import NewsiftError


def table_columns(overrides: Mapping[str, str]) -> Columns:
    return article_columns(overrides, content="text|url|html|short_description")


def read_text(file: OpenFile, overrides: Mapping[str, str]) -> Iterator[Item]:
    """Read a table if a line near the top names its columns, and else a list of URLs."""
    columns = table_columns(overrides)

    def is_enough(line: str, too_far: bool) -> bool:
        header = find_header([line], columns)
        if has_url(line) or (header and header.fits):
            return too_far or not file.reopen
        return too_far and not line.startswith("#")

    start, lines = read_start(read_lines(file, columns.encoding), is_enough)
    header = find_header(start, columns)
    if header and header.fits:
        is_list = len(header.names) == 1 and "url" in columns.matches(tuple(header.names))
        if is_list:
            start[: header.index + 1] = [""] * (header.index + 1)
    else:
        # A header with unknown names must be reported: its rows may be whole articles.
        named = header is not None and len(header.names) > 1 and not has_url(start[header.index])
        is_list = any(map(has_url, start)) and not (header and named and _is_table(start, header))
    if is_list:
        yield from read_url_list(file, start, lines)
    elif header and not header.fits and BARE_ADDRESS.fullmatch(start[header.index].strip()):
        raise NewsiftError(f"{file.name} lists bare addresses, but a URL starts with https://.")
    else:
        yield from read_table_items(file, overrides, chain(start, lines))


def _is_table(start: Sequence[str], header: Header) -> bool:
    return all(header.separator in line for line in start if has_url(line))


def read_table_items(
    file: OpenFile, overrides: Mapping[str, str], lines: Iterator[str] | None = None
) -> Iterator[Item]:
    columns = table_columns(overrides)

    def all_rows() -> Iterator[Row | BadRow]:
        if file.reopen:
            with file.reopen() as again:
                yield from read_rows(again, columns)

    dates = RowDates(overrides.get(DATE_ORDER), all_rows)
    for row in read_rows(file, columns, lines):
        if isinstance(row, BadRow):
            yield bad_row(file.name, row)
        else:
            yield item_from_row(row, file.name, dates)

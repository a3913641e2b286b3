"""Tables, and text files that turn out to be a table or a list of URLs."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from newsift.inputs.files import HEAD_BYTES, OpenFile
from newsift.inputs.items import Item, bad_row
from newsift.inputs.row_dates import RowDates
from newsift.inputs.rows import article_columns, item_from_row
from newsift.inputs.tables import BadRow, Columns, read_rows, read_table
from newsift.inputs.tables.columns import DATE_ORDER
from newsift.inputs.tables.delimited import MAX_LINES_ABOVE_HEADER, Header, find_header
from newsift.inputs.url_lists import BARE_ADDRESS, has_url, read_url_list
from newsift_shared.errors import NewsiftError
from newsift_shared.gzip_reader import DamagedError


def table_columns(overrides: Mapping[str, str]) -> Columns:
    return article_columns(overrides, content="text|url|html|short_description")


def read_text(file: OpenFile, overrides: Mapping[str, str]) -> Iterator[Item]:
    """Read a table if a line near the top names its columns, and else a list of URLs."""
    columns, lines = table_columns(overrides), file.lines()
    start: list[str] = []
    try:
        for line in lines:
            start.append(line)
            header = find_header([line], columns)
            decided = has_url(line) or (header and header.fits)
            enough = len(start) > MAX_LINES_ABOVE_HEADER or sum(map(len, start)) > HEAD_BYTES
            if (enough and (decided or not line.startswith("#"))) or (decided and not file.path):
                break
    except DamagedError as damage:
        lines = _raising(damage)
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


def _raising(damage: DamagedError) -> Iterator[str]:
    """Put off damage until the lines before it have been used."""
    yield from ()
    raise damage


def read_table_items(
    file: OpenFile, overrides: Mapping[str, str], lines: Iterator[str] | None = None
) -> Iterator[Item]:
    columns, path = table_columns(overrides), file.path
    dates = RowDates(overrides.get(DATE_ORDER), lambda: read_table(path, columns) if path else ())
    for row in read_rows(file, columns, lines):
        if isinstance(row, BadRow):
            yield bad_row(file.name, row)
        else:
            yield item_from_row(row, file.name, dates)

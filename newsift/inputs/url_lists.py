"""Lists of URLs without a header, and which of them count as bulk work."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from newsift.inputs.decoding import line_problem
from newsift.inputs.files import OpenFile
from newsift.inputs.items import Item, bad_row, request_for
from newsift.inputs.tables import BadRow, damaged_after
from newsift.inputs.tables.delimited import split_line
from newsift.inputs.tables.rows import at_line
from newsift_shared.gzip_reader import DamagedError
from newsift_shared.messages import UrlRequest

LIVE_URLS = 1_000
LIVE_URLS_PER_SECOND = 200
# A URL, perhaps as an item of a list or in quotes.
LISTED_URL = re.compile(r"""(?:[-*•]\s+|\d+[.)]\s+)?["'<]?(https?://[^\s"<>]+)""", re.IGNORECASE)
BARE_ADDRESS = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}(?:/\S*)?")


def has_url(line: str) -> bool:
    return not line.lstrip().startswith("#") and bool(re.search("(?i)https?://", line))


def read_url_list(file: OpenFile, start: Sequence[str], rest: Iterator[str]) -> Iterator[Item]:
    separator = _separator(file, start)
    number = 0
    try:
        for number, line in enumerate(chain(start, rest), 1):
            place = at_line(file.name, number)
            line = line.strip().removeprefix("\ufeff")
            if not line.strip(",;") or line.startswith("#"):
                continue
            line = re.split(r"\s#", line, maxsplit=1)[0]
            if problem := line_problem(line):
                yield bad_row(file.name, BadRow(number, place, problem))
                continue
            cells = split_line(line, separator) if separator else line.split()
            urls = [found[1] for cell in cells if (found := LISTED_URL.match(cell.strip()))]
            # In a table, a second URL is a picture or the site.
            for url in urls[: 1 if separator else None] or [line]:
                yield request_for(url.rstrip("',;"), file.name, place)
    except DamagedError as damage:
        yield bad_row(file.name, damaged_after(file, number, damage))


def _separator(file: OpenFile, start: Sequence[str]) -> str | None:
    """Find the separator of a table without a header. In a plain list, commas are the URL's."""
    lines = list(filter(has_url, start))
    for separator in "\t,;" if file.suffix in (".csv", ".tsv") else "\t":
        if lines and all(len(split_line(line.strip(), separator)) > 1 for line in lines):
            return separator
    return None


def mark_backfill(items: Iterator[Item], live: bool) -> Iterator[Item]:
    """Make a long list yield to live news."""
    if live:
        return _by_pace(items)
    return _by_length(items)


def _by_length(items: Iterator[Item]) -> Iterator[Item]:
    for first in items:
        if not isinstance(first, UrlRequest):
            yield first
            continue
        start = [first, *islice(items, LIVE_URLS)]
        yield from _as_backfill(chain(start, items)) if len(start) > LIVE_URLS else start


def _by_pace(items: Iterator[Item]) -> Iterator[Item]:
    """Mark a pipe's URLs as backfill once they outrun a token bucket, as it has no length."""
    allowance, asked = float(LIVE_URLS), time.monotonic()
    for item in items:
        allowance = min(LIVE_URLS, allowance + (time.monotonic() - asked) * LIVE_URLS_PER_SECOND)
        if allowance >= 1:
            allowance -= 1
            yield item
        else:
            yield from _as_backfill([item])
        asked = time.monotonic()


def _as_backfill(items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        yield item.replace(backfill=True) if isinstance(item, UrlRequest) else item

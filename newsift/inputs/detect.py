"""Telling the kinds of input apart, by content more than by name."""

import os
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from types import MappingProxyType

from newsift.inputs.bookmarks import is_bookmarks, read_bookmarks
from newsift.inputs.files import STDIN, OpenFile, content_suffix, files_in, open_file
from newsift.inputs.html_files import (
    HTML_SUFFIXES,
    HTML_TAG,
    MHTML_SUFFIXES,
    is_html,
    is_mhtml,
    read_saved_page,
)
from newsift.inputs.items import Item, log, refusal, web_url
from newsift.inputs.row_dates import RowDates
from newsift.inputs.tables import is_structured
from newsift.inputs.tables.columns import DATE_ORDER, ENCODING
from newsift.inputs.text_files import read_table_items, read_text, table_columns
from newsift.inputs.url_lists import mark_backfill
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Origin, UrlRequest
from newsift_shared.redaction import shown_mistyped

NO_OVERRIDES: Mapping[str, str] = MappingProxyType({})
WARC_SUFFIXES = (".warc", ".wet")
MARKUP_SUFFIXES = (*HTML_SUFFIXES, ".xml", ".rss", ".atom", ".rdf", ".opml")
MARKUP = re.compile(rb"<(?!https?:)")
LISTING = re.compile(rb"<(?:\w+:)?(?:rss|feed|rdf|opml|urlset|sitemapindex)[\s>]", re.IGNORECASE)
JSON_FEED = re.compile(rb'"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org')


def read_input(name: str, columns: Mapping[str, str] = NO_OVERRIDES) -> Generator[Item, None, None]:
    """Stream a URL, a file, a folder or `-`. Reading blocks, as on a pipe that is silent."""
    if url := web_url(name):
        yield UrlRequest(url=name.strip(), origin=Origin(submitted_url=url))
        return
    with open_file(name if name == STDIN else _existing(name)) as file:
        items = mark_backfill(_read_file(file, columns), live=file.reopen is None)
        if (first := next(items, None)) is None:
            log.warning("%s holds no URL, page or row.", file.name)
        else:
            yield from chain([first], items)


def check_inputs(names: Sequence[str], columns: Mapping[str, str] = NO_OVERRIDES) -> None:
    """Raise NewsiftError for an input that is missing or unusable, reading only its start."""
    if list(names).count(STDIN) > 1:
        raise NewsiftError("Standard input can be read only once; give - once.")
    table_columns(columns)
    RowDates(columns.get(DATE_ORDER))
    for name in names:
        if name == STDIN or web_url(name):
            continue
        # Looking into a named pipe would use up its start.
        if (path := _existing(name)).is_file() or path.is_dir():
            with closing(read_input(name, columns=columns)) as items, _quietly():
                next(items, None)


def holds_pages(file: OpenFile) -> bool:
    """Tell whether this is a saved page or a WARC file, or a folder or archive with one."""
    if file.members:
        opened = (each for _, each in files_in(file) if isinstance(each, OpenFile))
        return any(map(holds_pages, opened))
    is_page = is_html(file) and not _is_listing(file) and not is_bookmarks(file)
    return _is_warc(file) or is_mhtml(file) or is_page


@contextmanager
def _quietly() -> Iterator[None]:
    """Hold back warnings that the real reading will give."""
    log.disabled = True
    try:
        yield
    finally:
        log.disabled = False


def _existing(name: str) -> Path:
    if name and os.path.exists(name):  # noqa: PTH110 - Path.exists raises on a very long name
        return Path(name)
    shown = shown_mistyped(name)[:200]
    if re.match(r"[A-Za-z][\w+.-]*://", name):
        raise NewsiftError(f"{shown} is not a usable URL. Only http and https are fetched.")
    like_url = re.match(r"(.*@)?(www\.|[\w-]+(\.[\w-]+)*\.(com|org|net|[a-z]{2,4}/))", name)
    advice = " A URL starts with https://." if like_url else ""
    raise NewsiftError(f"There is no file or folder {shown!r}.{advice}")


def _read_file(file: OpenFile, overrides: Mapping[str, str]) -> Iterator[Item]:
    if file.members:
        yield from _read_folder(file, overrides)
    elif _is_warc(file):
        # Imported here, since every start of the command loads this module.
        from newsift.inputs.warc import read_warc

        yield from read_warc(file)
    elif is_mhtml(file):
        yield read_saved_page(file)
    elif MARKUP.match(file.start) or file.suffix in MARKUP_SUFFIXES or _is_listing(file):
        yield from _read_document(file.with_whole_head())
    elif is_structured(file, overrides.get(ENCODING)):
        yield from read_table_items(file, overrides)
    else:
        yield from read_text(file, overrides)


def _read_folder(folder: OpenFile, overrides: Mapping[str, str]) -> Iterator[Item]:
    """Read the pages or, without any, the tables. One beside pages is likely to be their index."""
    read = skipped = 0
    for name, file in files_in(folder):
        if isinstance(file, OpenFile) and holds_pages(file):
            yield from _read_file(file, overrides)
        elif isinstance(file, NewsiftError) and _may_hold_pages(name):
            yield refusal(name, "unreadable", str(file))
        else:
            skipped += 1
            continue
        read += 1
    if not read:
        yield from read_table_items(folder, overrides)
    elif skipped:
        log.warning("%s: skipped %d files that are neither HTML nor WARC.", folder.name, skipped)


def _may_hold_pages(name: str) -> bool:
    return content_suffix(name) in (*HTML_SUFFIXES, *MHTML_SUFFIXES, *WARC_SUFFIXES, ".zip", ".tar")


def _is_warc(file: OpenFile) -> bool:
    return file.start.startswith(b"WARC/") or file.suffix in WARC_SUFFIXES


def _is_listing(file: OpenFile) -> bool:
    if file.start.startswith(b"{"):
        return bool(JSON_FEED.search(file.head))
    if not file.start.startswith(b"<"):
        return False
    listing, page = LISTING.search(file.head), HTML_TAG.search(file.head)
    return bool(listing and (page is None or listing.start() < page.start()))


def _read_document(file: OpenFile) -> Iterator[Item]:
    if is_bookmarks(file):
        yield from read_bookmarks(file)
    elif holds_pages(file):
        yield read_saved_page(file)
    else:
        from newsift.inputs.listings import read_listing

        yield from read_listing(file)

"""Telling the kinds of input apart, by content more than by name."""

import os
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from types import MappingProxyType

from newsift.inputs.files import STDIN, OpenFile, open_file
from newsift.inputs.html_files import HTML_SUFFIXES, HTML_TAG, files_under, is_html, read_html
from newsift.inputs.items import Item, log, refusal
from newsift.inputs.row_dates import RowDates
from newsift.inputs.tables import is_structured
from newsift.inputs.tables.columns import DATE_ORDER
from newsift.inputs.text_files import read_table_items, read_text, table_columns
from newsift.inputs.url_lists import mark_backfill
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Origin, UrlRequest
from newsift_shared.urls import is_web_url

NO_OVERRIDES: Mapping[str, str] = MappingProxyType({})
MARKUP_SUFFIXES = (*HTML_SUFFIXES, ".xml", ".rss", ".atom", ".rdf", ".opml")
MARKUP = re.compile(rb"<(?!https?:)")
LISTING = re.compile(rb"<(?:\w+:)?(?:rss|feed|rdf|opml|urlset|sitemapindex)[\s>]", re.IGNORECASE)
JSON_FEED = re.compile(rb'"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org')


def read_input(name: str, columns: Mapping[str, str] = NO_OVERRIDES) -> Generator[Item, None, None]:
    """Stream a URL, a file, a folder or `-`. Reading blocks, as on a pipe that is silent."""
    if is_web_url(name):
        url = name.strip()
        yield UrlRequest(url=url, origin=Origin(submitted_url=url))
    elif name != STDIN and _existing(name).is_dir():
        yield from _read_folder(Path(name))
    else:
        with open_file(name) as file:
            items = mark_backfill(_read_file(file, columns), live=file.path is None)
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
        if name == STDIN or is_web_url(name):
            continue
        # Looking into a named pipe would use up its start.
        if (path := _existing(name)).is_file() or path.is_dir():
            with closing(read_input(name, columns=columns)) as items, _quietly():
                next(items, None)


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
    if re.match(r"[A-Za-z][\w+.-]*://", name):
        raise NewsiftError(f"{name[:200]} is not a usable URL. Only http and https are fetched.")
    like_url = re.match(r"www\.|[\w-]+(\.[\w-]+)*\.(com|org|net|[a-z]{2,4}/)", name)
    advice = " A URL starts with https://." if like_url else ""
    raise NewsiftError(f"There is no file or folder {name[:200]!r}.{advice}")


def _read_folder(folder: Path) -> Iterator[Item]:
    read = skipped = 0
    for path in files_under(folder):
        source = path.relative_to(folder).as_posix().encode(errors="replace").decode()
        try:
            with open_file(path) as file:
                if _is_warc(file):
                    yield from _read_warc(file)
                elif is_html(file) and not _is_listing(file):
                    yield read_html(file, source)
                else:
                    skipped += 1
                    continue
        except NewsiftError as error:
            if path.suffix.lower() not in HTML_SUFFIXES:
                skipped += 1
                continue
            yield refusal(source, "unreadable", str(error).replace(str(path), source))
        read += 1
    if not read:
        raise NewsiftError(f"{folder} holds no HTML or WARC files. Name other files one by one.")
    if skipped:
        log.warning("%s: skipped %d files that are neither HTML nor WARC.", folder, skipped)


def _read_file(file: OpenFile, overrides: Mapping[str, str]) -> Iterator[Item]:
    if _is_warc(file):
        yield from _read_warc(file)
    elif MARKUP.match(file.start) or file.suffix in MARKUP_SUFFIXES or _is_listing(file):
        yield from _read_document(file)
    elif is_structured(file):
        yield from read_table_items(file, overrides)
    else:
        yield from read_text(file, overrides)


def _is_warc(file: OpenFile) -> bool:
    return file.start.startswith(b"WARC/") or file.suffix in (".warc", ".wet")


def _read_warc(file: OpenFile) -> Iterator[Item]:
    # Imported here, since every start of the command loads this module.
    from newsift.inputs.warc import read_warc

    return read_warc(file)


def _is_listing(file: OpenFile) -> bool:
    if file.start.startswith(b"{"):
        return bool(JSON_FEED.search(file.head))
    if not file.start.startswith(b"<"):
        return False
    listing, page = LISTING.search(file.head), HTML_TAG.search(file.head)
    return bool(listing and (page is None or listing.start() < page.start()))


def _read_document(file: OpenFile) -> Iterator[Item]:
    file = file.with_whole_head()
    if is_html(file) and not _is_listing(file):
        yield read_html(file, file.name)
    else:
        from newsift.inputs.listings import read_listing

        yield from read_listing(file)

"""The HTML file that browsers and bookmark services export: Netscape's bookmark format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser

from w3lib.encoding import html_to_unicode

from newsift.inputs.files import OpenFile, naming_damage
from newsift.inputs.items import Item, request_for
from newsift.inputs.tables.rows import at_line
from newsift_shared import limits
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Hints, Rejected
from newsift_shared.redaction import without_logins

DOCTYPE = re.compile(rb"<!doctype\s+netscape-bookmark-file", re.IGNORECASE)
# Each bookmark may carry its site's icon.
MAX_BYTES = 128 * limits.MEGABYTE


def is_bookmarks(file: OpenFile) -> bool:
    return file.start.startswith(b"<") and bool(DOCTYPE.search(file.head[:1024]))


def read_bookmarks(file: OpenFile) -> Iterator[Item]:
    with naming_damage(file.name):
        body = file.stream.read(MAX_BYTES + 1)
    if len(body) > MAX_BYTES:
        raise NewsiftError(f"{file.name} is larger than {MAX_BYTES // limits.MEGABYTE} MB.")
    parser = _BookmarkParser()
    parser.feed(html_to_unicode(None, body)[1])
    for bookmark in parser.bookmarks:
        request = request_for(bookmark.url, file.name, at_line(file.name, bookmark.line))
        if isinstance(request, Rejected):
            yield request
            continue
        title = without_logins(bookmark.title).strip()[: limits.MAX_TITLE_CHARACTERS]
        tags = [tag.strip()[: limits.MAX_TAG_CHARACTERS] for tag in bookmark.tags.split(",")]
        origin = request.origin.replace(tags=list(filter(None, tags))[: limits.MAX_TAGS])
        yield request.replace(origin=origin, hints=Hints(title=title or None))


@dataclass
class _Bookmark:
    line: int
    url: str
    tags: str
    title: str = ""


class _BookmarkParser(HTMLParser):
    """Builds no tree: the format never closes its entries, so it would be very deep."""

    def __init__(self) -> None:
        super().__init__()
        self.bookmarks: list[_Bookmark] = []
        self.in_link = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.in_link = tag == "a"
        if self.in_link:
            url, tags = (dict(attrs).get(name) or "" for name in ("href", "tags"))
            self.bookmarks.append(_Bookmark(self.getpos()[0], url, without_logins(tags)))

    def handle_endtag(self, tag: str) -> None:
        self.in_link = False

    def handle_data(self, data: str) -> None:
        if self.in_link:
            self.bookmarks[-1].title += data

"""Reading feeds, sitemaps and OPML from bytes. Nothing here opens a file or a connection."""

import io
import re

from newsift_crawler.http.bodies import MAX_SITEMAP_BYTES, too_large, unpack
from newsift_crawler.http.errors import FetchError
from newsift_crawler.listings.json_feed import read_json_feed
from newsift_crawler.listings.links import Link, Listing, ListingError, decoded, web_url
from newsift_crawler.listings.xml_formats import read_feed, read_opml, read_sitemap
from newsift_shared.gzip_reader import GZIP_START
from newsift_shared.limits import MAX_PAGE_BYTES

__all__ = ["MAX_SITEMAP_BYTES", "Link", "Listing", "ListingError", "parse_listing"]

HEAD_BYTES = 65_536
# Servers put warnings and blank lines before the root, so it is searched for.
ROOT = re.compile(
    rb"<!--.*?(?:-->|\Z)|<!doctype\s+(?P<page>html)"
    rb"|<(?:\w+:)?(?P<root>html|head|body|rss|feed|rdf|opml|urlset|sitemapindex)[\s>/]",
    re.IGNORECASE | re.DOTALL,
)
READERS = {
    **dict.fromkeys((b"rss", b"feed", b"rdf"), read_feed),
    **dict.fromkeys((b"urlset", b"sitemapindex"), read_sitemap),
    b"opml": read_opml,
}
URL_LINE = re.compile(rb"\s*https?://[^\s<>]+[ \t]*(?:[\r\n]|\Z)")


def parse_listing(
    body: bytes, url: str | None = None, content_type: str | None = None
) -> Listing | None:
    """Give None for anything else, such as HTML. Raise ListingError for one that is unusable."""
    body = _unpacked(body)
    head = decoded(body[:HEAD_BYTES], content_type).lstrip().encode()
    root = _root(head)
    if head.startswith(b"{"):
        _check_size(body, MAX_PAGE_BYTES)
        return read_json_feed(decoded(body, content_type).lstrip(), url)
    if root is None and URL_LINE.match(head):
        return _read_text_sitemap(body)
    name = root and (root["root"] or b"").lower()
    if name not in READERS:
        return None
    _check_size(body, MAX_SITEMAP_BYTES if READERS[name] is read_sitemap else MAX_PAGE_BYTES)
    # Only a sitemap is this large, and the protocol has it in UTF-8 already.
    document = body if len(body) > MAX_PAGE_BYTES else decoded(body, content_type).encode()
    start = _root(document[: 4 * HEAD_BYTES])
    listing = READERS[name](document, start.start() if start else 0, url)
    if not re.search(rb"(?i)</(?:\w+:)?%b\s*>|<%b[^<>]*/>" % (name, name), document[-HEAD_BYTES:]):
        if not listing.links and not listing.children:
            raise ListingError("unreadable", "It is cut off before its first whole entry.")
        listing.cut_off = True
        listing.problem = "It is cut off, so only its first entries were read."
    return listing


def _root(head: bytes) -> re.Match[bytes] | None:
    return next((found for found in ROOT.finditer(head) if found.lastgroup), None)


def _check_size(body: bytes, limit: int) -> None:
    if len(body) > limit:
        raise ListingError("too_large", str(too_large(limit)))


def _unpacked(body: bytes) -> bytes:
    if not body.startswith(GZIP_START):
        return body
    file = io.BytesIO(body)
    try:
        unpack(file, MAX_SITEMAP_BYTES)
    except FetchError as error:
        raise ListingError(error.reason, error.detail) from None
    return file.getvalue()


def _read_text_sitemap(body: bytes) -> Listing:
    _check_size(body, MAX_SITEMAP_BYTES)
    listing = Listing("sitemap")
    for line in io.TextIOWrapper(io.BytesIO(body), "utf-8-sig", errors="replace"):
        if not line.isspace():
            url = web_url(None, line)
            listing.add(Link(url) if url else None)
    return listing

"""Feeds, sitemaps and OPML files on disk."""

from collections.abc import Iterator

from newsift.inputs.files import OpenFile
from newsift.inputs.items import Item, log
from newsift_crawler.listings import MAX_SITEMAP_BYTES, ListingError, parse_listing
from newsift_shared.errors import NewsiftError
from newsift_shared.gzip_reader import DamagedError
from newsift_shared.messages import Origin


def read_listing(file: OpenFile) -> Iterator[Item]:
    body = bytearray()
    try:
        while len(body) <= MAX_SITEMAP_BYTES and (part := file.stream.read1()):
            body += part
    except DamagedError as damage:
        # Caches append comments to packed sitemaps. The parser tells whether the rest is whole.
        log.warning("%s %s after %d bytes.", file.name, damage, len(body))
    if not body.strip():
        return
    try:
        listing = parse_listing(bytes(body))
    except ListingError as error:
        raise NewsiftError(f"{file.name} cannot be read. {error}") from None
    if listing is None:
        raise NewsiftError(f"{file.name} is not a feed, a sitemap, an OPML file or an HTML page.")
    if listing.problem:
        log.warning("%s: %s", file.name, listing.problem)
    for link in (*listing.links, *listing.children):
        # The user chose this file, so what it lists has no age limit by default.
        yield link.request(Origin(source=file.name), discovered=False)

"""JSON Feed, versions 1 and 1.1."""

import json
import re

from newsift_crawler.listings.links import (
    Link,
    Listing,
    ListingError,
    first_date,
    names,
    plain_text,
    summary,
    web_url,
)

# JSON is read whole, and each object or array costs far more memory than its bracket.
MAX_BRACKETS = 500_000
SIGN = re.compile(r'jsonfeed\.org|"(?:feed_url|home_page_url)"\s*:')


def read_json_feed(text: str, url: str | None) -> Listing | None:
    if not SIGN.search(text):
        return None
    if text.count("{") + text.count("[") > MAX_BRACKETS:
        raise ListingError("too_large", f"It has more than {MAX_BRACKETS:,} objects and lists.")
    try:
        feed = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        raise ListingError("unreadable", f"The JSON Feed is cut off or broken: {error}.") from None
    if not isinstance(feed.get("items"), list):
        raise ListingError("unreadable", "The JSON Feed has no list of items.")
    listing = Listing("feed")
    base = web_url(None, url, feed.get("feed_url"), feed.get("home_page_url"))
    for item in feed["items"]:
        listing.add(_link(item, base) if isinstance(item, dict) else None)
    return listing


def _link(item: dict[str, object], base: str | None) -> Link | None:
    url = web_url(base, item.get("url"), item.get("external_url")) or web_url(None, item.get("id"))
    if url is None:
        return None
    authors = item.get("authors")
    people = authors if isinstance(authors, list) else [item.get("author")]
    return Link(
        url,
        title=plain_text(item.get("title")),
        description=summary(item.get("summary")),
        authors=names(each.get("name") if isinstance(each, dict) else each for each in people),
        published_at=first_date(item.get("date_published"), item.get("date_modified")),
    )

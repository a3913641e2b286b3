"""JSON Feed, versions 1 and 1.1."""

import json
import re

from newsift_crawler.listings.links import (
    Link,
    Listing,
    ListingError,
    as_html,
    first_date,
    full_text,
    names,
    paragraphs,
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
    listing.inherit(_authors(feed))
    return listing


def _link(item: dict[str, object], base: str | None) -> Link | None:
    url = web_url(base, item.get("url"), item.get("external_url")) or web_url(None, item.get("id"))
    if url is None:
        return None
    return Link(
        url,
        title=plain_text(as_html(item.get("title"))),
        description=summary(as_html(item.get("summary"))),
        authors=_authors(item),
        published_at=first_date(item.get("date_published"), item.get("date_modified")),
        modified_at=first_date(item.get("date_modified")),
        content=full_text(item.get("content_html") or paragraphs(item.get("content_text"))),
    )


def _authors(item: dict[str, object]) -> tuple[str, ...]:
    authors = item.get("authors")
    people = authors if isinstance(authors, list) else [item.get("author")]
    return names(each.get("name") if isinstance(each, dict) else each for each in people)

"""Which of a listing's links are worth fetching, and in what order."""

import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from math import inf
from typing import NamedTuple

from newsift_crawler.listings.links import Link, Listing
from newsift_shared.dates import DAY, latest_instant
from newsift_shared.urls import is_home_page

MAX_UNDATED = 50
NO_ARTICLES = re.compile(
    r"[/_-](?:tags?|topics?|category|categories|taxonomies|authors?|users|products?|attachment)"
    r"(?![a-z])[^/]*$"
)
MONTH = r"((?:19|20)\d\d){}(0[1-9]|1[0-2])"
ARTICLE_MONTH = re.compile(f"/{MONTH.format('/')}/")
SITEMAP_MONTH = re.compile(rf"(?<!\d){MONTH.format('(?:[-/_.]|&m[a-z]*=)')}(?!\d)")


class Choice(NamedTuple):
    fresh: list[Link]
    """Newest first."""
    stale: list[Link]
    children: list[Link]
    archive: list[Link]
    """Undated links that a first look passes over."""


def choose(listing: Listing, max_age: float | None, from_home: bool = False) -> Choice:
    """Select links and child listings. A home page asks for news, not for whole archives."""
    oldest = time.time() - max_age if max_age else -inf
    links = [link for link in listing.links if not is_home_page(link.url)]
    fresh, stale, undated = _by_age(links, ARTICLE_MONTH, oldest)
    if listing.kind != "sitemap":
        return Choice(fresh + undated, stale, listing.children, [])
    children = [c for c in listing.children if not (from_home and NO_ARTICLES.search(c.url))]
    recent, _, unknown = _by_age(children, SITEMAP_MONTH, oldest)
    children = recent + _ends_first(unknown)[: MAX_UNDATED if from_home and max_age else None]
    if from_home and max_age and len(undated) > MAX_UNDATED:
        undated = _ends_first(undated)
        return Choice(fresh + undated[:MAX_UNDATED], stale, children, undated[MAX_UNDATED:])
    return Choice(fresh + undated, stale, children, [])


def _ends_first(links: Sequence[Link]) -> list[Link]:
    """Order items from both ends inwards: sitemaps keep their newest at one end or the other."""
    return [link for pair in zip(links, links[::-1], strict=True) for link in pair][: len(links)]


def _by_age(
    links: Sequence[Link], month: re.Pattern[str], oldest: float
) -> tuple[list[Link], list[Link], list[Link]]:
    timed = [(_latest_time(link, month), link) for link in links]
    dated = sorted(((at, link) for at, link in timed if at is not None), key=lambda each: -each[0])
    return (
        [link for at, link in dated if at >= oldest],
        [link for at, link in dated if at < oldest],
        [link for at, link in timed if at is None],
    )


def _latest_time(link: Link, month: re.Pattern[str]) -> float | None:
    if link.published_at:
        return latest_instant(link.published_at).timestamp()
    # Many sites stamp every lastmod with the present, so a month in the URL may say more.
    bounds = [latest_instant(link.modified_at).timestamp()] if link.modified_at else []
    if found := month.search(link.url):
        bounds.append(datetime(int(found[1]), int(found[2]), 1, tzinfo=UTC).timestamp() + 33 * DAY)
    return min(bounds, default=None)

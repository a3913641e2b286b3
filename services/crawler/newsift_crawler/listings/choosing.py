"""Which of a listing's links are worth fetching, and in what order."""

import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from math import inf
from typing import NamedTuple

from newsift_crawler.listings.links import Link, Listing
from newsift_shared.dates import latest_instant
from newsift_shared.settings.general import DAY
from newsift_shared.urls import is_home_page

# Under an age limit. An index keeps its newest sitemaps at one end or the other.
MAX_UNDATED_SITEMAPS = 50
MONTH = r"((?:19|20)\d\d){}(0[1-9]|1[0-2])"
ARTICLE_MONTH = re.compile(f"/{MONTH.format('/')}/")
SITEMAP_MONTH = re.compile(rf"(?<!\d){MONTH.format('(?:[-/_.]|&m[a-z]*=)')}(?!\d)")


class Choice(NamedTuple):
    fresh: list[Link]
    """Newest first."""
    stale: list[Link]
    children: list[Link]


def choose(listing: Listing, max_age: float | None) -> Choice:
    oldest = time.time() - max_age if max_age else -inf
    links = [link for link in listing.links if not is_home_page(link.url)]
    fresh, stale, undated = _by_age(links, ARTICLE_MONTH, oldest)
    children = listing.children
    if listing.kind == "sitemap":
        recent, _, unknown = _by_age(children, SITEMAP_MONTH, oldest)
        ends = [link for pair in zip(unknown, unknown[::-1], strict=True) for link in pair]
        children = recent + ends[: min(len(unknown), MAX_UNDATED_SITEMAPS if max_age else 10**9)]
    return Choice(fresh + undated, stale, children)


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

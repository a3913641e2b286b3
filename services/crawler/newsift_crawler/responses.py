"""Sniffing and parsing a response, which is a page or a listing."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor

from newsift_crawler.forwarding import forwarding_target
from newsift_crawler.frontier.jobs import Job
from newsift_crawler.http.bodies import start_of, too_large
from newsift_crawler.http.client import HttpResponse
from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_crawler.http.robots import Robots
from newsift_crawler.listings import Listing, ListingError, parse_listing
from newsift_crawler.listings.home_page import read_home_page
from newsift_shared.limits import MAX_PAGE_BYTES
from newsift_shared.messages import Page, now
from newsift_shared.urls import is_feed_like, is_home_page

MAX_DEPTH = 4
MAX_CONTENT_TYPE_CHARACTERS = 200
PLAINLY_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype\s+)?html", re.IGNORECASE)

# Parsing holds the interpreter lock, so more threads would only hold more memory.
_parsers = ThreadPoolExecutor(3, "listings")


async def parse_response(job: Job, response: HttpResponse, robots: Robots) -> Page | Listing | str:
    """Give the page, the listing, or the URL to which a page only forwards."""
    body = start_of(response.body)
    content_type = response.headers.get("content-type", "")[:MAX_CONTENT_TYPE_CHARACTERS] or None
    if target := forwarding_target(job.url, body, response.headers):
        return target
    if job.listing or not PLAINLY_HTML.match(body):
        listing = await asyncio.get_running_loop().run_in_executor(
            _parsers, _as_listing, job, body, content_type, robots
        )
        if listing:
            return listing
    if len(body) > MAX_PAGE_BYTES:
        raise too_large(MAX_PAGE_BYTES)
    request = job.request
    if is_home_page(job.url) and not is_home_page(request.url):
        raise FetchError("soft_404", "It redirects to a home page.", ErrorKind.FOR_NOW)
    return Page(
        id=job.article_id,
        url=job.url,
        origin=request.origin,
        hints=request.hints,
        fetched_at=now(),
        content_type=content_type,
        body=body,
        # An article does not grow too old for its corrections.
        discovered=request.discovered and not job.refetch,
        replay=request.replay,
        refetch=job.refetch,
    )


def _as_listing(job: Job, body: bytes, content_type: str | None, robots: Robots) -> Listing | None:
    try:
        listing = parse_listing(body, job.url, content_type)
    except ListingError as error:
        raise FetchError(error.reason, str(error), ErrorKind.FOR_NOW) from None
    nested = job.request.depth if listing and listing.kind == "sitemap" else 0
    if listing and job.request.discovered and not nested:
        raise FetchError("not_html", "It is a listing, where an article was promised.")
    given = job.request.url
    polled_page = job.source and not job.trail and not is_feed_like(given)
    if listing is None and job.listing and (is_home_page(given) or polled_page):
        listing = _home_page(job, body, content_type, robots)
    if listing is None and (job.source or job.trail or job.page_links):
        raise FetchError("no_links", "It is no feed or sitemap, nor a page with article links.")
    if listing and max(nested, len(job.trail)) + bool(listing.children) > MAX_DEPTH:
        raise FetchError("too_deep", f"Listings are nested more than {MAX_DEPTH} deep.")
    return listing


def _home_page(job: Job, body: bytes, content_type: str | None, robots: Robots) -> Listing | None:
    home = read_home_page(
        body, job.url, content_type, robots.sitemaps, is_home_page(job.request.url)
    )
    if home.children and not job.page_links:
        return Listing("home", children=home.children, problem=home.problem)
    return Listing("home", links=home.links, problem=home.problem) if home.links else None

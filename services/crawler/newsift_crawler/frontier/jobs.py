"""The Job: one URL in the frontier, with its attempts, redirects and origin."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, Self
from urllib.parse import urlsplit

from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_crawler.listings.links import Link, Listing
from newsift_shared.limits import MAX_TITLE_CHARACTERS
from newsift_shared.messages import DeadLetter, Rejected, Topic, UrlRequest, Value
from newsift_shared.runner.stage import GiveUp, Reject
from newsift_shared.urls import is_home_page, text_id, url_id

STAGE = "crawler"
FEED_LIKE = re.compile(
    r"(?:\.(?:xml|rss|atom|rdf|opml|json|gz)|/(?:feeds?|rss2?|atom|sitemap))/?$", re.IGNORECASE
)


def is_feed_like(url: str) -> bool:
    return bool(FEED_LIKE.search(urlsplit(url).path))


class Job(Value):
    v: Literal[1]
    request: UrlRequest
    score: float = 0
    """Its place in the host's queue: below zero for live work, above for backfill."""
    target: str | None = None
    """Where redirects have led so far."""
    hops: int = 0
    attempts: int = 0
    listing: bool = False
    """Taken for a listing, so no mark bars it and none is left."""
    source: str | None = None
    """The id of the source whose poll this is part of."""
    trail: tuple[str, ...] = ()
    """The listings that led to this one, from the top."""
    stamp: str | None = None
    """When the index says that this sitemap last changed."""
    page_links: bool = False
    """Take a home page's own links, since its feed has failed."""
    ticket: str | None = None
    """Its id, where a caller waits for this very job and the URL may be queued twice."""

    @classmethod
    def of(cls, request: UrlRequest) -> "Job":
        url = request.url
        listing = not request.discovered and (is_feed_like(url) or is_home_page(url))
        return cls(v=1, request=request, listing=listing)

    @cached_property
    def id(self) -> str:
        if self.ticket:
            return self.ticket
        if not self.listing:
            return url_id(self.request.url)
        return text_id(f"listing {url_id(self.request.url)} {self.source} {self.page_links}")

    @property
    def url(self) -> str:
        return self.target or self.request.url

    @property
    def from_home(self) -> bool:
        return any(map(is_home_page, self.trail))

    def replace(self, **changes: object) -> Self:
        job = super().replace(**changes)
        if job.listing or job.ticket:
            # The id is cached, and in these cases depends on more than the URL.
            vars(job).pop("id", None)
        return job

    def encode(self) -> bytes:
        return self.model_dump_json(exclude_defaults=True).encode()

    def refusal(self, error: FetchError) -> Reject:
        title = self.request.hints.title
        record = Rejected(
            id=self.id,
            url=self.request.url,
            title=title and title[:MAX_TITLE_CHARACTERS],
            origin=self.request.origin,
            stage=STAGE,
            reason=error.reason,
            detail=error.detail,
        )
        return Reject(record, permanent=error.kind is ErrorKind.PERMANENT)

    def dead_letter(self, error: FetchError) -> GiveUp:
        letter = DeadLetter(
            id=self.id,
            url=self.request.url,
            stage=STAGE,
            topic=Topic.URLS,
            error=f"{error.reason}: {error.detail}",
            payload=self.request.encode(),
        )
        return GiveUp(letter)


def child_job(parent: Job, listing: Listing, link: Link, backfill: bool = False) -> Job | None:
    """Give the job for a listing that another one names, unless that would be a loop."""
    trail = (*parent.trail, parent.request.url)
    if url_id(link.url) in map(url_id, trail):
        return None
    origin = parent.request.origin
    # Each feed of an OPML file is a source of its own.
    source = link.url if listing.kind == "opml" else source_of(parent)
    origin = origin.model_copy(update={"source": source})
    request = link.request(origin, discovered=False, backfill=backfill or parent.request.backfill)
    return Job(
        v=1,
        request=request,
        listing=True,
        source=parent.source,
        trail=trail,
        stamp=link.modified_at,
    )


def fallback_job(failed: Job, error: FetchError) -> Job | None:
    """Give the job that reads a home page's own links, after the feed that it names failed."""
    if not error.final or len(failed.trail) != 1 or not is_home_page(home := failed.trail[0]):
        return None
    request = Link(home).request(failed.request.origin, False, failed.request.backfill)
    return Job(v=1, request=request, listing=True, source=failed.source, page_links=True)


def source_of(job: Job) -> str:
    return (job.trail and job.request.origin.source) or job.request.url


def link_requests(job: Job, links: Sequence[Link], backfill: bool = False) -> list[UrlRequest]:
    origin = job.request.origin.model_copy(update={"source": source_of(job)})
    return [link.request(origin, discovered=True, backfill=backfill) for link in links]

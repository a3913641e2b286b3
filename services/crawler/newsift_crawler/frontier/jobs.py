"""The Job: one URL in the frontier, with its attempts, redirects and origin."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal, Self

from newsift_crawler.credentials import Access, seal, split_login
from newsift_crawler.http.client import check_redirects
from newsift_crawler.http.cookies import SetCookies, cookie_header
from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_crawler.listings.links import Link, Listing, ListingKind
from newsift_shared.limits import MAX_TITLE_CHARACTERS
from newsift_shared.messages import (
    DeadLetter,
    Origin,
    Rejected,
    Topic,
    UrlRequest,
    Value,
    short_digest,
)
from newsift_shared.runner.stage import GiveUp, Reject
from newsift_shared.state import Put
from newsift_shared.urls import is_feed_like, is_home_page, text_id, url_id

STAGE = "crawler"
# A job that carries a feed's full text is deflated. Its first byte tells which it is.
PACKED_FROM_BYTES = 2_000
# Pages are often listed a moment before they are there, or before their wall is lifted.
MAY_PASS = ("http_401", "http_403", "http_404")


class Job(Value):
    v: Literal[1]
    request: UrlRequest
    score: float = 0
    """Its place in the host's queue: below zero for live work, above for backfill."""
    target: str | None = None
    """Where redirects have led so far."""
    hops: int = 0
    cookies: SetCookies = ()
    access: Access | None = None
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
    refetch: bool = False
    """The page has been fetched before, and may have changed."""
    substitute_id: str | None = None
    """The article's id, where that of its URL is spent."""

    @classmethod
    def of(cls, request: UrlRequest, access: Access | None = None, **more: Any) -> "Job":
        url, access = split_login(request.url, access)
        more.setdefault(
            "listing", not request.discovered and (is_feed_like(url) or is_home_page(url))
        )
        request = request if url == request.url else request.replace(url=url)
        return cls(v=1, request=request, access=access, **more)

    @classmethod
    def decode(cls, value: bytes) -> "Job":
        return cls.model_validate_json(value if value.startswith(b"{") else zlib.decompress(value))

    @cached_property
    def id(self) -> str:
        if self.ticket:
            return self.ticket
        if not self.listing:
            return self.article_id
        return text_id(f"listing {url_id(self.request.url)} {self.source} {self.page_links}")

    @property
    def article_id(self) -> str:
        return self.substitute_id or url_id(self.request.url)

    @property
    def url(self) -> str:
        return self.target or self.request.url

    @property
    def from_home(self) -> bool:
        return any(map(is_home_page, self.trail))

    def replace(self, **changes: object) -> Self:
        job = super().replace(**changes)
        if job.listing or job.ticket or job.substitute_id:
            # The id is cached, and in these cases depends on more than the URL.
            vars(job).pop("id", None)
        return job

    def encode(self) -> bytes:
        value = self.model_dump_json(exclude_defaults=True).encode()
        return value if len(value) < PACKED_FROM_BYTES else zlib.compress(value)

    def headers(self) -> dict[str, str]:
        """Give the headers that its present URL may see."""
        headers = self.access.headers_for(self.url) if self.access else {}
        if cookies := cookie_header(self.cookies, self.url):
            return headers | {"cookie": "; ".join(filter(None, [headers.get("cookie"), cookies]))}
        return headers

    def redirected(self, target: str) -> Self:
        check_redirects(self.hops + 1)
        return self.replace(target=target, hops=self.hops + 1)

    def sealed(self, ttl: float | None = None) -> tuple[UrlRequest, list[Put]]:
        return seal(self.request, self.id, self.access, ttl)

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
        return Reject(record, error.kind is ErrorKind.PERMANENT and error.reason not in MAY_PASS)

    def dead_letter(self, error: FetchError) -> GiveUp:
        letter = DeadLetter(
            id=self.id,
            url=self.request.url,
            stage=STAGE,
            topic=Topic.URLS,
            error=f"{error.reason}: {error.detail}",
            payload=self.sealed()[0].encode(),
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
    request = link.request(
        origin.replace(source=source), False, backfill or parent.request.backfill
    )
    return Job.of(
        request.replace(replay=parent.request.replay),
        parent.access,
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
    request = request.replace(replay=failed.request.replay)
    return Job.of(request, failed.access, listing=True, source=failed.source, page_links=True)


def as_listing(job: Job) -> Job:
    """Give a sitemap's link that has turned out to be a sitemap its place among the listings."""
    request = job.request
    if not request.discovered:
        return job
    trail = (request.origin.source or "",) * request.depth
    return job.replace(request=request.replace(discovered=False), trail=trail)


def source_of(job: Job) -> str:
    return (job.trail and job.request.origin.source) or job.request.url


def lister_of(job: Job) -> tuple[Origin, str]:
    """Give the origin of the links in this job's listing, and a digest of the listing itself."""
    origin = job.request.origin.replace(source=source_of(job))
    return origin, short_digest(url_id(job.request.url), 3)


def link_jobs(
    job: Job, kind: ListingKind, links: Sequence[Link], backfill: bool = False
) -> list[Job]:
    """Give the jobs for the articles of the listing that this job has fetched."""
    (origin, listing), access = lister_of(job), job.access
    depth = len(job.trail) + 1 if kind == "sitemap" else 0
    more = {"replay": job.request.replay, "depth": depth, "listed_in": listing}
    return [
        Job.of(
            link.request(origin, discovered=True, backfill=backfill).replace(**more),
            access if access and access.headers_for(link.url) else None,
        )
        for link in links
    ]

"""Fetching without state or retries, under the crawler's address check, robots rules and pace."""

import asyncio
import time
from collections import defaultdict, deque
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field

from newsift_crawler.frontier.jobs import Job
from newsift_crawler.http.client import Client, check_redirects, host_of, origin_of
from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_crawler.http.robots import Robots, fetch_robots
from newsift_crawler.listings import Listing
from newsift_crawler.listings.selection import choose
from newsift_crawler.requests import STALE, checked
from newsift_crawler.responses import child_job, fallback_job, parse_response, source_of
from newsift_shared.messages import Page, Rejected, UrlRequest
from newsift_shared.settings import Settings

MAX_WAIT_SECONDS = 120


@dataclass
class _Host:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    asked_at: float = 0
    crawl_delay: float = 0
    resumes_at: float = 0


class Visitor:
    """May be called by many tasks at once; each host is asked by one at a time."""

    def __init__(self, client: Client, settings: Settings) -> None:
        self.client = client
        self.settings = settings
        self.hosts: defaultdict[str, _Host] = defaultdict(_Host)
        self.rules: dict[str, Robots | FetchError] = {}
        self.snapshot: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def fetch(self, given: str | UrlRequest) -> Page | Rejected:
        """Fetch one page. A home page counts as a page, and a feed or sitemap is rejected."""
        request = checked(given)
        if isinstance(request, Rejected):
            return request
        job = Job(v=1, request=request)
        found = await self._read(job)
        if isinstance(found, Listing):
            error = FetchError("not_html", "It is a feed or a sitemap, not a page.")
            return job.refusal(error).record
        return found

    async def pages(self, given: str | UrlRequest) -> AsyncIterator[Page | Rejected]:
        """Fetch a page, or each page that a feed, sitemap, OPML file or home page leads to."""
        request = checked(given)
        if isinstance(request, Rejected):
            yield request
            return
        jobs, taken = deque([Job.of(request)]), set()
        while jobs:
            if (job := jobs.popleft()).id in taken:
                continue
            taken.add(job.id)
            found = await self._read(job)
            if not isinstance(found, Listing):
                jobs.extend(filter(None, [fallback_job(job)]))
                yield found
                continue
            max_age = self.settings.max_age_seconds(discovered=True)
            fresh, stale, children, _ = choose(found, max_age, job.from_home)
            origin = job.request.origin.model_copy(update={"source": source_of(job)})
            for link in stale:
                yield Job.of(link.request(origin, discovered=True)).refusal(STALE).record
            jobs.extendleft(Job.of(link.request(origin, discovered=True)) for link in fresh[::-1])
            jobs.extend(filter(None, (child_job(job, found, link) for link in children)))

    async def _read(self, job: Job) -> Page | Listing | Rejected:
        try:
            while True:
                robots = await self._robots(job.url)
                robots.check(job.url)
                async with (
                    self._turn(job.url),
                    self.client.get(job.url, None, job.listing) as response,
                ):
                    if response.location is None:
                        return await parse_response(job, response, robots)
                check_redirects(job.hops + 1)
                job = job.replace(target=response.location, hops=job.hops + 1)
        except FetchError as error:
            return job.refusal(error).record

    async def _robots(self, url: str) -> Robots:
        origin = origin_of(url)
        async with self.snapshot[origin]:
            if origin not in self.rules:
                try:
                    self.rules[origin] = await fetch_robots(self.client, url, self._turn)
                except FetchError as error:
                    self.rules[origin] = error
        rules = self.rules[origin]
        if isinstance(rules, FetchError):
            raise rules.with_traceback(None)
        self.hosts[host_of(url)].crawl_delay = rules.delay
        return rules

    @asynccontextmanager
    async def _turn(self, url: str) -> AsyncIterator[None]:
        host = self.hosts[host_of(url)]
        async with host.lock:
            wait = max(host.asked_at + host.crawl_delay, host.resumes_at) - time.time()
            if wait > MAX_WAIT_SECONDS:
                detail = f"{host_of(url)} asks for a pause of {wait:.0f} s."
                raise FetchError("host_busy", detail, ErrorKind.FOR_NOW)
            await asyncio.sleep(max(wait, host.asked_at + self.settings.host_delay - time.time()))
            try:
                yield
            except FetchError as error:
                host.resumes_at = time.time() + error.retry_after
                raise
            finally:
                host.asked_at = time.time()


@asynccontextmanager
async def open_visitor(settings: Settings) -> AsyncIterator[Visitor]:
    async with aclosing(Client(settings)) as client:
        yield Visitor(client, settings)


async def fetch_once(url: str, settings: Settings) -> Page | Rejected:
    """Fetch one page, or say why not. No fault of the URL or of the site raises."""
    async with open_visitor(settings) as visitor:
        return await visitor.fetch(url)

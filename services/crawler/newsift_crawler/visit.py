"""One Visit under a host's lease: a request, then its redirect, retry, later pages or result."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import httpx2

from newsift_crawler.forwarding import wrapped_url
from newsift_crawler.frontier.batching import CHUNK
from newsift_crawler.frontier.host_health import HostHealth
from newsift_crawler.frontier.jobs import Job
from newsift_crawler.frontier.queues import (
    job_key,
    placement,
    postponement,
    queue_of,
    removal,
)
from newsift_crawler.frontier.schedule import Lease, Schedule
from newsift_crawler.http.bodies import size_of
from newsift_crawler.http.client import NOT_MODIFIED, Client, HttpResponse
from newsift_crawler.http.cookies import with_cookies
from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_crawler.http.robots import Robots, RobotsCache, fetch_robots
from newsift_crawler.later_pages import with_later_pages
from newsift_crawler.listings import Listing
from newsift_crawler.responses import parse_response
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Page
from newsift_shared.runner.marks import Mark
from newsift_shared.state import Dequeue, State, Write
from newsift_shared.urls import host_of, origin_of

LARGE_BYTES = 2 * MEGABYTE

log = logging.getLogger(__name__)


class Handler(Protocol):
    """Takes the results of jobs. The writes that it gives are made with the job's removal."""

    async def prepare(self, job: Job, mark: Mark | None) -> Mapping[str, str] | None:
        """Give the headers of a conditional request, or None to drop the job unfetched."""

    async def fetched(
        self, job: Job, found: Page | Listing, headers: httpx2.Headers
    ) -> list[Write]: ...

    async def unchanged(self, job: Job) -> list[Write]:
        """The server has answered a conditional request with 304."""

    async def failed(self, jobs: Sequence[Job], error: FetchError) -> list[Write]:
        """The error is final, or the jobs' retries are used up."""


@dataclass(frozen=True)
class CrawlContext:
    """What the visits of one replica share."""

    state: State
    handler: Handler
    client: Client
    schedule: Schedule
    robots_cache: RobotsCache
    health: HostHealth
    large: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Large bodies wait on disk, to come into memory one at a time."""


class Visit:
    def __init__(self, context: CrawlContext, lease: Lease) -> None:
        self.context = context
        self.lease = lease
        self.job = lease.job
        self.host = lease.host

    async def make(self) -> list[Write]:
        """Make the request and send its outcome. Only then give the writes that remove the job."""
        try:
            return await self._attempt()
        except FetchError as error:
            return await self._failed(error)
        except Exception as error:
            log.exception("The crawler failed", extra={"id": self.job.id})
            return await self._end(
                [self.job], FetchError(type(error).__name__, str(error), ErrorKind.TRANSIENT)
            )

    async def _attempt(self) -> list[Write]:
        context, job = self.context, self.job
        if (conditions := await context.handler.prepare(job, self.lease.mark)) is None:
            return removal(job)
        if (robots := await context.robots_cache.find(origin_of(job.url))) is None:
            robots = await fetch_robots(context.client, job.url, self._turn, job.access)
            self.host = context.health.success(self.lease.name, self.host)
            self.host = context.schedule.with_delay(self.host.replace(crawl_delay=robots.delay))
            return [context.robots_cache.store(origin_of(job.url), robots)]
        self.host = self.host.replace(crawl_delay=robots.delay)
        if (target := wrapped_url(job.url)) and not robots.allows(job.url):
            # Alert services forbid their own links, which say where they lead without being asked.
            return await self._move(job.redirected(target))
        async with (
            self._get(robots, job, conditions) as response,
            context.large if size_of(response.body) > LARGE_BYTES else nullcontext(),
        ):
            return await self._use(response, robots)

    @asynccontextmanager
    async def _get(
        self, robots: Robots, job: Job, conditions: Mapping[str, str] | None = None
    ) -> AsyncIterator[HttpResponse]:
        """Make a request to the leased host, in its turn and by its rules."""
        context, headers = self.context, {**job.headers(), **(conditions or {})}
        robots.check(job.url)
        await self._wait_for_turn()
        try:
            async with context.client.get(job.url, headers, job.listing) as response:
                self.host = context.schedule.with_delay(self.host)
                self.host = context.health.success(self.lease.name, self.host)
                yield response
        except FetchError as error:
            self.host = context.schedule.with_delay(self.host, error.retry_after)
            if error.kind is ErrorKind.PERMANENT:
                self.host = context.health.success(self.lease.name, self.host)
            raise

    async def _use(self, response: HttpResponse, robots: Robots) -> list[Write]:
        handler = self.context.handler
        job = self.job.replace(
            cookies=with_cookies(self.job.cookies, response.url, response.headers)
        )
        if response.status == NOT_MODIFIED:
            return await handler.unchanged(job) + removal(job)
        found = response.location or await parse_response(job, response, robots)
        if isinstance(found, str):
            return await self._move(job.redirected(found))
        if isinstance(found, Page):
            delay = max(self.context.schedule.settings.host_delay, robots.delay)
            last_try = job.attempts + 1 >= self.context.health.backoff.attempts
            found = await with_later_pages(found, job, partial(self._get, robots), delay, last_try)
        return await handler.fetched(job, found, response.headers) + removal(job)

    async def _move(self, moved: Job) -> list[Write]:
        """Queue the next hop, which waits for its own host's turn and rules."""
        leave = Dequeue(queue_of(self.lease.name), moved.id)
        return [leave, *await placement(self.context.state, [moved])]

    @asynccontextmanager
    async def _turn(self, url: str) -> AsyncIterator[None]:
        if host_of(url) != self.lease.name:
            async with self.context.schedule.borrow(host_of(url)):
                yield
            return
        await self._wait_for_turn()
        try:
            yield
        finally:
            self.host = self.context.schedule.with_delay(self.host)

    async def _wait_for_turn(self) -> None:
        if (seconds := self.host.turn - time.time()) > 0:
            await self.context.client.pause(seconds)

    async def _failed(self, error: FetchError) -> list[Write]:
        job, health = self.job, self.context.health
        if error.final:
            return await self._end([job], error)
        self.host, charged, hopeless = health.failure(self.lease.name, self.host, error)
        job = job.replace(attempts=job.attempts + charged)
        if hopeless:
            await self._give_up_waiting_jobs(error)
        # A source's next poll is its retry.
        if hopeless or job.source or job.attempts >= health.backoff.attempts:
            return await self._end([job], error)
        return postponement(job, time.time() + health.backoff.wait(job.attempts))

    async def _give_up_waiting_jobs(self, error: FetchError) -> None:
        """Fail a dead host's queued jobs at once, so that each does not go through its retries."""
        state, origin = self.context.state, origin_of(self.job.url)
        while True:
            entries = await state.peek(queue_of(self.lease.name), CHUNK)
            ids = {entry.member for entry in entries} - {self.job.id}
            values = await state.get([job_key(entry.member) for entry in entries])
            jobs = [Job.decode(value) for value in values if value]
            jobs = [job for job in jobs if job.id in ids and origin_of(job.url) == origin]
            if not jobs:
                return
            await state.apply(await self._end(jobs, error))
            await asyncio.sleep(0)

    async def _end(self, jobs: Sequence[Job], error: FetchError) -> list[Write]:
        writes = [write for job in jobs for write in removal(job)]
        return writes + await self.context.handler.failed(jobs, error)

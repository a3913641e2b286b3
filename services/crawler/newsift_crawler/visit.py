"""One turn at one host: at most one request, and all that follows from its answer."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field

from newsift_crawler.frontier.batching import CHUNK
from newsift_crawler.frontier.host_health import HostHealth
from newsift_crawler.frontier.jobs import Job
from newsift_crawler.frontier.queues import (
    Frontier,
    job_key,
    placement,
    postponement,
    queue_of,
    removal,
)
from newsift_crawler.frontier.schedule import Lease, Schedule
from newsift_crawler.http.bodies import size_of
from newsift_crawler.http.client import (
    NOT_MODIFIED,
    Client,
    HttpResponse,
    check_redirects,
    host_of,
    origin_of,
)
from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_crawler.http.robots import Robots, RobotsCache, fetch_robots
from newsift_crawler.listings import Listing
from newsift_crawler.responses import fallback_job, parse_response
from newsift_crawler.sources.expansion import Expansion
from newsift_crawler.sources.polling import note_failure
from newsift_crawler.sources.snapshots import ListingSnapshot, conditions_from
from newsift_shared.limits import MEGABYTE
from newsift_shared.runner.marks import mark_key
from newsift_shared.runner.stage import SEEN, Forward, Outcome
from newsift_shared.settings import Settings
from newsift_shared.state import Delete, Dequeue, State, Write

LARGE_BYTES = 2 * MEGABYTE

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CrawlContext:
    """What the visits of one replica share."""

    state: State
    settings: Settings
    emit: Callable[[Sequence[Outcome]], Awaitable[None]]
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
        self.expansion = Expansion(context.state, context.settings, context.emit)

    async def make(self) -> list[Write]:
        """Send the outcome, and only then give the writes that take the job away."""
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
        context, job, mark = self.context, self.job, self.lease.mark
        if not job.listing and mark and mark.status not in ("queued", "again"):
            # It was sent just before a crash, or a file has brought the same page.
            await context.emit([SEEN])
            return removal(job)
        if (last := await self.expansion.last_snapshot(job)) is None:
            return removal(job)
        if (robots := await context.robots_cache.find(origin_of(job.url))) is None:
            robots = await fetch_robots(context.client, job.url, self._turn)
            self.host = context.health.success(self.lease.name, self.host)
            self.host = context.schedule.with_delay(self.host.replace(crawl_delay=robots.delay))
            return [context.robots_cache.store(origin_of(job.url), robots)]
        self.host = self.host.replace(crawl_delay=robots.delay)
        robots.check(job.url)
        try:
            async with context.client.get(
                job.url, last.headers(context.settings), job.listing
            ) as response:
                self.host = context.schedule.with_delay(self.host)
                self.host = context.health.success(self.lease.name, self.host)
                async with context.large if size_of(response.body) > LARGE_BYTES else nullcontext():
                    return await self._use(response, robots, last)
        except FetchError as error:
            self.host = context.schedule.with_delay(self.host)
            if error.kind is ErrorKind.PERMANENT:
                self.host = context.health.success(self.lease.name, self.host)
            raise

    async def _use(
        self, response: HttpResponse, robots: Robots, last: ListingSnapshot
    ) -> list[Write]:
        job = self.job
        if response.location:
            # The next hop waits for its own host's turn and rules.
            check_redirects(job.hops + 1)
            moved = job.replace(target=response.location, hops=job.hops + 1)
            leave = Dequeue(queue_of(self.lease.name), job.id)
            return [leave, *await placement(self.context.state, [moved])]
        if response.status == NOT_MODIFIED:
            return await self.expansion.unchanged(job, last) + removal(job)
        found = await parse_response(job, response, robots)
        if isinstance(found, Listing):
            conditions = conditions_from(response.headers)
            return await self.expansion.expand(job, found, conditions, last) + removal(job)
        await self.context.emit([Forward(found)])
        return removal(job)

    @asynccontextmanager
    async def _turn(self, url: str) -> AsyncIterator[None]:
        if host_of(url) != self.lease.name:
            async with self.context.schedule.borrow(host_of(url)):
                yield
            return
        await asyncio.sleep(self.host.ready_at - time.time())
        try:
            yield
        finally:
            self.host = self.context.schedule.with_delay(self.host)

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
        """Spare each of a dead host's URLs a round of attempts of its own."""
        state, origin = self.context.state, origin_of(self.job.url)
        while True:
            entries = await state.peek(queue_of(self.lease.name), CHUNK)
            values = await state.get([job_key(entry.member) for entry in entries])
            jobs = [Job.model_validate_json(value) for value in values if value]
            jobs = [job for job in jobs if job.id != self.job.id and origin_of(job.url) == origin]
            if not jobs:
                return
            await state.apply(await self._end(jobs, error))
            await asyncio.sleep(0)

    async def _end(self, jobs: Sequence[Job], error: FetchError) -> list[Write]:
        state, settings = self.context.state, self.context.settings
        given = [job for job in jobs if job.source is None]
        await self.context.emit(
            [j.refusal(error) if error.final else j.dead_letter(error) for j in given]
        )
        for job in jobs:
            if error.final and (fallback := fallback_job(job)):
                outcomes = await Frontier(state, settings).admit([fallback])
                await self.context.emit([] if job.source else outcomes)
            if settings.follow and job.listing and not (job.source or job.trail or job.page_links):
                job = await self.expansion.follow(job)
            if job.source:
                await note_failure(state, job.source, job.request.url, error)
        writes = [write for job in jobs for write in removal(job)]
        if error.reason == "private_address":
            # Our own setting refused it, so giving it again must cost none of its tries.
            writes += [Delete(mark_key(job.id)) for job in given if not job.request.discovered]
        return writes

"""The crawl loop: start a Visit whenever a host is ready, a slot is free and the backlog allows."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from math import inf

from newsift_crawler.frontier.batching import Batcher, Change, apply_each
from newsift_crawler.frontier.clock import ClockWatch, rewind_queues
from newsift_crawler.frontier.host_health import (
    MAX_WAIT_SECONDS,
    Backoff,
    HostHealth,
    is_continuous,
)
from newsift_crawler.frontier.jobs import STAGE
from newsift_crawler.frontier.overflow import overflow_size
from newsift_crawler.frontier.queues import (
    ALL_JOBS,
    BACKFILL,
    LIVE,
    RETRIES,
    Host,
    frontier_size,
    host_key,
    removal,
    requeue_retries,
)
from newsift_crawler.frontier.schedule import LOOK_AHEAD_SECONDS, Lease, Schedule
from newsift_crawler.http.client import Client
from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_crawler.http.robots import RobotsCache
from newsift_crawler.later_pages import MAX_PAGES, MAX_PAUSES_SECONDS
from newsift_crawler.sources.polling import rewind_polls, start_due_polls
from newsift_crawler.sources.registry import count_sources, migrate_sources
from newsift_crawler.visit import CrawlContext, Handler, Visit
from newsift_shared.limits import BACKFILL_BACKLOG
from newsift_shared.ops import metrics
from newsift_shared.ops.health import HEALTH
from newsift_shared.settings import Settings
from newsift_shared.state import State

# Fetching stops while this many messages wait for the later stages.
BACKLOG_LIMITS = {LIVE: 1_000, BACKFILL: BACKFILL_BACKLOG}
# Backfill leaves some slots to live work.
SLOT_SHARES = {LIVE: 1, BACKFILL: 0.75}
# Requests that wait for a slow server give up their slot, up to this many times the slots.
STALLED_PER_SLOT = 4
BACKLOG_SECONDS = 0.25
HOUSEKEEPING_SECONDS = 0.1
GAUGE_SECONDS = 15
# Counting reads every source, so with many it is done less often.
SOURCES_COUNTED_PER_SECOND = 50

log = logging.getLogger(__name__)


class Crawl:
    def __init__(
        self,
        settings: Settings,
        state: State,
        client: Client,
        handler: Handler,
        count_backlog: Callable[[], Awaitable[int]],
        backoff: Backoff | None = None,
    ) -> None:
        self.settings, self.state, self.client = settings, state, client
        self.count_backlog = count_backlog
        self.schedule = Schedule(state, settings)
        self.health = HostHealth(backoff or Backoff.of(settings), parks=not is_continuous(settings))
        self.releases: Batcher[Change, bool] = Batcher(partial(apply_each, state))
        self.context = CrawlContext(
            state, handler, client, self.schedule, RobotsCache(state), self.health
        )
        self.wake = asyncio.Event()
        self.moving = asyncio.Lock()
        """Held while work moves between the queues, which cannot all be read in one step."""
        self.visits: dict[Visit, float] = {}
        """When each began, the oldest first. One that hangs fails /healthz."""
        self.clock = ClockWatch()
        self.backlog = 0
        self.backlog_at = -inf

    async def run(self) -> None:
        await migrate_sources(self.state)
        try:
            async with asyncio.TaskGroup() as tasks:
                for work in (self.releases.run, self._housekeeping, self._gauges):
                    tasks.create_task(work())
                while True:
                    HEALTH.beat("crawl")
                    self.wake.clear()
                    async with self.moving:
                        again = await self._start_visits(tasks)
                    await self._pause(again)
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None

    async def idle(self) -> bool:
        """Tell whether a finite run may end: what is left is for the next run."""
        await self._follow_the_clock()
        async with self.moving:
            return not self.schedule.held and not await self._work_is_near()

    async def held_up(self, name: str) -> FetchError | None:
        """Give the reason why a finite run does not wait for this host, if there is one."""
        if name in self.schedule.held:
            return None
        if name in self.health.parked:
            return self.health.parked[name].cause
        wait = Host.decode(*await self.state.get([host_key(name)])).turn - time.time()
        if wait > MAX_WAIT_SECONDS + self.settings.host_delay:
            detail = f"{name} asks for a pause of {wait:.0f} s."
            return FetchError("host_busy", detail, ErrorKind.FOR_NOW)
        return None

    async def _work_is_near(self) -> bool:
        if await overflow_size(self.state):
            return True
        if not await self.state.peek(ALL_JOBS, 1):
            return False
        soon = time.time() + MAX_WAIT_SECONDS + self.settings.host_delay
        parked = self.health.parked
        for lane in (LIVE, BACKFILL):
            entries = await self.state.peek(lane, len(parked) + 1, high=soon)
            if any(entry.member not in parked for entry in entries):
                return True
        return bool(await self.state.peek(RETRIES, 1, high=soon))

    async def _start_visits(self, tasks: asyncio.TaskGroup) -> float:
        """Start what can be started, live work first, and give the time to look again."""
        slots, now = self.settings.fetch_concurrency, time.time()
        again = now + LOOK_AHEAD_SECONDS
        stalled = min(self.client.stalled(), STALLED_PER_SLOT * slots)
        for lane, backlog_limit in BACKLOG_LIMITS.items():
            free = max(1, round(slots * SLOT_SHARES[lane])) + stalled
            free = min(free, self.client.max_requests) - len(self.schedule.held)
            if free > 0 and (room := backlog_limit - await self._backlog(lane)) > 0:
                parked = self.health.parked
                leases, due = await self.schedule.take(lane, min(free, room), now, parked)
                self.backlog += len(leases)
                again = min(again, due)
                for lease in leases:
                    tasks.create_task(self._visit(lease))
        return again

    async def _backlog(self, lane: str) -> int:
        """Estimate the later stages' backlog: the last count, plus the visits started since.

        Counting costs several calls to the bus, which a lane without work is spared.
        """
        if time.monotonic() - self.backlog_at > BACKLOG_SECONDS:
            if not await self.state.peek(lane, 1, high=time.time() + LOOK_AHEAD_SECONDS):
                return BACKLOG_LIMITS[lane]
            self.backlog = await self.count_backlog()
            self.backlog_at = time.monotonic()
        return self.backlog

    async def _pause(self, until: float) -> None:
        await asyncio.sleep(0)
        with suppress(TimeoutError):
            async with asyncio.timeout(min(until - time.time(), LOOK_AHEAD_SECONDS)):
                await self.wake.wait()

    async def _visit(self, lease: Lease) -> None:
        visit = Visit(self.context, lease)
        self.visits[visit] = time.monotonic()
        writes = await visit.make()
        if not await self.releases.submit(self.schedule.release(lease, visit.host, writes)):
            # If its URL was asked for again during the visit, the job stays.
            others = [write for write in writes if write not in removal(lease.job)]
            await self.releases.submit(self.schedule.release(lease, visit.host, others))
        self.schedule.held.discard(lease.name)
        del self.visits[visit]
        self.wake.set()

    async def _housekeeping(self) -> None:
        outage = False
        longest_visit = MAX_PAUSES_SECONDS + MAX_PAGES * self.settings.fetch_timeout
        while True:
            if time.monotonic() - next(iter(self.visits.values()), inf) < longest_visit:
                HEALTH.beat("visits")
            await self._follow_the_clock()
            if self.schedule.held:
                await self.schedule.heartbeat()
            async with self.moving:
                if await requeue_retries(self.state):
                    self.wake.set()
            if is_continuous(self.settings) and await start_due_polls(self.state, self.settings):
                self.wake.set()
            self.health.forget_old()
            if self.health.outage() and not outage:
                log.warning(
                    "Nearly all hosts fail. Is the network down? Their URLs keep their tries."
                )
            outage = self.health.outage()
            await self.client.close_idle()
            await asyncio.sleep(HOUSEKEEPING_SECONDS)

    async def _follow_the_clock(self) -> None:
        async with self.moving:
            if self.clock.stepped_back():
                await rewind_queues(self.state, self.health.backoff.longest)
                await rewind_polls(self.state)

    async def _gauges(self) -> None:
        while is_continuous(self.settings):
            metrics.FRONTIER_URLS.labels(STAGE).set(await frontier_size(self.state))
            counts = await count_sources(self.state)
            for health, count in counts.items():
                metrics.SOURCES.labels(health).set(count)
            await asyncio.sleep(max(GAUGE_SECONDS, counts.total() / SOURCES_COUNTED_PER_SECOND))

"""The crawler for callers that wait for their pages, and keep nothing afterwards.

It is the stage's own Crawl over a temporary State, so the address guard, robots.txt, politeness and
retries are the same. Only the Handler differs: no marks are kept, and results go to the caller.
"""

import asyncio
import time
from asyncio import FIRST_COMPLETED
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Iterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from itertools import count, islice
from typing import Any

import httpx2

from newsift_crawler.crawl import Crawl
from newsift_crawler.frontier.host_health import Backoff
from newsift_crawler.frontier.jobs import Job, as_listing, child_job, fallback_job, link_jobs
from newsift_crawler.frontier.queues import job_key, placement, removal
from newsift_crawler.http.client import Client
from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_crawler.listings.links import Listing
from newsift_crawler.listings.selection import choose
from newsift_crawler.requests import STALE, checked
from newsift_shared.messages import Page, Rejected, UrlRequest
from newsift_shared.runner.marks import Mark
from newsift_shared.settings import Settings
from newsift_shared.state import Write
from newsift_shared.state.sqlite import temporary_state
from newsift_shared.urls import host_of, origin_of

RECHECK_SECONDS = 0.25
LINKS_AHEAD = 32
# A run gives up all the URLs of a dead host together. Here they come a few at a time.
DEAD_SECONDS = 60

Found = Page | Listing | FetchError


class WaitingCallers:
    """The Handler that hands each job's result to whoever waits for it."""

    def __init__(self) -> None:
        self.results: dict[str, asyncio.Future[Found]] = {}
        self.dead: dict[str, tuple[float, FetchError]] = {}
        """The origins that took no connection, each with the time until which that holds."""

    async def prepare(self, job: Job, mark: Mark | None) -> Mapping[str, str] | None:
        return {} if job.id in self.results else None

    async def fetched(
        self, job: Job, found: Page | Listing, headers: httpx2.Headers
    ) -> list[Write]:
        self.answer(job, found)
        return []

    async def unchanged(self, job: Job) -> list[Write]:
        raise AssertionError("No request is conditional.")

    async def failed(self, jobs: Sequence[Job], error: FetchError) -> list[Write]:
        for job in jobs:
            if error.kind is ErrorKind.UNREACHABLE:
                self.dead[origin_of(job.url)] = time.monotonic() + DEAD_SECONDS, error
            self.answer(job, error)
        return []

    def answer(self, job: Job, found: Found) -> None:
        if result := self.results.pop(job.id, None):
            result.set_result(found)


class Fetcher:
    """May be called by many tasks at once. No fault of a URL or of its site raises."""

    def __init__(self, crawl: Crawl, callers: WaitingCallers, running: asyncio.Task[None]) -> None:
        self._crawl, self._callers, self._running = crawl, callers, running
        self._tickets = count()

    async def fetch(self, given: str | UrlRequest) -> Page | Rejected:
        """Fetch one page. A home page counts as a page, and a feed or sitemap is rejected."""
        if isinstance(request := checked(given), Rejected):
            return request
        job = Job.of(request, listing=False)
        if isinstance(found := await self._result(job), Listing):
            found = FetchError("not_html", "It is a feed or a sitemap, not a page.")
        return found if isinstance(found, Page) else job.refusal(found).record

    async def pages(self, given: str | UrlRequest) -> AsyncGenerator[Page | Rejected, None]:
        """Fetch a page, or each page that a listing leads to: in order, and a few ahead."""
        if isinstance(request := checked(given), Rejected):
            yield request
            return
        waiting: deque[Job] = deque()
        taken: set[str] = set()
        started: dict[str, asyncio.Task[Found]] = {}

        def unseen(jobs: Iterable[Job | None]) -> Iterator[Job]:
            for job in jobs:
                if job and job.id not in taken:
                    taken.add(job.id)
                    yield job

        waiting.extend(unseen([Job.of(request)]))
        try:
            while waiting:
                for job in islice(waiting, LINKS_AHEAD):
                    # A listing may take 50 MB, so only articles are fetched before their turn.
                    if job.id not in started and (job is waiting[0] or not job.listing):
                        started[job.id] = asyncio.create_task(self._result(job))
                found = await started.pop((job := waiting.popleft()).id)
                if isinstance(found, Page):
                    yield found
                elif isinstance(found, FetchError):
                    waiting.extend(unseen([fallback_job(job, found)]))
                    yield job.refusal(found).record
                else:
                    job = as_listing(job)
                    max_age = self._crawl.settings.max_age_seconds(discovered=True)
                    fresh, stale, children, _ = choose(found, max_age, job.from_home)
                    for old in link_jobs(job, found.kind, stale):
                        yield old.refusal(STALE).record
                    waiting.extendleft([*unseen(link_jobs(job, found.kind, fresh))][::-1])
                    waiting.extend(unseen(child_job(job, found, link) for link in children))
        finally:
            for task in started.values():
                task.cancel()
            await asyncio.gather(*started.values(), return_exceptions=True)

    async def _result(self, job: Job) -> Found:
        """Queue a job behind its host's others, and wait for it as long as `newsift run` would."""
        until, error = self._callers.dead.get(origin_of(job.url), (0, None))
        if error and time.monotonic() < until:
            return error
        state = self._crawl.state
        job = job.replace(ticket=f"ticket{next(self._tickets)}", score=time.time())
        result = self._callers.results[job.id] = asyncio.Future[Found]()
        try:
            await state.apply(await placement(state, [job]))
            self._crawl.wake.set()
            while not result.done():
                await self._give_up_if_held_up(job)
                either: list[asyncio.Future[Any]] = [result, self._running]
                await asyncio.wait(either, timeout=RECHECK_SECONDS, return_when=FIRST_COMPLETED)
                if self._running.done():
                    self._running.result()
            return result.result()
        finally:
            self._callers.results.pop(job.id, None)

    async def _give_up_if_held_up(self, job: Job) -> None:
        """Fail a job that a finite run would leave to the next run, since there is none."""
        (value,) = await self._crawl.state.get([job_key(job.id)])
        # Redirects may have taken it to another host.
        queued = Job.decode(value) if value else job
        if error := await self._crawl.held_up(host_of(queued.url)):
            await self._crawl.state.apply(removal(queued))
            self._callers.answer(job, error)


@asynccontextmanager
async def open_fetcher(settings: Settings, retries: bool = True) -> AsyncIterator[Fetcher]:
    """Start a crawl for the block. Without `retries`, the first failure is the answer."""

    async def no_backlog() -> int:
        return 0

    settings = settings.model_copy(update={"follow": False, "kafka": None})
    callers, backoff = WaitingCallers(), Backoff.of(settings)
    backoff = backoff if retries else backoff._replace(attempts=1)
    with temporary_state() as state:
        async with aclosing(Client(settings)) as client:
            crawl = Crawl(settings, state, client, callers, no_backlog, backoff)
            running = asyncio.create_task(crawl.run())
            try:
                yield Fetcher(crawl, callers, running)
            finally:
                running.cancel()
                await asyncio.gather(running, return_exceptions=True)

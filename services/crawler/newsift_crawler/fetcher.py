"""The crawler for callers that wait for their pages, and keep nothing afterwards.

It is the stage's own Crawl over a temporary State, so the address guard, robots.txt, politeness and
retries are the same. Only the Handler differs: no marks are kept, and results go to the caller.
"""

import asyncio
import time
from asyncio import FIRST_COMPLETED
from collections import deque
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager
from itertools import count
from typing import Any

import httpx2

from newsift_crawler.crawl import Crawl
from newsift_crawler.frontier.host_health import Backoff
from newsift_crawler.frontier.jobs import Job, child_job, fallback_job, link_requests
from newsift_crawler.frontier.queues import job_key, placement, removal
from newsift_crawler.http.client import Client, host_of
from newsift_crawler.http.errors import FetchError
from newsift_crawler.listings.links import Listing
from newsift_crawler.listings.selection import choose
from newsift_crawler.requests import STALE, checked
from newsift_shared.messages import Page, Rejected, UrlRequest
from newsift_shared.runner.marks import Mark
from newsift_shared.settings import Settings
from newsift_shared.state import Write
from newsift_shared.state.sqlite import temporary_state

RECHECK_SECONDS = 0.25

Found = Page | Listing | FetchError


class WaitingCallers:
    """The Handler that hands each job's result to whoever waits for it."""

    def __init__(self) -> None:
        self.results: dict[str, asyncio.Future[Found]] = {}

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
        job = Job(v=1, request=request)
        if isinstance(found := await self._result(job), Listing):
            found = FetchError("not_html", "It is a feed or a sitemap, not a page.")
        return found if isinstance(found, Page) else job.refusal(found).record

    async def pages(self, given: str | UrlRequest) -> AsyncIterator[Page | Rejected]:
        """Fetch a page, or each page that a listing leads to: in order, and only when asked for."""
        if isinstance(request := checked(given), Rejected):
            yield request
            return
        jobs, taken = deque([Job.of(request)]), set()
        while jobs:
            if (job := jobs.popleft()).id in taken:
                continue
            taken.add(job.id)
            found = await self._result(job)
            if isinstance(found, Page):
                yield found
            elif isinstance(found, FetchError):
                jobs.extend(filter(None, [fallback_job(job, found)]))
                yield job.refusal(found).record
            else:
                max_age = self._crawl.settings.max_age_seconds(discovered=True)
                fresh, stale, children, _ = choose(found, max_age, job.from_home)
                for old in link_requests(job, stale):
                    yield Job.of(old).refusal(STALE).record
                jobs.extendleft(map(Job.of, link_requests(job, fresh[::-1])))
                jobs.extend(filter(None, (child_job(job, found, link) for link in children)))

    async def _result(self, job: Job) -> Found:
        """Queue a job behind its host's others, and wait for it as long as `newsift run` would."""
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
        queued = Job.model_validate_json(value) if value else job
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

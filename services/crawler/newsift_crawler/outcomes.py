"""Turning the crawl's results into the stage's outcomes: pages, rejects and dead letters."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

import httpx2

from newsift_crawler.frontier.admission import Frontier
from newsift_crawler.frontier.jobs import Job, fallback_job
from newsift_crawler.http.errors import FetchError
from newsift_crawler.listings.links import Listing
from newsift_crawler.sources.expansion import Expansion
from newsift_crawler.sources.polling import note_failure
from newsift_crawler.sources.snapshots import conditions_from
from newsift_shared.messages import Page
from newsift_shared.runner.marks import Mark
from newsift_shared.runner.stage import SEEN, Forward, Outcome
from newsift_shared.state import Write


@dataclass(frozen=True)
class OutcomeHandler:
    """The stage's Handler. It honours seen marks, queues listings' links and updates sources."""

    frontier: Frontier
    emit: Callable[[Sequence[Outcome]], Awaitable[None]]

    @property
    def expansion(self) -> Expansion:
        return Expansion(self.frontier, self.emit)

    async def prepare(self, job: Job, mark: Mark | None) -> Mapping[str, str] | None:
        done = mark and mark.status != "queued" and not mark.open
        if done and not (job.listing or job.refetch or job.request.replay):
            # It was sent just before a crash, or a file has brought the same page.
            await self.emit([SEEN])
            return None
        last = await self.expansion.last_snapshot(job)
        return None if last is None else last.headers(self.frontier.settings)

    async def fetched(
        self, job: Job, found: Page | Listing, headers: httpx2.Headers
    ) -> list[Write]:
        if isinstance(found, Page):
            await self.emit([Forward(found)])
        elif last := await self.expansion.last_snapshot(job):
            return await self.expansion.expand(job, found, conditions_from(headers), last)
        return []

    async def unchanged(self, job: Job) -> list[Write]:
        last = await self.expansion.last_snapshot(job)
        return await self.expansion.unchanged(job, last) if last else []

    async def failed(self, jobs: Sequence[Job], error: FetchError) -> list[Write]:
        given = [job for job in jobs if job.source is None]
        await self.emit([j.refusal(error) if error.final else j.dead_letter(error) for j in given])
        for job in jobs:
            if fallback := fallback_job(job, error):
                outcomes = await self.frontier.admit([fallback], may_defer=False)
                await self.emit([] if job.source else outcomes)
            top_level = not (job.source or job.trail or job.page_links)
            if self.frontier.settings.follow and job.listing and top_level:
                job = await self.expansion.follow(job)
            if job.source:
                await note_failure(self.frontier.state, job.source, job.request.url, error)
        return []

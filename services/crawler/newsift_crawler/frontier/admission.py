"""Admitting jobs to the frontier, by their seen marks and the room that there is."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from newsift_crawler.credentials import secrets_ttl
from newsift_crawler.frontier.batching import chunks
from newsift_crawler.frontier.jobs import Job
from newsift_crawler.frontier.overflow import Overflow, backfill_limit
from newsift_crawler.frontier.queues import ALL_JOBS, job_key, known_listing_key, placement, scored
from newsift_crawler.frontier.sightings import Sighting, refetched
from newsift_crawler.requests import STALE
from newsift_shared.bus import Bus, Record
from newsift_shared.messages import Topic, Update
from newsift_shared.runner.marks import Mark, change_marks, mark_key, put_mark, read_mark
from newsift_shared.runner.old_ids import substitute_ids
from newsift_shared.runner.stage import SEEN, Absorb, Outcome
from newsift_shared.settings import Settings
from newsift_shared.state import State, Transaction

QUEUED, DEFERRED = Absorb("queued"), Absorb("deferred")


@dataclass(frozen=True)
class Frontier:
    bus: Bus
    state: State
    settings: Settings

    @property
    def overflow(self) -> Overflow:
        return Overflow(self.bus, self.state)

    async def room(self) -> float:
        """Count the backfill that may still come in."""
        limit = await backfill_limit(self.state, self.settings.max_backfill)
        return limit - await self.state.size(ALL_JOBS) if self.state.in_memory else limit

    async def admit(self, jobs: Sequence[Job], may_defer: bool = True) -> list[Outcome]:
        """Queue the jobs that are new or may have changed, and renew the marks of the others."""
        deferred = await self._defer(jobs) if may_defer else set()
        kept = [job for index, job in enumerate(jobs) if index not in deferred]
        outcomes: list[Outcome] = []
        now = time.time()
        for chunk in chunks(await self._recognise(kept)):
            chunk = [scored(job, now, len(outcomes) + rank) for rank, job in enumerate(chunk)]
            admitted, sighted = await self.state.update(partial(self._admit_chunk, chunk))
            await self._tell_of_listers(sighted)
            outcomes += admitted
        rest = iter(outcomes)
        return [DEFERRED if index in deferred else next(rest) for index in range(len(jobs))]

    async def refuse_stale(self, jobs: Sequence[Job]) -> list[Outcome]:
        """Reject old links: those of listings once each, and a user's each time."""
        values = await self.state.get([mark_key(job.id) for job in jobs])
        marks = dict(zip((job.id for job in jobs), map(read_mark, values), strict=True))
        outcomes: list[Outcome] = []
        for job in jobs:
            mark, request = marks[job.id], job.request
            asked_for = mark and mark.open and (request.replay or not request.discovered)
            outcomes.append(job.refusal(STALE) if asked_for or not mark else SEEN)
            marks[job.id] = Mark("seen")
        ttl = secrets_ttl(self.settings)
        if secrets := [write for job in jobs for write in job.sealed(ttl)[1]]:
            await self.state.apply(secrets)
        return outcomes

    async def _defer(self, jobs: Sequence[Job]) -> set[int]:
        """Send the backfill that has no room to its topic, and give its indexes."""
        # A listing within a listing cannot be told by a request alone, and there are few.
        bulk = [index for index, job in enumerate(jobs) if job.request.backfill and not job.trail]
        if not bulk or (room := await self.room()) >= len(bulk):
            return set()
        deferred = bulk[max(0, int(room)) :]
        records, secrets = [], []
        for job in (jobs[index] for index in deferred):
            request, writes = job.sealed()
            records.append(Record(Topic.BACKFILL, job.id, request.encode()))
            secrets += writes
        if secrets:
            await self.state.apply(secrets)
        await self.overflow.add(records)
        return set(deferred)

    async def _recognise(self, jobs: Sequence[Job]) -> list[Job]:
        """Flag the URLs that were once listings, so that no mark bars them, and mend spent ids."""
        given = [job for job in jobs if not job.listing and not job.request.discovered]
        values = await self.state.get([known_listing_key(job.id) for job in given])
        known = {job.id for job, value in zip(given, values, strict=True) if value}
        substitutes = await substitute_ids(self.state, [job.id for job in jobs])

        def recognised(job: Job) -> Job:
            if job.id in known:
                return job.replace(listing=True)
            return job.replace(substitute_id=substitutes[job.id]) if job.id in substitutes else job

        return [*map(recognised, jobs)]

    async def _admit_chunk(
        self, jobs: Sequence[Job], transaction: Transaction
    ) -> tuple[list[Outcome], list[tuple[Job, Mark]]]:
        """Give the outcomes, and the jobs that name a known link for a further lister."""
        keys = [key for job in jobs for key in (job_key(job.id), mark_key(job.id))]
        before = dict(zip(keys, await transaction.get(keys), strict=True))
        queued: dict[str, Job] = {}
        marks: dict[str, Mark] = {}
        outcomes: list[Outcome] = []
        sighted: list[tuple[Job, Mark]] = []
        for job in jobs:
            value, sighting = before[job_key(job.id)], Sighting.of(job.request)
            mark = marks.get(job.id) or read_mark(before[mark_key(job.id)])
            transaction.writes += job.sealed(secrets_ttl(self.settings))[1]
            waiting = queued.get(job.id) or (Job.decode(value) if value else None)
            barred = mark and self._bars(mark, job)
            outcome = SEEN
            if mark and (waiting or barred or mark.taken) and sighting.is_new_lister(mark):
                sighted.append((job, mark))
            if waiting:
                if job.id not in queued and _asks_again(job, mark):
                    # The job may have sent its outcome already, and be about to go.
                    queued[job.id], outcome = job, QUEUED if mark and mark.open else SEEN
                elif (
                    mark and not waiting.refetch and sighting.calls_for_refetch(mark, self.settings)
                ):
                    # A crash has left it behind after its page was sent, and it would be dropped.
                    queued[job.id] = waiting.replace(refetch=True)
                elif job.score < 0 < waiting.score:
                    queued[job.id] = waiting.replace(score=job.score)
            elif mark and barred:
                if sighting.calls_for_refetch(mark, self.settings):
                    queued[job.id], outcome = job.replace(refetch=True), QUEUED
                    mark = refetched(mark if sighting.listing is None else sighting.noted(mark))
                marks[job.id] = mark
            else:
                queued[job.id], outcome = job, QUEUED
                if not job.listing and not (mark and mark.taken):
                    # Those who listed it before a failed try have not been told of.
                    waits = (mark or Mark("queued"))._replace(status="queued", listers=None)
                    marks[job.id] = sighting.noted(waits)
            outcomes.append(outcome)
        transaction.writes += [put_mark(*each, self.settings) for each in marks.items()]
        transaction.writes += await placement(self.state, list(queued.values()))
        return outcomes, sighted

    async def _tell_of_listers(self, sighted: Sequence[tuple[Job, Mark]]) -> None:
        """Tell the enricher first and note it then. After a crash, it knows what it was told."""
        records, changes = [], []
        for job, mark in sighted:
            sighting = Sighting.of(job.request)
            if sighting.is_new_origin(mark):
                update = Update(kind="listed", id=job.id, origin=job.request.origin)
                records.append(Record(Topic.RELEVANT, job.id, update.encode()))
            changes.append((job.id, partial(_note, sighting)))
        if records:
            await self.bus.publish(records)
        await change_marks(self.state, self.settings, changes)

    def _bars(self, mark: Mark, job: Job) -> bool:
        # The job itself is what shows that a URL is queued.
        if mark.status == "queued" or job.listing or job.request.replay:
            return False
        return not (mark.open_to_listings(self.settings) if job.request.discovered else mark.open)


def _asks_again(job: Job, mark: Mark | None) -> bool:
    return job.request.replay or bool(mark and mark.open and not job.request.discovered)


def _note(sighting: Sighting, mark: Mark | None) -> Mark | None:
    return sighting.noted(mark) if mark and sighting.is_new_lister(mark) else None

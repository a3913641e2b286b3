"""The frontier's stored form: a priority queue of jobs for each host, and queues of hosts.

A job is in its host's queue or in `retries`. A host with queued jobs is in a lane, LIVE or
BACKFILL, scored by a time that is never later than its turn. The Schedule corrects that score.
"""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from pydantic import ConfigDict, Field

from newsift_crawler.frontier.batching import CHUNK, Change, apply_each, chunks
from newsift_crawler.frontier.jobs import Job
from newsift_crawler.http.client import host_of
from newsift_crawler.requests import STALE
from newsift_shared.messages import UrlRequest, Value
from newsift_shared.runner.marks import Mark, mark_key, put_mark, read_mark
from newsift_shared.runner.stage import SEEN, Absorb, Outcome
from newsift_shared.settings import Settings
from newsift_shared.state import Delete, Dequeue, Enqueue, Put, State, Transaction, Write

QUEUED = Absorb("queued")
ALL_JOBS = "frontier"
RETRIES = "retries"
LIVE, BACKFILL = "hosts:live", "hosts:backfill"
QUEUE_VERSION_SECONDS = 3600
# Keeps the jobs of one batch in their order.
STEP = 1e-6


class Host(Value):
    """A host's stored politeness and failure state."""

    model_config = ConfigDict(serialize_by_alias=True)

    version: Literal[1] = 1
    ready_at: float = 0
    holder: str | None = None
    """The replica that holds its lease."""
    crawl_delay: float = 0
    failures: int = 0
    """In a row, of any kind."""
    connect_failures: int = Field(0, alias="strikes")
    """Failures to connect in a row, while other hosts worked."""
    failing_since: float | None = None

    @classmethod
    def decode(cls, value: bytes | None) -> "Host":
        return cls.model_validate_json(value or b"{}")


def host_key(host: str) -> str:
    return f"host:{host}"


def queue_version_key(host: str) -> str:
    """Give the key that changes when a job is queued, so a host is not retired as one arrives."""
    return f"bell:{host}"


def queue_of(host: str) -> str:
    return f"jobs:{host}"


def job_key(job_id: str) -> str:
    return f"job:{job_id}"


def known_listing_key(listing_id: str) -> str:
    return f"is-listing:{listing_id}"


def lane_of(job: Job) -> str:
    return BACKFILL if job.score > 0 else LIVE


def scored(job: Job, now: float, rank: int = 0) -> Job:
    """Give a job its priority: the newest live work first, then backfill in the order given."""
    return job.replace(score=(now if job.request.backfill else -now) + rank * STEP)


def removal(job: Job) -> list[Write]:
    queues = (queue_of(host_of(job.url)), ALL_JOBS)
    return [Delete(job_key(job.id)), *(Dequeue(queue, job.id) for queue in queues)]


def postponement(job: Job, until: float) -> list[Write]:
    return [
        Put(job_key(job.id), job.encode()),
        Dequeue(queue_of(host_of(job.url)), job.id),
        Enqueue(RETRIES, job.id, until),
    ]


async def frontier_size(state: State) -> int:
    return await state.size(ALL_JOBS)


async def placement(state: State, jobs: Sequence[Job]) -> list[Write]:
    """Give the writes that queue these jobs and put their hosts in a lane."""
    placed = [(job, host_of(job.url)) for job in jobs]
    names = list({name: None for _, name in placed})
    hosts = dict(zip(names, await state.get([host_key(name) for name in names]), strict=True))
    writes: list[Write] = [
        Put(queue_version_key(name), os.urandom(6), QUEUE_VERSION_SECONDS) for name in names
    ]
    for lane, name in {(lane_of(job), name) for job, name in placed}:
        writes.append(Enqueue(lane, name, Host.decode(hosts[name]).ready_at))
    for job, name in placed:
        writes.append(Put(job_key(job.id), job.encode()))
        writes += [Enqueue(queue_of(name), job.id, job.score), Enqueue(ALL_JOBS, job.id, 0)]
    return writes


@dataclass(frozen=True)
class Frontier:
    """Admits jobs to the queues, honouring seen marks."""

    state: State
    settings: Settings

    async def admit(self, jobs: Sequence[Job]) -> list[Outcome]:
        """Queue the jobs that are neither queued nor seen, and renew the marks of the others."""
        outcomes: list[Outcome] = []
        now = time.time()
        for chunk in chunks(await self._recognise_listings(jobs)):
            chunk = [scored(job, now, len(outcomes) + rank) for rank, job in enumerate(chunk)]
            outcomes += await self.state.update(partial(self._admit_chunk, chunk))
        return outcomes

    async def refuse_stale(self, requests: Sequence[UrlRequest]) -> list[Outcome]:
        """Reject old links, once each. They may still be given directly, with no age limit."""
        jobs = [Job(v=1, request=request) for request in requests]
        values = await self.state.get([mark_key(job.id) for job in jobs])
        marked = {job.id for job, value in zip(jobs, values, strict=True) if value}
        outcomes: list[Outcome] = []
        for job in jobs:
            outcomes.append(SEEN if job.id in marked else job.refusal(STALE))
            marked.add(job.id)
        return outcomes

    async def requeue_retries(self) -> bool:
        """Put the jobs whose wait is over back in their hosts' queues. Say if there were any."""
        due = [entry.member for entry in await self.state.peek(RETRIES, CHUNK, high=time.time())]
        changes = []
        for job_id, value in zip(due, await self.state.get([*map(job_key, due)]), strict=True):
            writes = await placement(self.state, [Job.model_validate_json(value)] if value else [])
            changes.append(Change([Dequeue(RETRIES, job_id), *writes], {job_key(job_id): value}))
        return any(await apply_each(self.state, changes))

    async def _recognise_listings(self, jobs: Sequence[Job]) -> list[Job]:
        """Flag jobs for URLs that were once listings, so that no seen mark bars them."""
        given = [job for job in jobs if not job.listing and not job.request.discovered]
        values = await self.state.get([known_listing_key(job.id) for job in given])
        known = {job.id for job, value in zip(given, values, strict=True) if value}
        return [job.replace(listing=True) if job.id in known else job for job in jobs]

    async def _admit_chunk(self, jobs: Sequence[Job], transaction: Transaction) -> list[Outcome]:
        keys = [key for job in jobs for key in (job_key(job.id), mark_key(job.id))]
        before = dict(zip(keys, await transaction.get(keys), strict=True))
        queued: dict[str, Job] = {}
        writes = transaction.writes
        outcomes: list[Outcome] = []
        for job in jobs:
            value, mark = before[job_key(job.id)], read_mark(before[mark_key(job.id)])
            if waiting := queued.get(job.id) or (value and Job.model_validate_json(value)):
                if job.score < 0 < waiting.score:
                    queued[job.id] = waiting.replace(score=job.score)
                outcomes.append(SEEN)
            elif mark and _bars(mark, job):
                writes.append(put_mark(job.id, mark, self.settings))
                outcomes.append(SEEN)
            else:
                queued[job.id] = job
                if not job.listing:
                    tries = mark.tries if mark else 0
                    writes.append(put_mark(job.id, Mark("queued", tries), self.settings))
                outcomes.append(QUEUED)
        writes += await placement(self.state, list(queued.values()))
        return outcomes


def _bars(mark: Mark, job: Job) -> bool:
    # The job itself is what shows that a URL is queued.
    return (
        mark.bars_fetching and mark.status != "queued" and not (job.listing or job.request.replay)
    )

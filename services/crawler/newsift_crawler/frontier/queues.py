"""The frontier's stored form: a priority queue of jobs for each host, and queues of hosts.

A job is in its host's queue or in `retries`. A host with queued jobs is in a lane, LIVE or
BACKFILL, scored by a time that is never later than its turn. The Schedule corrects that score.
"""

import os
import time
from collections.abc import Sequence
from typing import Literal

from pydantic import ConfigDict, Field

from newsift_crawler.frontier.batching import CHUNK, Change, apply_each
from newsift_crawler.frontier.jobs import Job
from newsift_crawler.frontier.overflow import overflow_size
from newsift_shared.messages import Value
from newsift_shared.runner.marks import mark_key
from newsift_shared.state import Delete, Dequeue, Enqueue, Put, State, Write
from newsift_shared.urls import host_of

ALL_JOBS = "frontier"
RETRIES = "retries"
LIVE, BACKFILL = "hosts:live", "hosts:backfill"
QUEUE_VERSION_SECONDS = 3600
# Keeps the jobs of one batch in their order.
STEP = 1e-6
# A stored time that is further ahead than this shows that the clock has been set back.
CLOCK_SKEW_SECONDS = 5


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
    written_at: float = 0

    @property
    def from_the_future(self) -> bool:
        return self.written_at > time.time() + CLOCK_SKEW_SECONDS

    @property
    def turn(self) -> float:
        """Give `ready_at` by the present clock: after a step back, its pause starts again."""
        return self.ready_at - (self.written_at - time.time() if self.from_the_future else 0)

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
    """Count the URLs that wait to be fetched, with those on the `backfill` topic."""
    return await overflow_size(state) + await state.size(ALL_JOBS)


async def placement(state: State, jobs: Sequence[Job]) -> list[Write]:
    """Give the writes that queue these jobs and put their hosts in a lane."""
    placed = [(job, host_of(job.url)) for job in jobs]
    names = list({name: None for _, name in placed})
    hosts = dict(zip(names, await state.get([host_key(name) for name in names]), strict=True))
    writes: list[Write] = [
        Put(queue_version_key(name), os.urandom(6), QUEUE_VERSION_SECONDS) for name in names
    ]
    for lane, name in {(lane_of(job), name) for job, name in placed}:
        writes.append(Enqueue(lane, name, Host.decode(hosts[name]).turn))
    for job, name in placed:
        writes.append(Put(job_key(job.id), job.encode()))
        writes += [Enqueue(queue_of(name), job.id, job.score), Enqueue(ALL_JOBS, job.id, 0)]
    return writes


async def replacement(state: State, job_id: str, job: Job) -> list[Write]:
    """Give the writes that queue a stored job anew. Release 0.1.0 may have given it another id."""
    old = [Delete(job_key(job_id)), Delete(mark_key(job_id)), Dequeue(ALL_JOBS, job_id)]
    return [*(old if job_id != job.id else ()), *await placement(state, [job])]


async def requeue_retries(state: State) -> bool:
    """Put the jobs whose wait is over back in their hosts' queues. Say if there were any."""
    due = [entry.member for entry in await state.peek(RETRIES, CHUNK, high=time.time())]
    changes = []
    for job_id, value in zip(due, await state.get([*map(job_key, due)]), strict=True):
        writes = await replacement(state, job_id, Job.decode(value)) if value else []
        changes.append(Change([Dequeue(RETRIES, job_id), *writes], {job_key(job_id): value}))
    return any(await apply_each(state, changes))

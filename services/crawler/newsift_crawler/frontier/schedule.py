"""Politeness across replicas: a replica leases a host for one request at a time."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from math import inf

from newsift_crawler.frontier.batching import Change, apply_each
from newsift_crawler.frontier.jobs import Job
from newsift_crawler.frontier.queues import (
    BACKFILL,
    LIVE,
    Host,
    host_key,
    job_key,
    lane_of,
    queue_of,
    queue_version_key,
    replacement,
)
from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_shared.dates import DAY
from newsift_shared.runner.marks import Mark, mark_key, read_mark
from newsift_shared.settings import Settings
from newsift_shared.state import (
    Delete,
    Dequeue,
    Enqueue,
    Entry,
    Expected,
    Put,
    State,
    Transaction,
    Write,
)
from newsift_shared.urls import host_of

# A lease lasts while its holder's heartbeat does, however long the request takes.
HEARTBEAT_SECONDS = 1
LOCAL_SILENCE_SECONDS = 3
CLUSTER_SILENCE_SECONDS = 15
RECHECK_SECONDS = 1
PARKED_RECHECK_SECONDS = 5
LOOK_AHEAD_SECONDS = 0.25
MAX_BORROW_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Lease:
    """The right to make one request to a host, for this job."""

    name: str
    host: Host
    job: Job
    mark: Mark | None
    last: bool
    """No other job was in the host's queue."""
    expect: Expected
    """The host as it was leased."""
    stored_job: bytes


@dataclass
class Schedule:
    """One replica's view of the lanes: it takes, holds and releases leases."""

    state: State
    settings: Settings
    replica: str = field(default_factory=lambda: os.urandom(8).hex())
    held: set[str] = field(default_factory=set)
    heartbeat_at: float = -inf

    def with_delay(self, host: Host, asked_for: float = 0) -> Host:
        """Give the host with its politeness delay, or a longer pause, counted from now."""
        delay = max(self.settings.host_delay, host.crawl_delay, asked_for)
        now = time.time()
        return host.replace(ready_at=max(host.turn, now + delay), written_at=now)

    async def take(
        self, lane: str, limit: int, now: float, parked: Collection[str]
    ) -> tuple[list[Lease], float]:
        """Lease up to `limit` hosts that are ready, and give the time to look again."""
        entries = await self.state.peek(lane, limit + 1, high=now + LOOK_AHEAD_SECONDS)
        due = [entry.member for entry in entries[:limit] if entry.score <= now]
        if not due:
            return [], entries[0].score if entries else inf
        keys = [key for name in due for key in (host_key(name), queue_version_key(name))]
        before = dict(zip(keys, await self.state.get(keys), strict=True))
        hosts = {name: Host.decode(before[host_key(name)]) for name in due}
        busy = await self._busy(hosts)
        changes: dict[str, Change] = {}
        ready: dict[str, list[Entry]] = {}

        def change(name: str, writes: Sequence[Write], dequeues: bool = False) -> None:
            guards = [host_key(name), queue_version_key(name)] if dequeues else [host_key(name)]
            changes[name] = Change(writes, {key: before[key] for key in guards})

        for name, host in hosts.items():
            if name in busy or name in parked:
                wait = RECHECK_SECONDS if name in busy else PARKED_RECHECK_SECONDS
                change(name, [Enqueue(lane, name, now + wait)])
            elif host.holder or host.from_the_future:
                # Its holder has died, perhaps just after a request, or the clock was set back.
                change(name, [_put(name, self.with_delay(host).replace(holder=None))])
            elif writes := _reschedule(name, host, heads := await self._heads(name), lane, now):
                change(name, writes, dequeues=True)
            else:
                ready[name] = heads
                # Unless a lease replaces this, the queue entry is stale: its job is gone.
                change(name, [Dequeue(queue_of(name), heads[0].member)], dequeues=True)
        leases, misplaced = await self._leases(ready, hosts)
        for name, writes in misplaced.items():
            change(name, [*changes[name].writes, *writes], dequeues=True)
        for lease in leases:
            recheck = Enqueue(lane, lease.name, now + RECHECK_SECONDS)
            change(lease.name, [_put(lease.name, lease.host), recheck])
        if leases:
            await self.heartbeat()
        won = dict(zip(changes, await apply_each(self.state, [*changes.values()]), strict=True))
        leases = [lease for lease in leases if won[lease.name]]
        self.held.update(lease.name for lease in leases)
        if len(leases) < len(due):
            return leases, now
        return leases, entries[len(due)].score if len(entries) > len(due) else inf

    def release(self, lease: Lease, host: Host, writes: Sequence[Write]) -> Change:
        """Give the change that ends a lease.

        It is not applied if the lease was lost, or if it removes a job that has changed meanwhile.
        """
        # A host that has run out of jobs is looked at straight away, to be retired.
        emptied = lease.last and Dequeue(queue_of(lease.name), lease.job.id) in writes
        now = time.time()
        host = host.replace(holder=None, ready_at=max(host.turn, now), written_at=now)
        turn = Enqueue(lane_of(lease.job), lease.name, now if emptied else host.ready_at)
        key = job_key(lease.job.id)
        unchanged = {key: lease.stored_job} if Delete(key) in writes else {}
        return Change([*writes, _put(lease.name, host), turn], {**lease.expect, **unchanged})

    @asynccontextmanager
    async def borrow(self, name: str) -> AsyncIterator[None]:
        """Lease another host for one request, as when robots.txt redirects to it."""
        deadline = time.time() + MAX_BORROW_WAIT_SECONDS

        async def take_if_free(transaction: Transaction) -> tuple[Host, Put] | None:
            host = Host.decode(*await transaction.get([host_key(name)]))
            host = host.replace(ready_at=host.turn, written_at=time.time())
            if max(time.time(), host.ready_at) > deadline:
                detail = f"It redirects to {name}, which is busy."
                raise FetchError("host_busy", detail, ErrorKind.TRANSIENT)
            if host.holder == self.replica or await self._busy({name: host}):
                return None
            await self.heartbeat()
            transaction.writes.append(taken := _put(name, host.replace(holder=self.replica)))
            return host, taken

        while (borrowed := await self.state.update(take_if_free)) is None:
            await asyncio.sleep(0.05)
        host, taken = borrowed
        self.held.add(name)
        try:
            await asyncio.sleep(host.ready_at - time.time())
            yield
        except FetchError as error:
            host = host.replace(ready_at=time.time() + error.retry_after)
            await self._give_back(name, host, taken)
            raise
        else:
            await self._give_back(name, host, taken)
        finally:
            self.held.discard(name)

    async def heartbeat(self) -> None:
        if abs(time.time() - self.heartbeat_at) >= HEARTBEAT_SECONDS:
            self.heartbeat_at = time.time()
            silence = CLUSTER_SILENCE_SECONDS if self.state.networked else LOCAL_SILENCE_SECONDS
            await self.state.apply([Put(f"crawler:{self.replica}", b"1", silence)])

    async def release_all(self) -> None:
        if self.held:
            await self.state.apply([Delete(f"crawler:{self.replica}")])

    async def _give_back(self, name: str, host: Host, taken: Put) -> None:
        returned = _put(name, self.with_delay(host).replace(holder=None))
        await self.state.apply([returned], {taken.key: taken.value})

    async def _busy(self, hosts: dict[str, Host]) -> set[str]:
        others = list({host.holder for host in hosts.values()} - {None, self.replica})
        heartbeats = await self.state.get([f"crawler:{other}" for other in others])
        alive = {other for other, heartbeat in zip(others, heartbeats, strict=True) if heartbeat}

        def is_held(host: Host) -> bool:
            # A data folder's heartbeats expire by the clock, so a step back would revive them.
            return host.holder in alive and (self.state.networked or not host.from_the_future)

        return {name for name, host in hosts.items() if name in self.held or is_held(host)}

    async def _heads(self, name: str) -> list[Entry]:
        return await self.state.peek(queue_of(name), 2)

    async def _leases(
        self, ready: dict[str, list[Entry]], hosts: dict[str, Host]
    ) -> tuple[list[Lease], dict[str, list[Write]]]:
        """Give the leases, and for each job that 0.1.0 filed otherwise, the writes that move it."""
        ids = [heads[0].member for heads in ready.values()]
        values = await self.state.get([*map(job_key, ids), *map(mark_key, ids)])
        leases, misplaced = [], {}
        for name, job_id, value, mark in zip(ready, ids, values, values[len(ids) :], strict=False):
            if value is None:
                continue
            job = Job.decode(value)
            if (job.id, host_of(job.url)) != (job_id, name):
                misplaced[name] = await replacement(self.state, job_id, job)
                continue
            host = hosts[name].replace(holder=self.replica, written_at=time.time())
            last, expect = len(ready[name]) == 1, {host_key(name): _put(name, host).value}
            leases.append(Lease(name, host, job, read_mark(mark), last, expect, value))
        return leases, misplaced


def _reschedule(name: str, host: Host, heads: list[Entry], lane: str, now: float) -> list[Write]:
    """Give the writes that move a host with no job due in this lane, or none if it has one."""
    if not heads:
        return [Dequeue(LIVE, name), Dequeue(BACKFILL, name)]
    if heads[0].score > 0 and lane == LIVE:
        return [Dequeue(LIVE, name), Enqueue(BACKFILL, name, host.ready_at)]
    return [Enqueue(lane, name, host.ready_at)] if host.ready_at > now else []


def _put(name: str, host: Host) -> Put:
    remembered = 7 * DAY if host.failures or host.holder else DAY
    lifetime = max(0, host.ready_at - time.time()) + remembered
    return Put(host_key(name), host.model_dump_json().encode(), lifetime)

"""Backfill that Redis has no room for waits on a topic, so that live URLs always get in."""

import os
from collections.abc import Awaitable, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from math import inf
from typing import Literal

from pydantic import Field

from newsift_shared.bus import Bus, Delivery, Record
from newsift_shared.messages import Topic, Value
from newsift_shared.runner.stage import OFFSET_KEYS
from newsift_shared.state import Delete, Put, State, Transaction

PROGRESS_KEY, READER_KEY = OFFSET_KEYS[Topic.BACKFILL], "overflow:reader"
READER_SECONDS = 30
BATCH = 500
# The frontier's size up to which backfill gets in, by the share of Redis's memory that is in use.
# What it leaves behind, marks and claims, takes room too, so in the end it must stop altogether.
TIGHT, TIGHT_JOBS = 0.5, 1_000
FULL = 0.8


class OverflowProgress(Value):
    version: Literal[1] = 1
    offsets: dict[int, int] = Field({})
    waiting: int = 0
    """An estimate, but never 0 while a message waits."""
    sent: int = 0

    @classmethod
    def decode(cls, value: bytes | None) -> "OverflowProgress":
        return cls.model_validate_json(value or b"{}")


async def overflow_size(state: State) -> int:
    return OverflowProgress.decode(*await state.get([PROGRESS_KEY])).waiting


async def backfill_limit(state: State, most: int) -> float:
    """Give the size of the frontier at which backfill must wait outside it."""
    if not state.in_memory:
        return inf
    used = await state.fullness()
    return most if used < TIGHT else min(most, TIGHT_JOBS) if used < FULL else 0


@dataclass(frozen=True)
class Overflow:
    """The `backfill` topic. It is read by offset, as no consumer group survives weeks of rest."""

    bus: Bus
    state: State

    async def add(self, records: Sequence[Record]) -> None:
        await self.bus.publish(records)
        count = len(records)
        await self._change(lambda p: p.replace(waiting=p.waiting + count, sent=p.sent + count))

    async def drain(
        self, room: Callable[[], Awaitable[float]], take: Callable[[list[bytes]], Awaitable[None]]
    ) -> None:
        """Hand over waiting messages while there is room. A crash can repeat a batch."""
        lock = Put(READER_KEY, os.urandom(8), READER_SECONDS)
        if not await self.state.apply([lock], {READER_KEY: None}):
            return
        await self._read(lock, room, take)
        await self.state.apply([Delete(READER_KEY)], {READER_KEY: lock.value})

    async def _read(
        self,
        lock: Put,
        room: Callable[[], Awaitable[float]],
        take: Callable[[list[bytes]], Awaitable[None]],
    ) -> None:
        start = OverflowProgress.decode(*await self.state.get([PROGRESS_KEY]))
        batch: list[Delivery] = []
        free = await room()
        async with aclosing(self.bus.read(Topic.BACKFILL, start.offsets)) as deliveries:
            async for delivery in deliveries:
                batch.append(delivery)
                if len(batch) >= min(free, BATCH):
                    await self._hand_over(batch, take)
                    batch, free = [], await room()
                    if free < 1 or not await self.state.apply([lock], {READER_KEY: lock.value}):
                        return
        await self._hand_over(batch, take)
        # Only what was sent during this reading can be left.
        await self._change(lambda p: p.replace(waiting=p.sent - start.sent))

    async def _hand_over(
        self, batch: Sequence[Delivery], take: Callable[[list[bytes]], Awaitable[None]]
    ) -> None:
        await take([delivery.value for delivery in batch])
        offsets = {delivery.partition: delivery.offset + 1 for delivery in batch}
        await self._change(
            lambda p: p.replace(offsets=p.offsets | offsets, waiting=max(1, p.waiting - len(batch)))
        )

    async def _change(self, change: Callable[[OverflowProgress], OverflowProgress]) -> None:
        async def attempt(transaction: Transaction) -> None:
            progress = change(OverflowProgress.decode(*await transaction.get([PROGRESS_KEY])))
            transaction.writes.append(Put(PROGRESS_KEY, progress.model_dump_json().encode()))

        await self.state.update(attempt)

"""Tailing the topics into the index and the funnel. The page goes on while a server is down."""

import asyncio
import logging
import sqlite3
from collections import Counter
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field

from newsift.review.index import Index
from newsift_shared.backend import Backend, open_backend
from newsift_shared.bus import Bus, Delivery, Offsets
from newsift_shared.dates import DAY
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Topic
from newsift_shared.ops.concurrency import first_of
from newsift_shared.runner.tally import Result, read_tally
from newsift_shared.settings import Settings

TOPICS = (Topic.FEED, Topic.REJECTED)
BATCH = 500
TALLY_SECONDS = 1
PRUNE_SECONDS = 600
RETRY_SECONDS = 5

log = logging.getLogger(__name__)


@dataclass
class Follower:
    settings: Settings
    index: Index
    tally: Counter[Result] = field(default_factory=Counter)
    catching_up: bool = True
    problem: str | None = None

    async def run(self) -> None:
        while True:
            try:
                async with open_backend(self.settings) as backend:
                    self.problem = None
                    await first_of(self._follow(backend.bus), self._count(backend), self._prune())
            except (NewsiftError, sqlite3.OperationalError) as error:
                problem = f"{str(error).rstrip('.')}."
                if self.problem is None:
                    log.warning("%s The page shows what it has read, and keeps trying.", problem)
                self.problem = problem
                await asyncio.sleep(RETRY_SECONDS)

    async def _follow(self, bus: Bus) -> None:
        if not all([await self._is_continued(bus, topic) for topic in TOPICS]):
            await asyncio.to_thread(self.index.clear)
        for topic in TOPICS:
            await self._store(topic, bus.read(topic, self._next(topic)))
        self.catching_up = False
        await first_of(
            *(self._store(each, bus.read(each, self._next(each), follow=True)) for each in TOPICS)
        )

    def _next(self, topic: Topic) -> Offsets:
        return {part: offset + 1 for part, (offset, _) in self.index.places(topic).items()}

    async def _is_continued(self, bus: Bus, topic: Topic) -> bool:
        """Look for the last message read. Without it, this is another topic, or all has expired."""
        places = self.index.places(topic)
        if not places:
            return True
        start = {partition: offset for partition, (offset, _) in places.items()}
        async with aclosing(bus.read(topic, start)) as deliveries:
            async for delivery in deliveries:
                if delivery.partition in places:
                    return delivery.position == places[delivery.partition][1]
        return False

    async def _store(self, topic: Topic, deliveries: AsyncGenerator[Delivery, None]) -> None:
        """Write whatever has come since the last write: one message when idle, many in a rush."""
        waiting = asyncio.Queue[Delivery](BATCH)

        async def read() -> None:
            async with aclosing(deliveries):
                async for delivery in deliveries:
                    await waiting.put(delivery)
            await waiting.join()

        async def write() -> None:
            while True:
                batch = [await waiting.get()]
                batch += [waiting.get_nowait() for _ in range(waiting.qsize())]
                if unreadable := await asyncio.to_thread(self.index.add, topic, batch):
                    log.warning("Passed over %d unreadable messages on %s.", unreadable, topic)
                for _ in batch:
                    waiting.task_done()

        await first_of(read(), write())

    async def _count(self, backend: Backend) -> None:
        while True:
            self.tally = await read_tally(backend.state)
            await asyncio.sleep(TALLY_SECONDS)

    async def _prune(self) -> None:
        while True:
            if not await asyncio.to_thread(self.index.prune, self.settings.retention * DAY):
                await asyncio.sleep(PRUNE_SECONDS)

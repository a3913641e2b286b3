"""Tailing the topics into the index. The page goes on while a server or the data folder is away."""

import asyncio
import logging
import sqlite3
from collections import Counter
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator
from contextlib import AbstractAsyncContextManager, aclosing
from dataclasses import dataclass, field
from typing import Any

from newsift.pipeline.replay import dead_letter_offsets
from newsift.review.forwarding import enrich_forwarded
from newsift.review.index import Index
from newsift_crawler.sources.registry import SourceState, count_sources
from newsift_shared.backend import Backend, open_backend, open_existing_backend
from newsift_shared.bus import Bus, Delivery, Offsets
from newsift_shared.database import DATABASE_NAME
from newsift_shared.dates import DAY
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Topic
from newsift_shared.ops.concurrency import first_of
from newsift_shared.runner.tally import Result, read_tally
from newsift_shared.settings import Settings

TOPICS = (Topic.FEED, Topic.REJECTED, Topic.UPDATES, Topic.DEAD_LETTER)
TROUBLED: tuple[SourceState, ...] = ("failing", "blocked", "empty")
BATCH = 500
LOOK_SECONDS = 1
SOURCES_SECONDS = 15
PRUNE_SECONDS = 600
RETRY_SECONDS = 2
RELOAD_SECONDS = 30

log = logging.getLogger(__name__)


@dataclass
class Follower:
    settings: Settings
    index: Index
    tally: Counter[Result] = field(default_factory=Counter)
    sources: Counter[SourceState] = field(default_factory=Counter)
    catching_up: bool = True
    problem: str | None = None
    forwarding_problem: str | None = None

    @property
    def troubled_sources(self) -> int:
        return sum(self.sources[state] for state in TROUBLED)

    async def run(self) -> None:
        opener: Callable[[Settings], AbstractAsyncContextManager[Backend]] = open_backend
        while True:
            try:
                async with opener(self.settings) as backend:
                    # From now on a missing folder is waited for: another may be moved to its place.
                    opener = open_existing_backend
                    await asyncio.to_thread(Index.open, self.settings.data_dir)
                    self.problem = None
                    await first_of(*self._jobs(backend))
            except (NewsiftError, OSError, sqlite3.DatabaseError) as error:
                problem = f"{str(error).rstrip('.')}."
                if self.problem is None:
                    log.warning("%s The page shows what it has read, and keeps trying.", problem)
                self.problem = problem
                await asyncio.sleep(RETRY_SECONDS)

    def _jobs(self, backend: Backend) -> Iterator[Coroutine[Any, Any, None]]:
        """When one of these ends, all start anew."""
        yield from (self._follow(backend.bus), self._prune(), self._until_replaced())
        yield from (self._count(backend), self._count_sources(backend))
        if self.settings.kafka is None:
            yield self._enrich_forwarded(backend)

    async def _follow(self, bus: Bus) -> None:
        self.catching_up = True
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
            if replayed := await dead_letter_offsets(backend.state):
                await asyncio.to_thread(self.index.forget_failures, replayed)
            await asyncio.sleep(LOOK_SECONDS)

    async def _count_sources(self, backend: Backend) -> None:
        while True:
            self.sources = await count_sources(backend.state)
            await asyncio.sleep(SOURCES_SECONDS)

    async def _until_replaced(self) -> None:
        """An open database goes on answering after its file is gone, so watch the file itself."""
        files = [self.index.path]
        if self.settings.kafka is None:
            files.append(self.settings.data_dir / DATABASE_NAME)
        opened = [file.stat().st_ino for file in files]
        while opened == [file.exists() and file.stat().st_ino for file in files]:
            await asyncio.sleep(LOOK_SECONDS)

    async def _enrich_forwarded(self, backend: Backend) -> None:
        while True:
            try:
                await enrich_forwarded(backend, self.settings)
                self.forwarding_problem = None
            except NewsiftError as error:
                self.forwarding_problem = str(error)
                await asyncio.sleep(RELOAD_SECONDS)
            await asyncio.sleep(LOOK_SECONDS)

    async def _prune(self) -> None:
        while True:
            if not await asyncio.to_thread(self.index.prune, self.settings.retention * DAY):
                await asyncio.sleep(PRUNE_SECONDS)

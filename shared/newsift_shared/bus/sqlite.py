"""The bus in the data folder. Each topic is one partition with one reading stage."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from newsift_shared.bus import Delivery, Offsets, Record, check_sizes, size_limit
from newsift_shared.database import transaction
from newsift_shared.messages import Topic

READ_CHUNK = 64
# Other processes cannot wake this one, so it also polls.
LOOK_SECONDS = 0.25


@dataclass
class SqliteBus:
    db: sqlite3.Connection
    _news: asyncio.Event = field(default_factory=asyncio.Event)

    async def publish(self, records: Sequence[Record]) -> None:
        with transaction(self.db):
            self.insert(records)

    def size_limit(self, topic: Topic) -> int:
        return size_limit(topic)

    async def check(self) -> None:
        pass

    @asynccontextmanager
    async def subscribe(self, topic: Topic, stage: str) -> AsyncIterator["SqliteSubscription"]:
        yield SqliteSubscription(self, topic)

    async def read(
        self, topic: Topic, start: Offsets | None = None, follow: bool = False
    ) -> AsyncGenerator[Delivery, None]:
        offset = (start or {}).get(0, 0)
        end = None if follow else self.end()
        while True:
            deliveries = self.fetch(topic, offset, READ_CHUNK)
            for delivery in deliveries:
                if end is not None and delivery.offset >= end:
                    return
                yield delivery
                offset = delivery.offset + 1
            if not deliveries and not follow:
                return
            await (asyncio.sleep(0) if deliveries else self.wait(LOOK_SECONDS))

    async def lag(self, topic: Topic, stage: str) -> int:
        rows = self.db.execute("SELECT count(*) FROM messages WHERE topic = ?", (topic,))
        return int(rows.fetchone()[0])

    async def bookmarks(self, topic: Topic, reader: str) -> Offsets:
        rows = self.db.execute(
            "SELECT 0, position FROM bookmarks WHERE topic = ? AND reader = ?", (topic, reader)
        )
        return dict(rows)

    async def set_bookmark(self, topic: Topic, reader: str, last_read: Delivery) -> None:
        row = (topic, reader, last_read.offset + 1)
        self.db.execute("REPLACE INTO bookmarks VALUES (?, ?, ?)", row)

    def end(self) -> int:
        return int(self.db.execute("SELECT max(position) FROM messages").fetchone()[0] or 0) + 1

    def fetch(self, topic: Topic, offset: int, limit: int) -> list[Delivery]:
        rows = self.db.execute(
            "SELECT key, value, 0, position, sent_at FROM messages "
            "WHERE topic = ? AND position >= ? ORDER BY position LIMIT ?",
            (topic, offset, limit),
        )
        return [Delivery(*row) for row in rows]

    def insert(self, records: Sequence[Record]) -> None:
        check_sizes(records)
        self.db.executemany(
            "INSERT INTO messages (topic, key, value, sent_at) VALUES (?, ?, ?, ?)",
            [(*record, time.time()) for record in records],
        )
        self._news.set()
        self._news = asyncio.Event()

    async def wait(self, timeout: float) -> None:
        news = self._news
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await news.wait()

    def prune(self, topic: Topic, sent_before: float, offset_before: int) -> None:
        self.db.execute(
            "DELETE FROM messages WHERE topic = ? AND position < ? AND sent_at < ?",
            (topic, offset_before, sent_before),
        )


@dataclass(frozen=True)
class SqliteSubscription:
    """One stage's reader of a topic. A commit deletes its batch, so finished work takes no room."""

    bus: SqliteBus
    topic: Topic

    async def poll(self, limit: int, timeout: float) -> list[Delivery]:
        # Nothing here blocks, so give the other stages their turn.
        await asyncio.sleep(0)
        if batch := self.bus.fetch(self.topic, 0, limit):
            return batch
        await self.bus.wait(timeout)
        return self.bus.fetch(self.topic, 0, limit)

    async def commit(self, batch: Sequence[Delivery], outputs: Sequence[Record]) -> bool:
        db = self.bus.db
        with transaction(db):
            positions = [(delivery.offset,) for delivery in batch]
            deleted = db.executemany("DELETE FROM messages WHERE position = ?", positions)
            if deleted.rowcount != len(batch):
                db.rollback()
                return False
            self.bus.insert(outputs)
        return True

    def take_resumed(self) -> Offsets:
        return {}

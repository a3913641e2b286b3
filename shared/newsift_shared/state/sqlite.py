"""State in the data folder."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from math import inf

from newsift_shared.database import SCHEMA, transaction
from newsift_shared.state import Delete, Dequeue, Enqueue, Entry, Expected, Put, State, Write


@dataclass(frozen=True)
class SqliteState(State):
    in_memory = networked = False

    db: sqlite3.Connection

    async def get(self, keys: Sequence[str]) -> list[bytes | None]:
        return [self._value(key) for key in keys]

    async def peek(
        self, queue: str, limit: int, low: float = -inf, high: float = inf
    ) -> list[Entry]:
        rows = self.db.execute(
            "SELECT member, score FROM queues WHERE queue = ? AND score BETWEEN ? AND ? "
            "ORDER BY score, member LIMIT ?",
            (queue, low, high, limit),
        )
        return [Entry(*row) for row in rows]

    async def size(self, queue: str) -> int:
        rows = self.db.execute("SELECT count(*) FROM queues WHERE queue = ?", (queue,))
        return int(rows.fetchone()[0])

    async def apply(self, writes: Sequence[Write], expect: Expected | None = None) -> bool:
        with transaction(self.db):
            if any(self._value(key) != value for key, value in (expect or {}).items()):
                return False
            for write in writes:
                self._write(write)
        return True

    def prune(self) -> None:
        self.db.execute("DELETE FROM keys WHERE expires_at <= ?", (time.time(),))

    def _value(self, key: str) -> bytes | None:
        row = self.db.execute(
            "SELECT value FROM keys WHERE key = ? AND (expires_at IS NULL OR expires_at > ?)",
            (key, time.time()),
        ).fetchone()
        return row[0] if row else None

    def _write(self, write: Write) -> None:
        match write:
            case Put(key, value, ttl):
                expires_at = None if ttl is None else time.time() + ttl
                self.db.execute("REPLACE INTO keys VALUES (?, ?, ?)", (key, expires_at, value))
            case Delete():
                self.db.execute("DELETE FROM keys WHERE key = ?", write)
            case Enqueue():
                self.db.execute("REPLACE INTO queues VALUES (?, ?, ?)", write)
            case Dequeue():
                self.db.execute("DELETE FROM queues WHERE queue = ? AND member = ?", write)


@contextmanager
def temporary_state() -> Iterator[SqliteState]:
    """Give a private State that ends with the block. It spills to disk, so memory stays flat."""
    with closing(sqlite3.connect("", isolation_level=None)) as db:
        db.executescript(SCHEMA)
        yield SqliteState(db)

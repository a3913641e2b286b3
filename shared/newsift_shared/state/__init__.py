"""The State seam: expiring keys, ordered queues, and one atomic conditional write.

The frontier, marks, claims and stories are written once, on top of these four calls.
"""

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple, Protocol

STATE_VERSION = 1


class Put(NamedTuple):
    key: str
    value: bytes
    ttl: float | None = None
    """Seconds to live; None for ever."""


class Delete(NamedTuple):
    key: str


class Enqueue(NamedTuple):
    """Add a member, or move it if it is there."""

    queue: str
    member: str
    score: float


class Dequeue(NamedTuple):
    queue: str
    member: str


Write = Put | Delete | Enqueue | Dequeue
Expected = Mapping[str, bytes | None]


class Entry(NamedTuple):
    member: str
    score: float


class State(Protocol):
    """Calls wait out an outage of the server; they do not raise for one."""

    @property
    def bounded(self) -> bool:
        """Whether it lives in memory, so that everything finished has to expire."""

    async def get(self, keys: Sequence[str]) -> list[bytes | None]: ...

    async def peek(
        self, queue: str, limit: int, low: float = -inf, high: float = inf
    ) -> list[Entry]:
        """Give the first members scored from `low` to `high` inclusive, by score then name."""

    async def size(self, queue: str) -> int: ...

    async def apply(self, writes: Sequence[Write], expect: Expected | None = None) -> bool:
        """Make all writes, in order and durably, if each expected key has that value; else none.

        None expects an absent key. After a lost reply the answer can be False although the
        writes were made, so a caller reads again and must recognise its own work.
        """

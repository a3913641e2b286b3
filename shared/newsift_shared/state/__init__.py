"""The State interface: expiring keys, sorted queues, and one atomic compare-and-set.

The frontier, seen marks, claims and stories are written once, on top of these calls.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import ClassVar, NamedTuple, TypeVar

from newsift_shared.errors import NewsiftError

T = TypeVar("T")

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


class LostStateError(NewsiftError):
    pass


class State(ABC):
    """Keys and queues in Redis or SQLite. Calls wait out an outage, and do not raise."""

    in_memory: ClassVar[bool]
    """Whether room is scarce, so that the keys of finished work have to expire."""
    networked: ClassVar[bool]
    """Whether it is reached over a network, where a live replica can be silent for seconds."""

    @abstractmethod
    async def get(self, keys: Sequence[str]) -> list[bytes | None]: ...

    @abstractmethod
    async def peek(
        self, queue: str, limit: int, low: float = -inf, high: float = inf
    ) -> list[Entry]:
        """Give the first members scored from `low` to `high` inclusive, by score then name."""

    @abstractmethod
    async def size(self, queue: str) -> int: ...

    async def fullness(self) -> float:
        """Give the share of its room that is in use, or 0 if that is not known."""
        return 0

    @abstractmethod
    async def apply(self, writes: Sequence[Write], expect: Expected | None = None) -> bool:
        """Compare and set: make all writes, in order and durably, if `expect` holds; else none.

        None expects an absent key. After a long outage the answer can be False although the
        writes were made, so a caller reads again and must recognise its own work.
        """

    async def update(self, change: Callable[["Transaction"], Awaitable[T]]) -> T:
        """Run `change` as an optimistic transaction, and give its result.

        Its writes are made only if every key that it read is unchanged. Otherwise it is run again,
        so it must have no other effect. If it raises, nothing is written.
        """
        while True:
            transaction = Transaction(self)
            result = await change(transaction)
            if not transaction.writes or await self.apply(transaction.writes, transaction.expect):
                return result


@dataclass
class Transaction:
    """One attempt of `State.update`: the values that it has read, and the writes that it wants."""

    state: State
    """For reads that need not still hold at the commit."""
    expect: dict[str, bytes | None] = field(default_factory=dict)
    writes: list[Write] = field(default_factory=list)

    async def get(self, keys: Sequence[str]) -> list[bytes | None]:
        """Read keys and watch them. A key keeps the value that was first read."""
        new = [key for key in dict.fromkeys(keys) if key not in self.expect]
        self.expect.update(zip(new, await self.state.get(new), strict=True))
        return [self.expect[key] for key in keys]

"""The stage protocol: a Stage, and the outcomes that it may give for each message."""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from newsift_shared.messages import Article, DeadLetter, FeedRecord, Page, Rejected, Topic, Update

M = TypeVar("M")


@dataclass(frozen=True)
class WithUpdates:
    updates: tuple[Update, ...] = field(default=(), kw_only=True)
    """Sent to `updates`, in the same commit as the outcome."""


@dataclass(frozen=True)
class Forward(WithUpdates):
    """Send the message on to the next topic."""

    message: Page | Article | FeedRecord


@dataclass(frozen=True)
class Reject(WithUpdates):
    """Send the record to `rejected`."""

    record: Rejected
    permanent: bool = True
    """False lets a later sighting try again, a bounded number of times."""


@dataclass(frozen=True)
class GiveUp(WithUpdates):
    """Send a dead letter. When a stage gives this itself, the circuit breaker ignores it."""

    letter: DeadLetter


@dataclass(frozen=True)
class Absorb(WithUpdates):
    """The message is counted under this name (`seen`, `queued`) and nothing is sent on."""

    reason: str


SEEN = Absorb("seen")

Outcome = Forward | Reject | GiveUp | Absorb


@dataclass(frozen=True)
class Stage(Generic[M]):
    """The callbacks through which the runner drives one service."""

    name: str
    parse: Callable[[bytes], M]
    process: Callable[[Sequence[M]], Awaitable[Sequence[Outcome]]]
    """One outcome per message, in order. It may be called again with the same messages."""
    claim: Callable[[M, Outcome, str], Awaitable[Outcome]] | None = None
    """Decides between copies, given the message's position on its topic.

    It must answer the same when repeated for a position. It also sees `GiveUp`, so that what it
    has claimed need never be dead-lettered.
    """
    background: Callable[[], Coroutine[Any, Any, None]] | None = None
    """Runs beside the batches until it is cancelled."""
    idle: Callable[[], Awaitable[bool]] | None = None
    """Whether the background work has run out."""
    batch_size: int = 16


ROUTES: dict[str, tuple[Topic, Topic]] = {
    "crawler": (Topic.URLS, Topic.PAGES),
    "extractor": (Topic.PAGES, Topic.ARTICLES),
    "classifier": (Topic.ARTICLES, Topic.RELEVANT),
    "enricher": (Topic.RELEVANT, Topic.FEED),
}
"""The topic that each stage reads, and the one that it forwards to."""

OFFSET_KEYS = {Topic.BACKFILL: "overflow", Topic.DEAD_LETTER: "dead-letters:replayed"}
"""Where State keeps the offsets of the topics that no consumer group reads."""

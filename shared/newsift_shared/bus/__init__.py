"""The Bus interface: ordered, durable topics whose readers commit input and output together."""

from collections.abc import AsyncGenerator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MAX_DEAD_LETTER_BYTES, MAX_MESSAGE_BYTES
from newsift_shared.messages import Topic

Offsets = Mapping[int, int]
"""For each partition, the next offset to read."""


class Record(NamedTuple):
    topic: Topic
    key: str
    value: bytes

    @property
    def size(self) -> int:
        return len(self.key.encode()) + len(self.value)


class Delivery(NamedTuple):
    key: str
    value: bytes
    partition: int
    offset: int
    sent_at: float

    @property
    def position(self) -> str:
        """Give a unique name for this delivery. The timestamp tells recreated topics apart."""
        return f"{self.partition}.{self.offset}.{round(self.sent_at * 1000):x}"


class TooLargeError(NewsiftError):
    pass


class LostMessagesError(NewsiftError):
    def __init__(self, message: str, count: int) -> None:
        super().__init__(message)
        self.count = count


def size_limit(topic: Topic) -> int:
    return MAX_DEAD_LETTER_BYTES if topic is Topic.DEAD_LETTER else MAX_MESSAGE_BYTES


def check_sizes(records: Sequence[Record], limit: Callable[[Topic], int] = size_limit) -> None:
    for record in records:
        if record.size > limit(record.topic):
            raise TooLargeError(
                f"A message of {record.size:,} bytes is over the limit of "
                f"{limit(record.topic):,} for the topic {record.topic}."
            )


class Subscription(Protocol):
    async def poll(self, limit: int, timeout: float) -> list[Delivery]:
        """Give the next messages of one partition. Commit them before polling again."""

    async def commit(self, batch: Sequence[Delivery], outputs: Sequence[Record]) -> bool:
        """Send the outputs and move past the batch: both or neither.

        False means that this could not be confirmed. Whoever polls next sees which it was.
        """

    def take_resumed(self) -> Offsets:
        """Give the committed offsets of the partitions that were taken up since the last call."""


class Bus(Protocol):
    """Topics on Kafka or in SQLite. Calls wait out an outage of the server, and do not raise."""

    async def publish(self, records: Sequence[Record]) -> None:
        """Send records, which are durable on return. An outage may double some."""

    def size_limit(self, topic: Topic) -> int:
        """Give the size of the largest record. A refused `publish` or `commit` lowers it."""

    async def check(self) -> None:
        """Return once every topic is there, with their size limits read anew."""

    def subscribe(self, topic: Topic, stage: str) -> AbstractAsyncContextManager[Subscription]:
        """Share a topic's messages with the other replicas of a stage."""

    def read(
        self, topic: Topic, start: Offsets | None = None, follow: bool = False
    ) -> AsyncGenerator[Delivery, None]:
        """Give the committed messages that are still kept, and with `follow` those to come."""

    async def lag(self, topic: Topic, stage: str) -> int:
        """Count what the stage has yet to commit. On Kafka, commit markers count too."""

    async def bookmarks(self, topic: Topic, reader: str) -> Offsets:
        """Give the offsets from which a named reader of the output topics goes on."""

    async def set_bookmark(self, topic: Topic, reader: str, last_read: Delivery) -> None: ...

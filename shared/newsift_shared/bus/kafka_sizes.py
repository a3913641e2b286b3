"""How large a record each topic takes: what its settings say, or else what it has refused."""

from dataclasses import dataclass, field

from newsift_shared.bus import Record, TooLargeError, size_limit
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Topic

BATCH_BYTES = MEGABYTE // 2
# Kafka's limit is for the batch that wraps a record.
BATCH_OVERHEAD = 256


@dataclass
class SizeLimits:
    configured: dict[Topic, int] = field(default_factory=dict)
    limits: dict[Topic, int] = field(default_factory=dict)

    def of(self, topic: Topic) -> int:
        return self.limits.get(topic, size_limit(topic))

    def configure(self, topic: Topic, max_message_bytes: int) -> None:
        if self.configured.get(topic) != max_message_bytes:
            self.configured[topic] = max_message_bytes
            self.limits[topic] = min(size_limit(topic), max_message_bytes - BATCH_OVERHEAD)

    def refused(self, record: Record) -> NewsiftError:
        """Learn from a refusal, and give the error to raise."""
        if record.size < BATCH_BYTES:
            # It may have shared its batch, so no smaller limit for records would help.
            return NewsiftError(
                f"The topic {record.topic} refuses messages of less than 1 MB. "
                "Raise its max.message.bytes."
            )
        self.limits[record.topic] = min(self.of(record.topic), record.size - 1)
        return TooLargeError(f"The topic {record.topic} refuses {record.size:,} bytes.")

"""What operators do to Kafka, with a client that newsift itself does not use."""

from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

from confluent_kafka import (
    Consumer,
    ConsumerGroupState,
    ConsumerGroupTopicPartitions,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewPartitions

from tools.cluster import wait_until


@dataclass(frozen=True)
class Operator:
    kafka: str
    prefix: str

    @cached_property
    def admin(self) -> AdminClient:
        return AdminClient({"bootstrap.servers": self.kafka, "log_level": 0})

    def partitions(self, topic: str) -> int:
        """Count a topic's partitions. Asking for all topics creates none."""
        found = self.admin.list_topics(timeout=60).topics.get(f"{self.prefix}.{topic}")
        return len(found.partitions) if found else 0

    def add_partition(self, topic: str) -> None:
        name, count = f"{self.prefix}.{topic}", self.partitions(topic) + 1
        self.admin.create_partitions([NewPartitions(name, count)])[name].result()
        wait_until(lambda: self.partitions(topic) == count, "the new partition")

    def reset_group(self, stage: str, topic: str) -> None:
        """Set a stage back to the earliest offsets. Kafka allows it once its replicas have left."""
        group, name = f"{self.prefix}.{stage}", f"{self.prefix}.{topic}"

        def empty() -> bool:
            described = self.admin.describe_consumer_groups([group])[group].result()
            return bool(described.state == ConsumerGroupState.EMPTY)

        wait_until(empty, f"the {stage} to leave its group")
        with closing(Consumer({"bootstrap.servers": self.kafka, "group.id": "onlooker"})) as reader:
            earliest = [
                TopicPartition(
                    name, n, reader.get_watermark_offsets(TopicPartition(name, n), 60)[0]
                )
                for n in range(self.partitions(topic))
            ]
        change = ConsumerGroupTopicPartitions(group, earliest)
        self.admin.alter_consumer_group_offsets([change])[group].result()

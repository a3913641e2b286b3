"""The bus on Kafka."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from typing import Any, Generic, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.structs import TopicPartition

from newsift_shared.bus import Delivery, Offsets, Record, TooLargeError, kafka_offsets
from newsift_shared.bus import kafka_clients as clients
from newsift_shared.bus.kafka_clients import Client, ClientError
from newsift_shared.bus.kafka_login import connection_options
from newsift_shared.bus.kafka_sizes import SizeLimits
from newsift_shared.bus.kafka_subscription import KafkaSubscription, OnLoss
from newsift_shared.bus.kafka_topic_ids import topic_ids
from newsift_shared.bus.kafka_topics import create_topics, message_sizes, partitions_of
from newsift_shared.messages import Topic
from newsift_shared.ops.retry import retry
from newsift_shared.settings import Settings

T = TypeVar("T")


class ReconnectingClient(Generic[Client]):
    """A client that is replaced after any error, since aiokafka's do not all recover."""

    def __init__(self, make: Callable[[], Client], max_wait: float | None) -> None:
        self.make: Callable[[], Client] = make
        self.max_wait = max_wait
        self.client: Client | None = None
        self.lock = asyncio.Lock()

    async def use(self, call: Callable[[Client], Awaitable[T]]) -> T:
        async def attempt() -> T:
            try:
                with clients.translating_errors():
                    self.client = self.client or await clients.started(self.make())
                    async with asyncio.timeout(clients.DEADLINE_SECONDS):
                        return await call(self.client)
            except (ClientError, TooLargeError):
                await self.close()
                raise

        async with self.lock:
            return await retry("Kafka", (ClientError,), attempt, self.max_wait)

    async def close(self) -> None:
        client, self.client = self.client, None
        if client:
            await clients.discard(client)


class KafkaBus:
    def __init__(self, settings: Settings, max_wait: float | None) -> None:
        self.settings, self.max_wait = settings, max_wait
        options = connection_options(settings)
        self.admin = ReconnectingClient(lambda: AIOKafkaAdminClient(**options), max_wait)
        self.producer = ReconnectingClient(lambda: clients.new_producer(settings), max_wait)
        self.offset_reader = ReconnectingClient(lambda: clients.new_consumer(settings), max_wait)
        self.limits = SizeLimits()
        self.on_loss: OnLoss | None = None

    async def publish(self, records: Sequence[Record]) -> None:
        async def send(producer: AIOKafkaProducer) -> None:
            await clients.send_all(producer, self.settings, self.limits, records)

        if records:
            await self.producer.use(send)

    def size_limit(self, topic: Topic) -> int:
        return self.limits.of(topic)

    async def check(self) -> None:
        async def describe(admin: AIOKafkaAdminClient) -> dict[Topic, int]:
            await partitions_of(admin, (clients.topic_name(self.settings, each) for each in Topic))
            return await message_sizes(admin, self.settings)

        for topic, size in (await self.admin.use(describe)).items():
            self.limits.configure(topic, size)

    async def create_topics(self) -> None:
        await self.admin.use(lambda admin: create_topics(admin, self.settings))
        await self.check()

    async def topic_ids(self) -> dict[Topic, str]:
        """Give the topics that exist. Each has an id, which changes if it is made anew."""
        topics = {clients.topic_name(self.settings, each): each for each in Topic}
        ids = await self.admin.use(lambda admin: topic_ids(admin, [*topics]))
        return {topics[name]: each for name, each in ids.items()}

    @asynccontextmanager
    async def subscribe(self, topic: Topic, stage: str) -> AsyncIterator[KafkaSubscription]:
        subscription = KafkaSubscription(self.settings, self.limits, topic, stage, self.on_loss)
        try:
            yield subscription
        finally:
            await subscription.close()

    async def read(
        self, topic: Topic, start: Offsets | None = None, follow: bool = False
    ) -> AsyncGenerator[Delivery, None]:
        ends = await self._ends(topic)
        read_to = dict(start or {})
        partitions, listed_at = list(ends), time.monotonic()

        async def fetch(consumer: AIOKafkaConsumer) -> list[Delivery]:
            nonlocal partitions, listed_at
            if follow and time.monotonic() - listed_at > clients.METADATA_SECONDS:
                # Some may have been added.
                partitions, listed_at = await self._partitions(topic), time.monotonic()
            if consumer.assignment() != set(partitions):
                consumer.assign(partitions)
                for each in partitions:
                    consumer.seek(each, read_to.get(each.partition, 0))
            fetched = await consumer.getmany(timeout_ms=200, max_records=256)
            read_to.update({each.partition: await consumer.position(each) for each in partitions})
            return [
                clients.delivery(record)
                for partition, records in fetched.items()
                for record in records
                if follow or record.offset < ends[partition]
            ]

        reader = ReconnectingClient(lambda: clients.new_consumer(self.settings), self.max_wait)
        try:
            while follow or any(read_to.get(p.partition, 0) < end for p, end in ends.items()):
                for delivery in await reader.use(fetch):
                    yield delivery
        finally:
            await reader.close()

    async def lag(self, topic: Topic, stage: str) -> int:
        ends = await self._ends(topic)
        done = await self._committed(topic, stage, ends)
        return sum(max(0, end - done.get(each.partition, 0)) for each, end in ends.items())

    async def bookmarks(self, topic: Topic, reader: str) -> Offsets:
        if offsets := await self.committed(topic, f"reader.{reader}"):
            # Those that another client has set would expire, on a partition that stays quiet.
            await self._set_bookmarks(topic, reader, offsets)
        return offsets

    async def set_bookmark(self, topic: Topic, reader: str, last_read: Delivery) -> None:
        await self._set_bookmarks(topic, reader, {last_read.partition: last_read.offset + 1})

    async def committed(self, topic: Topic, stage: str) -> Offsets:
        return await self._committed(topic, stage, await self._partitions(topic))

    async def _committed(self, topic: Topic, stage: str, of: Iterable[TopicPartition]) -> Offsets:
        partitions = [each.partition for each in of]
        names = clients.group_name(self.settings, stage), clients.topic_name(self.settings, topic)
        return await self.admin.use(
            lambda admin: kafka_offsets.committed(clients.inner_client(admin), *names, partitions)
        )

    async def _set_bookmarks(self, topic: Topic, reader: str, offsets: Offsets) -> None:
        group = clients.group_name(self.settings, f"reader.{reader}")
        name = clients.topic_name(self.settings, topic)

        async def commit(admin: AIOKafkaAdminClient) -> None:
            await kafka_offsets.commit_bookmarks(clients.inner_client(admin), group, name, offsets)

        await self.admin.use(commit)

    async def _partitions(self, topic: Topic) -> list[TopicPartition]:
        name = clients.topic_name(self.settings, topic)
        found = await self.admin.use(lambda admin: partitions_of(admin, [name]))
        return [TopicPartition(name, partition) for partition in found[name]]

    async def _ends(self, topic: Topic) -> dict[TopicPartition, int]:
        partitions = await self._partitions(topic)
        return dict(await self.offset_reader.use(lambda consumer: consumer.end_offsets(partitions)))


@asynccontextmanager
async def open_kafka(
    settings: Settings, max_wait: float | None = None, create: bool = True
) -> AsyncIterator[KafkaBus]:
    bus = KafkaBus(settings, max_wait)
    try:
        if create:
            await bus.create_topics()
        yield bus
    finally:
        opened: list[ReconnectingClient[Any]] = [bus.producer, bus.offset_reader, bus.admin]
        await asyncio.gather(*(client.close() for client in opened))

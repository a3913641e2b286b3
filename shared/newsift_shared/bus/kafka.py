"""The bus on Kafka."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from typing import Any, Generic, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.structs import TopicPartition

from newsift_shared.bus import Delivery, Offsets, Record
from newsift_shared.bus import kafka_clients as clients
from newsift_shared.bus.kafka_clients import Client, ClientError
from newsift_shared.bus.kafka_subscription import KafkaSubscription
from newsift_shared.bus.kafka_topics import create_topics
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
            except ClientError:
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
        options = clients.connection_options(settings)
        self.admin = ReconnectingClient(lambda: AIOKafkaAdminClient(**options), max_wait)
        self.producer = ReconnectingClient(lambda: clients.new_producer(settings), max_wait)
        self.offset_reader = ReconnectingClient(lambda: clients.new_consumer(settings), max_wait)
        self.readers: dict[str, ReconnectingClient[AIOKafkaConsumer]] = {}

    async def publish(self, records: Sequence[Record]) -> None:
        async def send(producer: AIOKafkaProducer) -> None:
            await clients.send_all(producer, self.settings, records)

        if records:
            await self.producer.use(send)

    @asynccontextmanager
    async def subscribe(self, topic: Topic, stage: str) -> AsyncIterator[KafkaSubscription]:
        subscription = KafkaSubscription(self.settings, topic, stage)
        try:
            yield subscription
        finally:
            await subscription.close()

    async def read(
        self, topic: Topic, start: Offsets | None = None, follow: bool = False
    ) -> AsyncGenerator[Delivery, None]:
        ends = await self._ends(topic)
        offsets = {each: (start or {}).get(each.partition, 0) for each in ends}

        async def fetch(consumer: AIOKafkaConsumer) -> list[Delivery]:
            if not consumer.assignment():
                consumer.assign(list(offsets))
                for partition, offset in offsets.items():
                    consumer.seek(partition, offset)
            fetched = await consumer.getmany(timeout_ms=200, max_records=256)
            offsets.update({each: await consumer.position(each) for each in offsets})
            return [
                clients.delivery(record)
                for partition, records in fetched.items()
                for record in records
                if follow or record.offset < ends[partition]
            ]

        reader = ReconnectingClient(lambda: clients.new_consumer(self.settings), self.max_wait)
        try:
            while follow or any(offsets[each] < end for each, end in ends.items()):
                for delivery in await reader.use(fetch):
                    yield delivery
        finally:
            await reader.close()

    async def lag(self, topic: Topic, stage: str) -> int:
        ends = await self._ends(topic)
        done = await self._committed(stage, list(ends))
        return sum(max(0, end - done.get(each.partition, 0)) for each, end in ends.items())

    async def bookmarks(self, topic: Topic, reader: str) -> Offsets:
        return await self._committed(f"reader.{reader}", list(await self._ends(topic)))

    async def set_bookmark(self, topic: Topic, reader: str, last_read: Delivery) -> None:
        partition = TopicPartition(clients.topic_name(self.settings, topic), last_read.partition)

        async def commit(consumer: AIOKafkaConsumer) -> None:
            if partition not in consumer.assignment():
                consumer.assign([partition, *consumer.assignment()])
                consumer.pause(*consumer.assignment())
            await consumer.commit({partition: last_read.offset + 1})

        def make() -> AIOKafkaConsumer:
            return clients.new_consumer(self.settings, f"reader.{reader}")

        await self.readers.setdefault(reader, ReconnectingClient(make, self.max_wait)).use(commit)

    async def _committed(self, name: str, partitions: list[TopicPartition]) -> Offsets:
        group = clients.group_name(self.settings, name)
        committed = await self.admin.use(
            lambda admin: admin.list_consumer_group_offsets(group, partitions=partitions)
        )
        return {each.partition: max(0, found.offset) for each, found in committed.items()}

    async def _ends(self, topic: Topic) -> dict[TopicPartition, int]:
        name = clients.topic_name(self.settings, topic)

        async def describe(admin: AIOKafkaAdminClient) -> list[TopicPartition]:
            (described,) = await admin.describe_topics([name])
            if not described["partitions"]:
                raise errors.UnknownTopicOrPartitionError(name)
            return [TopicPartition(name, each["partition"]) for each in described["partitions"]]

        partitions = await self.admin.use(describe)
        return dict(await self.offset_reader.use(lambda consumer: consumer.end_offsets(partitions)))


@asynccontextmanager
async def open_kafka(
    settings: Settings, max_wait: float | None = None, create: bool = True
) -> AsyncIterator[KafkaBus]:
    bus = KafkaBus(settings, max_wait)
    try:
        if create:
            await bus.admin.use(lambda admin: create_topics(admin, settings))
        yield bus
    finally:
        opened: list[ReconnectingClient[Any]] = [
            bus.producer,
            bus.offset_reader,
            bus.admin,
            *bus.readers.values(),
        ]
        await asyncio.gather(*(client.close() for client in opened))

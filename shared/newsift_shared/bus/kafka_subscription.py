"""Exactly-once reading of a Kafka topic.

aiokafka does not fence by group generation, so each input partition has a transactional producer
with an id of its own: a PartitionProducer. Starting it fences every earlier owner and settles their
last transaction. Only then is the committed offset read, so reading always continues where the last
commit ended, whatever the group believes.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRebalanceListener, errors
from aiokafka.structs import TopicPartition

from newsift_shared.bus import Delivery, LostMessagesError, Offsets, Record, TooLargeError
from newsift_shared.bus import kafka_clients as clients
from newsift_shared.bus.kafka_clients import ClientError
from newsift_shared.bus.kafka_offsets import committed
from newsift_shared.bus.kafka_sizes import SizeLimits
from newsift_shared.messages import Topic
from newsift_shared.ops.retry import retry
from newsift_shared.settings import Settings

WATCH_SECONDS = 10

OnLoss = Callable[[], Awaitable[None]]
"""Called before reading goes on past lost messages."""

log = logging.getLogger(__name__)


@dataclass
class PartitionProducer:
    producer: AIOKafkaProducer
    next_offset: int = 0


class RebalanceListener(ConsumerRebalanceListener):  # type: ignore[misc]
    """Callbacks run beside the processing loop, so they only leave a note for it."""

    pending = False

    def on_partitions_revoked(self, revoked: object) -> None:
        self.pending = True

    def on_partitions_assigned(self, assigned: object) -> None:
        self.pending = True


class KafkaSubscription:
    def __init__(
        self,
        settings: Settings,
        limits: SizeLimits,
        topic: Topic,
        stage: str,
        on_loss: OnLoss | None,
    ) -> None:
        self.settings, self.limits, self.stage, self.on_loss = settings, limits, stage, on_loss
        self.resumed: dict[int, int] = {}
        self.has_lost = False
        self.topic = clients.topic_name(settings, topic)
        self.group = clients.group_name(settings, stage)
        self.consumer: AIOKafkaConsumer | None = None
        self.rebalances = RebalanceListener()
        self.producers: dict[int, PartitionProducer] = {}
        self.fetched: deque[list[Delivery]] = deque()
        self.last_progress = self.last_watched = time.monotonic()
        self.was_behind = False

    async def poll(self, limit: int, timeout: float) -> list[Delivery]:
        async def attempt() -> list[Delivery]:
            try:
                with clients.translating_errors():
                    return await self._poll(limit, timeout)
            except ClientError:
                await self.close()
                raise

        return await retry("Kafka", (ClientError,), attempt)

    async def commit(self, batch: Sequence[Delivery], outputs: Sequence[Record]) -> bool:
        return await self._commit(batch[0].partition, batch[-1].offset + 1, outputs)

    def take_resumed(self) -> Offsets:
        resumed, self.resumed = self.resumed, {}
        return resumed

    async def close(self) -> None:
        consumer, self.consumer = self.consumer, None
        await self._close_producers()
        if consumer:
            await clients.discard(consumer)

    async def _poll(self, limit: int, timeout: float) -> list[Delivery]:
        consumer = self.consumer or await self._join()
        try:
            if self.rebalances.pending:
                await self._reopen_producers(consumer)
            if not self.fetched:
                await self._fetch(consumer, limit, timeout)
            if self.rebalances.pending:
                return []
            if self.fetched:
                self.last_progress, self.was_behind = time.monotonic(), False
                return self.fetched.popleft()
            await self._commit_past_markers(consumer)
        except (errors.NoOffsetForPartitionError, errors.OffsetOutOfRangeError):
            # Opening the producers finds where to start, or that messages are gone.
            self.rebalances.pending = True
        except errors.IllegalStateError:
            # A partition was taken away in the middle of a step.
            self.rebalances.pending = True
        return []

    async def _join(self) -> AIOKafkaConsumer:
        consumer = clients.new_consumer(self.settings, self.stage, strict=True)
        self.consumer = await clients.started(consumer)
        self.consumer.subscribe([self.topic], listener=self.rebalances)
        self.last_progress, self.was_behind = time.monotonic(), False
        return self.consumer

    async def _fetch(self, consumer: AIOKafkaConsumer, limit: int, timeout: float) -> None:
        # The outer deadline is for a rebalance that never ends; the consumer is then replaced.
        async with asyncio.timeout(self.settings.group_timeout + clients.DEADLINE_SECONDS):
            fetched = await consumer.getmany(timeout_ms=int(timeout * 1000), max_records=limit)
        self.fetched.extend([*map(clients.delivery, records)] for records in fetched.values())

    async def _close_producers(self) -> None:
        producers, self.producers = self.producers, {}
        self.fetched.clear()
        await asyncio.gather(*(clients.discard(owned.producer) for owned in producers.values()))

    async def _reopen_producers(self, consumer: AIOKafkaConsumer) -> None:
        await self._close_producers()
        self.rebalances.pending = False
        opening = [self._open_producer(consumer, partition) for partition in consumer.assignment()]
        for result in await asyncio.gather(*opening, return_exceptions=True):
            if isinstance(result, BaseException):
                raise result
        if self.has_lost and self.on_loss:
            await self.on_loss()
        self.has_lost = False

    async def _open_producer(self, consumer: AIOKafkaConsumer, partition: TopicPartition) -> None:
        number = partition.partition
        name = f"{self.group}.{number}"
        producer = await clients.started(clients.new_producer(self.settings, name))
        owned = self.producers[number] = PartitionProducer(producer)
        async with asyncio.timeout(clients.DEADLINE_SECONDS):
            offsets = await committed(producer.client, self.group, self.topic, [number])
            owned.next_offset = offsets.get(number, 0)
            first = (await consumer.beginning_offsets([partition]))[partition]
            last = (await consumer.end_offsets([partition]))[partition]
        if owned.next_offset < first:
            self._report_loss(partition, first - owned.next_offset, "deleted by retention")
        elif owned.next_offset > last:
            self._report_loss(partition, owned.next_offset - last, "cut from the end of the log")
        consumer.seek(partition, min(max(owned.next_offset, first), last))
        self.resumed[number] = owned.next_offset = min(owned.next_offset, last)

    def _report_loss(self, partition: TopicPartition, count: int, cause: str) -> None:
        loss = f"{count:,} offsets of {self.topic}, partition {partition.partition}, were {cause}."
        if not self.settings.skip_lost:
            advice = f"Start the {self.stage} once with --skip-lost to go on without them."
            raise LostMessagesError(f"{loss} {advice}", count)
        log.error("%s Skipping them.", loss)
        self.has_lost = True

    async def _commit(self, partition: int, offset: int, outputs: Sequence[Record]) -> bool:
        owned = self.producers[partition]
        try:
            with clients.translating_errors():
                async with asyncio.timeout(clients.DEADLINE_SECONDS):
                    await owned.producer.begin_transaction()
                    await clients.send_all(owned.producer, self.settings, self.limits, outputs)
                    offsets = {TopicPartition(self.topic, partition): offset}
                    await owned.producer.send_offsets_to_transaction(offsets, self.group)
                    await owned.producer.commit_transaction()
        except (ClientError, TooLargeError) as error:
            log.warning("A commit was not confirmed (%s); reading on from the last one", error)
            self.rebalances.pending = True
            return False
        owned.next_offset = offset
        return True

    async def _commit_past_markers(self, consumer: AIOKafkaConsumer) -> None:
        """When idle, commit past transaction markers, so that lag rests at zero."""
        for partition in consumer.assignment():
            async with asyncio.timeout(clients.DEADLINE_SECONDS):
                position = await consumer.position(partition)
            if self.rebalances.pending:
                return
            if position > self.producers[partition.partition].next_offset:
                await self._commit(partition.partition, position, [])
        if time.monotonic() - self.last_watched > WATCH_SECONDS:
            self.last_watched = time.monotonic()
            await self._check_progress(consumer)

    async def _check_progress(self, consumer: AIOKafkaConsumer) -> None:
        """Notice a broker that is down or a consumer that is stuck: both look like silence."""
        partitions = consumer.assignment()
        if not partitions:
            # A member without partitions stops rejoining once the poll interval has passed.
            if time.monotonic() - self.last_progress > clients.MAX_POLL_SECONDS / 2:
                await self.close()
            return
        async with asyncio.timeout(WATCH_SECONDS):
            ends = await consumer.end_offsets(list(partitions))
        behind = any(end > self.producers[each.partition].next_offset for each, end in ends.items())
        if behind and self.was_behind:
            raise TimeoutError("messages wait, but none arrive")
        self.was_behind = behind

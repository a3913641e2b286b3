"""aiokafka clients with safe options, and deadlines on everything that can hang."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from logging.handlers import BufferingHandler
from typing import Any, TypeVar

from aiokafka import AIOKafkaClient, AIOKafkaConsumer, AIOKafkaProducer, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.protocol.metadata import MetadataRequest

from newsift_shared.bus import Delivery, Record, check_sizes
from newsift_shared.bus.kafka_login import connection_options
from newsift_shared.bus.kafka_sizes import BATCH_BYTES, SizeLimits
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MAX_DEAD_LETTER_BYTES, MEGABYTE
from newsift_shared.messages import Topic
from newsift_shared.settings import Settings

Client = TypeVar("Client", AIOKafkaConsumer, AIOKafkaProducer, AIOKafkaAdminClient)

DEADLINE_SECONDS = 30
MAX_POLL_SECONDS = 900
# Added partitions are found within this time.
METADATA_SECONDS = 5
# Brokers limit a whole request too, and a request holds the batches of many partitions.
IN_FLIGHT_BYTES = 4 * MEGABYTE
REFUSED = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.ClusterAuthorizationFailedError,
    errors.TransactionalIdAuthorizationFailed,
)
TOO_LARGE = (errors.MessageSizeTooLargeError, errors.RecordListTooLargeError)


class ClientError(Exception):
    """The client that raised this must be replaced; a new one may well succeed."""


@contextmanager
def translating_errors() -> Iterator[None]:
    """Raise NewsiftError for what the user must mend, and ClientError for all else.

    No list of transient errors is complete: a broken aiokafka client also raises IllegalOperation,
    AssertionError, KeyError, and the CancelledError of a task of its own.
    """
    try:
        yield
    except (NewsiftError, ClientError):
        raise
    except REFUSED as error:
        raise NewsiftError(f"Kafka refuses: {error!r}") from None
    except (Exception, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise asyncio.CancelledError from error
        raise ClientError(f"{type(error).__name__}: {error}".removesuffix(": ")) from error


def topic_name(settings: Settings, topic: Topic) -> str:
    return f"{settings.prefix}.{topic}"


def group_name(settings: Settings, stage: str) -> str:
    return f"{settings.prefix}.{stage}"


def new_producer(settings: Settings, transactional_id: str | None = None) -> AIOKafkaProducer:
    return AIOKafkaProducer(
        **connection_options(settings),
        acks="all",
        enable_idempotence=True,
        transactional_id=transactional_id,
        max_request_size=MAX_DEAD_LETTER_BYTES + MEGABYTE,
        max_batch_size=BATCH_BYTES,
        metadata_max_age_ms=METADATA_SECONDS * 1000,
        retry_backoff_ms=30,
    )


def new_consumer(
    settings: Settings, group: str | None = None, strict: bool = False
) -> AIOKafkaConsumer:
    timeout_ms = int(settings.group_timeout * 1000)
    return AIOKafkaConsumer(
        **connection_options(settings),
        group_id=group and group_name(settings, group),
        isolation_level="read_committed",
        enable_auto_commit=False,
        # A stage must hear of deleted messages. A mere reader takes what is left.
        auto_offset_reset="none" if strict else "earliest",
        session_timeout_ms=timeout_ms,
        heartbeat_interval_ms=min(3000, timeout_ms // 4),
        request_timeout_ms=timeout_ms + 10_000,
        max_poll_interval_ms=MAX_POLL_SECONDS * 1000,
        metadata_max_age_ms=METADATA_SECONDS * 1000,
    )


def inner_client(client: Client) -> AIOKafkaClient:
    return client.client if isinstance(client, AIOKafkaProducer) else client._client


def _never_create_topics(client: AIOKafkaClient) -> None:
    """aiokafka has the broker create any topic that it asks about, and has no option against it.

    Such a topic would get the broker's retention and size limit, and would hide a deleted one.
    """
    connect = client._get_conn

    def forbidding(send: Any, request: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(request, MetadataRequest):
            request._allow_auto_topic_creation = False
        return send(request, *arguments, **options)

    async def get_connection(*arguments: Any, **options: Any) -> Any:
        connection = await connect(*arguments, **options)
        if connection and not isinstance(connection.send, partial):
            connection.send = partial(forbidding, connection.send)
        return connection

    client._get_conn = get_connection


async def started(client: Client) -> Client:
    _never_create_topics(inner_client(client))
    # Why a connection failed (password, certificate) is only in aiokafka's log.
    logged, library = BufferingHandler(100), logging.getLogger("aiokafka")
    library.addHandler(logged)
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            await client.start()
        if not inner_client(client).cluster.brokers():
            # aiokafka misses the refusal of a token, and reads it as an empty cluster.
            raise ConnectionError("it names no broker: it is starting, or refuses the OAuth token")
    except BaseException as error:
        await discard(client)
        if isinstance(error, errors.KafkaConnectionError) and logged.buffer:
            cause = logged.buffer[-1].getMessage()
            hint = "; it may refuse the client certificate" if "closed" in cause else ""
            raise ConnectionError(cause + hint) from None
        raise
    finally:
        library.removeHandler(logged)
    return client


async def discard(client: Client) -> None:
    """Close a client that may be broken, or may be waiting for a broker that is gone."""
    steps = [client.close if isinstance(client, AIOKafkaAdminClient) else client.stop]
    if isinstance(client, AIOKafkaProducer):
        # stop() waits to deliver what is queued; these end the retries for good.
        steps += [client._sender.close, client.client.close]
    elif isinstance(client, AIOKafkaConsumer):
        steps += [part.close for part in (client._fetcher, client._client) if part]
    for step in steps:
        # A task of its own, because a client that closes twice can raise CancelledError.
        closing = asyncio.ensure_future(step())
        await asyncio.wait([closing], timeout=2)
        closing.cancel()
        with suppress(asyncio.CancelledError, asyncio.InvalidStateError):
            closing.exception()


async def send_all(
    producer: AIOKafkaProducer, settings: Settings, limits: SizeLimits, records: Sequence[Record]
) -> None:
    """Send and await every acknowledgement: a commit would not notice a failed send."""
    check_sizes(records, limits.of)
    sent: dict[asyncio.Future[Any], Record] = {}
    in_flight = 0
    try:
        for record in records:
            if (in_flight := in_flight + record.size) > IN_FLIGHT_BYTES:
                await _acknowledged(sent, limits)
                sent, in_flight = {}, record.size
            name = topic_name(settings, record.topic)
            key, headers = record.key.encode(), [*record.headers]
            sent[await producer.send(name, record.value, key, headers=headers)] = record
    except errors.IllegalOperation:
        # An earlier send has broken the transaction, and its answer names the cause.
        await _acknowledged(sent, limits)
        raise
    await _acknowledged(sent, limits)


async def _acknowledged(sent: dict[asyncio.Future[Any], Record], limits: SizeLimits) -> None:
    try:
        await asyncio.gather(*sent)
    except errors.KafkaError:
        for answer, record in sent.items():
            if answer.done() and isinstance(answer.exception(), TOO_LARGE):
                raise limits.refused(record) from None
        raise


def delivery(record: Any) -> Delivery:
    key = (record.key or b"").decode(errors="replace")
    return Delivery(
        key, record.value or b"", record.partition, record.offset, record.timestamp / 1000
    )

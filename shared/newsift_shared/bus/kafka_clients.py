"""aiokafka clients with safe options, and deadlines on everything that can hang."""

import asyncio
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import collect_hosts
from aiokafka.helpers import create_ssl_context

from newsift_shared.bus import Delivery, Record, check_sizes
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MAX_DEAD_LETTER_BYTES, MEGABYTE
from newsift_shared.messages import Topic
from newsift_shared.settings import Settings

Client = TypeVar("Client", AIOKafkaConsumer, AIOKafkaProducer, AIOKafkaAdminClient)

DEADLINE_SECONDS = 30
MAX_POLL_SECONDS = 900
REFUSED = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.ClusterAuthorizationFailedError,
    errors.TransactionalIdAuthorizationFailed,
    errors.MessageSizeTooLargeError,
    errors.RecordListTooLargeError,
)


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
    except NewsiftError:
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


def _check_brokers(brokers: str) -> None:
    with suppress(ValueError):
        if all(
            host and "/" not in host and port < 2**16 for host, port, _ in collect_hosts(brokers)
        ):
            return
    raise NewsiftError("NEWSIFT_KAFKA must be host:port, or several of them with commas.")


def connection_options(settings: Settings) -> dict[str, Any]:
    _check_brokers(settings.kafka or "")
    tls = settings.kafka_tls or settings.kafka_ca_file is not None
    options: dict[str, Any] = {
        "bootstrap_servers": settings.kafka,
        "client_id": "newsift",
        "security_protocol": ("SASL_" if settings.kafka_sasl else "")
        + ("SSL" if tls else "PLAINTEXT"),
    }
    if tls:
        options["ssl_context"] = create_ssl_context(cafile=settings.kafka_ca_file)
    has_login = settings.kafka_username and settings.kafka_password
    if bool(settings.kafka_sasl) != bool(has_login):
        raise NewsiftError(
            "Set NEWSIFT_KAFKA_SASL, NEWSIFT_KAFKA_USERNAME and NEWSIFT_KAFKA_PASSWORD together."
        )
    if settings.kafka_password:
        options["sasl_mechanism"] = settings.kafka_sasl
        options["sasl_plain_username"] = settings.kafka_username
        options["sasl_plain_password"] = settings.kafka_password.get_secret_value()
    return options


def new_producer(settings: Settings, transactional_id: str | None = None) -> AIOKafkaProducer:
    return AIOKafkaProducer(
        **connection_options(settings),
        acks="all",
        enable_idempotence=True,
        transactional_id=transactional_id,
        max_request_size=MAX_DEAD_LETTER_BYTES + MEGABYTE,
        max_batch_size=MEGABYTE // 2,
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
    )


async def started(client: Client) -> Client:
    # Why a connection failed (password, certificate) is only in aiokafka's log.
    logged, library = BufferingHandler(100), logging.getLogger("aiokafka")
    library.addHandler(logged)
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            await client.start()
    except BaseException as error:
        await discard(client)
        if isinstance(error, errors.KafkaConnectionError) and logged.buffer:
            raise ConnectionError(logged.buffer[-1].getMessage()) from None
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
    producer: AIOKafkaProducer, settings: Settings, records: Sequence[Record]
) -> None:
    """Send and await every acknowledgement: a commit would not notice a failed send."""
    check_sizes(records)
    answers = []
    try:
        for topic, key, value in records:
            answers.append(await producer.send(topic_name(settings, topic), value, key.encode()))
    except errors.IllegalOperation:
        # An earlier send has broken the transaction, and its answer names the cause.
        await asyncio.gather(*answers)
        raise
    await asyncio.gather(*answers)


def delivery(record: Any) -> Delivery:
    key = (record.key or b"").decode(errors="replace")
    return Delivery(
        key, record.value or b"", record.partition, record.offset, record.timestamp / 1000
    )

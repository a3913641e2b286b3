"""What only Kafka has: retention that can outrun a stage, and clients that break."""

import asyncio

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, errors
from confluent_kafka import OFFSET_END, TopicPartition
from confluent_kafka.admin import (
    AdminClient,
)

from newsift_shared.bus import LostMessagesError, Record, kafka_clients
from newsift_shared.bus.kafka import open_kafka
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Topic
from newsift_shared.settings import Settings
from tests.core.support import first_batch, next_batch, values
from tests.support import newsift, settles_at


async def test_messages_lost_to_retention_are_an_error_until_skipped(cluster_settings):
    async with open_kafka(cluster_settings) as bus:
        await bus.publish([Record(Topic.PAGES, "key", b"old")] * 3)
        admin = AdminClient({"bootstrap.servers": cluster_settings.kafka})
        everything = TopicPartition(f"{cluster_settings.prefix}.pages", 0, OFFSET_END)
        for deletion in admin.delete_records([everything]).values():
            deletion.result()
        await bus.publish([Record(Topic.PAGES, "key", b"new")])
        with pytest.raises(LostMessagesError, match=r"3 offsets.*--skip-lost"):
            await first_batch(bus)
    async with open_kafka(cluster_settings.model_copy(update={"skip_lost": True})) as bus:
        assert await first_batch(bus) == [b"new"]


async def test_a_producer_fenced_between_two_sends_redoes_its_batch(cluster_settings, slow_sends):
    outputs = [Record(Topic.ARTICLES, "key", b"first"), Record(Topic.ARTICLES, "key", b"second")]
    async with open_kafka(cluster_settings) as bus:
        await bus.publish([Record(Topic.PAGES, "key", b"page")])
        async with bus.subscribe(Topic.PAGES, "extractor") as subscription:
            batch = await next_batch(subscription)
            rival = kafka_clients.new_producer(cluster_settings, f"{subscription.group}.0")
            await kafka_clients.discard(await kafka_clients.started(rival))
            assert not await subscription.commit(batch, outputs)
            assert await next_batch(subscription) == batch
            assert await subscription.commit(batch, outputs)
        await settles_at([b"first", b"second"], values, bus, Topic.ARTICLES)


def fail_once(monkeypatch, owner, name, error):
    async def fail(*arguments, **options):
        monkeypatch.setattr(owner, name, original)
        raise error

    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, fail)


@pytest.mark.parametrize("error", [errors.ConsumerStoppedError, TypeError, asyncio.CancelledError])
async def test_a_client_is_replaced_whatever_it_raises(cluster_settings, monkeypatch, error):
    async with open_kafka(cluster_settings) as bus:
        fail_once(monkeypatch, AIOKafkaProducer, "send", error)
        await bus.publish([Record(Topic.PAGES, "key", b"page")])
        async with bus.subscribe(Topic.PAGES, "extractor") as subscription:
            fail_once(monkeypatch, AIOKafkaConsumer, "getmany", error)
            batch = await next_batch(subscription)
            fail_once(monkeypatch, AIOKafkaProducer, "commit_transaction", error)
            assert not await subscription.commit(batch, [Record(Topic.ARTICLES, "key", b"lost")])
            assert await next_batch(subscription) == batch
            assert await subscription.commit(batch, [Record(Topic.ARTICLES, "key", b"kept")])
        await settles_at([b"kept"], values, bus, Topic.ARTICLES)


@pytest.mark.parametrize("brokers", ["127.0.0.1:port", "127.0.0.1:99999", "[::1", "127.0.0.1:1,"])
async def test_a_mistyped_broker_is_an_error_and_no_outage(brokers):
    with pytest.raises(NewsiftError, match=r"NEWSIFT_KAFKA.*host:port"):
        async with open_kafka(Settings(kafka=brokers), max_wait=0):
            pass


def test_a_service_without_kafka_says_what_to_set():
    done = newsift("serve", "crawler", check=False)
    assert done.returncode == 1
    assert "NEWSIFT_KAFKA" in done.stderr

"""A Kafka that others run: it creates topics unasked, caps sizes, and moves its coordinators."""

import asyncio
import json
import random
import re
import struct
from contextlib import aclosing, asynccontextmanager
from types import SimpleNamespace

import pytest
from aiokafka import errors
from confluent_kafka import Producer
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, NewTopic

import newsift
from newsift_shared.backend import open_backend
from newsift_shared.bus import Record, kafka_clients, kafka_offsets
from newsift_shared.bus.kafka import open_kafka
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Article, Page, Rejected, Topic, rejection
from newsift_shared.ops.health import HEALTH
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.stage import Forward, Reject, Stage
from newsift_shared.settings import Settings
from tests.core.support import drain, feed_record, first_batch, next_batch, tcp_proxy, until, values
from tests.support import newsift as command
from tests.support import settles_at
from tools import servers
from tools.faults.kafka_admin import Operator

OFFSET_FETCH, CREATE_TOPICS = 9, 19


@pytest.fixture(scope="module")
def broker(kafka_installed, tmp_path_factory):
    direct, behind, front, controller = (servers.free_port() for _ in range(4))
    properties = {
        "listeners": f"PLAINTEXT://127.0.0.1:{direct},PROXIED://127.0.0.1:{behind},"
        f"CONTROLLER://127.0.0.1:{controller}",
        "advertised.listeners": f"PLAINTEXT://127.0.0.1:{direct},PROXIED://127.0.0.1:{front}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,PROXIED:PLAINTEXT,"
        "CONTROLLER:PLAINTEXT",
        "auto.create.topics.enable": "true",
        "offsets.retention.check.interval.ms": 200,
        "socket.request.max.bytes": 9 * MEGABYTE,
    }
    server = servers.kafka_server(tmp_path_factory.mktemp("kafka"), direct, controller, properties)
    with servers.running(server):
        yield SimpleNamespace(address=server.address, behind=behind, front=front)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(kafka_clients, "METADATA_SECONDS", 0.3)
    monkeypatch.setattr("newsift_shared.ops.retry.MAX_PAUSE_SECONDS", 0.5)


@pytest.fixture
def settings(broker, redis_url, prefix):
    given = {"redis": redis_url, "prefix": prefix, "partitions": 1, "group_timeout": 6}
    return Settings(kafka=broker.address, **given)


@pytest.fixture
def operator(broker, prefix):
    return Operator(broker.address, prefix)


@asynccontextmanager
async def meddled(broker, settings, api, request=lambda body: body, reply=lambda body: body):
    """Give settings that lead through a proxy, which edits one kind of request and its reply."""

    def conversation():
        asked = set()

        def edit_request(frame):
            key, _, number = struct.unpack_from(">hhi", frame)
            if key == api:
                asked.add(number)
            return request(frame) if key == api else frame

        def edit_reply(frame):
            (number,) = struct.unpack_from(">i", frame)
            return frame[:4] + reply(frame[4:]) if number in asked else frame

        return frames(edit_request), frames(edit_reply)

    def frames(edit):
        async def copy(reader, writer):
            while True:
                frame = edit(await reader.readexactly(int.from_bytes(await reader.readexactly(4))))
                writer.write(len(frame).to_bytes(4) + frame)
                await writer.drain()

        return copy

    async with tcp_proxy(broker.behind, broker.front, conversation):
        yield settings.model_copy(update={"kafka": f"127.0.0.1:{broker.front}"})


@pytest.mark.parametrize("error", [errors.NotCoordinatorForGroupError, errors.NoError])
async def test_an_offset_fetch_without_partitions_is_not_offset_zero(broker, settings, error):
    failures = 0

    def moving(body):
        nonlocal failures
        failures -= 1
        return struct.pack(">iih", 0, 0, error.errno) if failures >= 0 else body

    async with (
        meddled(broker, settings, OFFSET_FETCH, reply=moving) as proxied,
        open_kafka(proxied) as bus,
    ):
        await bus.publish([Record(Topic.PAGES, "key", b"done")])
        assert await first_batch(bus) == [b"done"]
        await bus.publish([Record(Topic.PAGES, "key", b"new"), Record(Topic.FEED, "key", b"read")])
        await bus.set_bookmark(Topic.FEED, "desk", *[each async for each in bus.read(Topic.FEED)])
        await settles_at(1, bus.lag, Topic.PAGES, "extractor")
        for ask, expected in [
            (bus.lag(Topic.PAGES, "extractor"), 1),
            (bus.bookmarks(Topic.FEED, "desk"), {0: 1}),
            (first_batch(bus), [b"new"]),
        ]:
            failures = 3
            assert await ask == expected
            assert failures < 0


async def test_a_reader_that_starts_first_creates_no_topic(settings, operator):
    place = {"kafka": settings.kafka, "prefix": settings.prefix}
    async with aclosing(newsift.feed(**place, group="desk")) as articles:
        first = asyncio.ensure_future(anext(articles))
        await until(lambda: HEALTH.waiting_calls["Kafka"])
        await asyncio.sleep(1)
        assert operator.partitions("feed") == 0
        async with open_kafka(settings.model_copy(update={"partitions": 3})) as bus:
            await bus.publish([feed_record("a")])
        assert (await first).id == "a"
    assert operator.partitions("feed") == 3


async def test_no_client_brings_a_deleted_topic_back(settings, operator):
    async with open_kafka(settings) as bus, bus.subscribe(Topic.PAGES, "extractor") as subscription:
        await bus.publish([Record(Topic.PAGES, "key", b"page")])
        await subscription.poll(1, 0.1)
        name = f"{settings.prefix}.pages"
        await asyncio.to_thread(operator.admin.delete_topics([name])[name].result)
        await asyncio.sleep(1.5)
        assert operator.partitions("pages") == 0


async def test_a_bookmark_is_kept_for_our_time_and_not_the_brokers(settings, monkeypatch):
    """A broker's own time is a minute at least, so show with a shorter one that ours counts."""
    async with open_kafka(settings) as bus:
        await bus.publish([feed_record("a")])
        (read,) = [each async for each in bus.read(Topic.FEED)]
        with monkeypatch.context() as patch:
            patch.setattr(kafka_offsets, "BOOKMARK_SECONDS", 2)
            await bus.set_bookmark(Topic.FEED, "returns", read)
            await bus.set_bookmark(Topic.FEED, "stays-away", read)
        assert await bus.bookmarks(Topic.FEED, "returns") == {0: 1}
        await settles_at({}, bus.committed, Topic.FEED, "reader.stays-away")
        assert await bus.bookmarks(Topic.FEED, "returns") == {0: 1}


async def test_a_stage_takes_up_an_added_partition(settings, operator):
    async with open_kafka(settings) as bus, bus.subscribe(Topic.PAGES, "extractor") as subscription:
        await subscription.poll(1, 0.1)
        await asyncio.to_thread(operator.add_partition, "pages")
        producer = Producer({"bootstrap.servers": settings.kafka})
        producer.produce(f"{settings.prefix}.pages", b"page", partition=1)
        assert not producer.flush(60)
        assert [each.partition for each in await next_batch(subscription)] == [1]


def cap_at_8_megabytes(request):
    """Spoil each larger size, so that the broker refuses it as a managed one would."""
    return re.sub(rb"(?<=max\.message\.bytes\0\x08)\d{8}", b"too much", request)


def forbid_sizes_and_copies(request):
    return request.replace(b"max.message", b"not.allowed").replace(b"min.insync", b"not.either")


@pytest.mark.parametrize(
    ("policy", "megabytes"), [(cap_at_8_megabytes, 8), (forbid_sizes_and_copies, 1)]
)
async def test_topics_are_created_as_large_as_allowed(broker, settings, policy, megabytes):
    async with (
        meddled(broker, settings.model_copy(update={"partitions": 6}), CREATE_TOPICS, policy) as on,
        open_kafka(on, max_wait=30) as bus,
    ):
        limit = bus.size_limit(Topic.PAGES)
        assert megabytes * MEGABYTE - 1000 < limit < megabytes * MEGABYTE
        # Together they are more than the broker takes in one request.
        await bus.publish([Record(Topic.PAGES, key, bytes(limit - 1)) for key in "abcd"])
        assert len(await values(bus, Topic.PAGES)) == 4


def set_size(operator, topic, size):
    entry = ConfigEntry("max.message.bytes", str(size), incremental_operation=AlterConfigOpType.SET)
    resource = ConfigResource("topic", f"{operator.prefix}.{topic}", incremental_configs=[entry])
    operator.admin.incremental_alter_configs([resource])[resource].result()


def create_with_defaults(operator):
    topics = [NewTopic(f"{operator.prefix}.{topic}", 1) for topic in Topic]
    for created in operator.admin.create_topics(topics).values():
        created.result()


async def rejects(bus):
    found = map(Rejected.model_validate_json, await values(bus, Topic.REJECTED))
    return {each.id: each.reason for each in found}


async def outgrow(pages):
    """Give for each page the outcome that its id names, too large for a topic of 1 MB."""
    outcomes = []
    for page in pages:
        article = Article(id=page.id, text="x" * (10 if page.id == "small" else 2 * MEGABYTE))
        if page.id == "fails":
            raise RuntimeError("a fault of ours")
        refusal = Reject(rejection(article, "extractor", "not_news", article=article))
        outcomes.append(refusal if page.id == "rejected" else Forward(article))
    return outcomes


@pytest.mark.parametrize("lowered", ["before the start", "meanwhile"])
async def test_what_a_topic_cannot_take_is_rejected(settings, operator, lowered):
    if lowered == "before the start":
        create_with_defaults(operator)
    async with open_backend(settings) as backend:
        for topic in Topic if lowered == "meanwhile" else ():
            set_size(operator, topic, MEGABYTE + 12)
        # It fits its topic, and its dead letter does not.
        noise = random.Random(0).randbytes(784_000)
        pages = [Page(id="fails", body=noise), *(Page(id=n) for n in ("rejected", "big", "small"))]
        fetched = [*pages, Page(id="huge", body=noise + noise[::-1])]
        await StageContext("crawler", backend, settings).emit([*map(Forward, fetched)])
        await drain(backend, settings, Stage("extractor", Page.model_validate_json, outgrow))
        too_large = dict.fromkeys(["huge", "fails", "big"], "too_large")
        await settles_at({**too_large, "rejected": "not_news"}, rejects, backend.bus)
        assert {each.key async for each in backend.bus.read(Topic.ARTICLES)} == {"small"}
        assert b"a fault of ours" in b"".join(await values(backend.bus, Topic.REJECTED))

        set_size(operator, "pages", 4 * MEGABYTE)
        while backend.bus.size_limit(Topic.PAGES) < 3 * MEGABYTE:
            await backend.bus.check()


def test_submit_rejects_a_file_that_cannot_fit(settings, operator, redis_url, tmp_path):
    create_with_defaults(operator)
    noise = random.Random(0).randbytes(MEGABYTE).hex()
    (tmp_path / "big.html").write_text(f"<html><body><p>{noise}</p></body></html>")
    place = ["--kafka", settings.kafka, "--redis", redis_url, "--prefix", settings.prefix]
    command("submit", tmp_path / "big.html", *place)
    record = json.loads(command("tail", "rejected", *place).stdout)
    assert record["reason"] == "too_large"
    assert re.search(r"over the limit of 1,048,\d+ for the topic pages", record["detail"])

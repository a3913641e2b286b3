"""Reading the feed from Python."""

import asyncio
import subprocess
from contextlib import ExitStack, aclosing

import pytest
from confluent_kafka import Producer

import newsift
from newsift_shared.backend import open_backend
from newsift_shared.bus.kafka import open_kafka
from newsift_shared.settings import Settings
from tests.core.support import feed_record
from tests.review.support import review
from tests.support import json_lines
from tests.support import newsift as command
from tools.cluster import NEWSIFT, wait_until
from tools.faults.kafka_admin import Operator


async def forward(bus, *texts):
    await bus.publish([*map(feed_record, texts)])


async def test_a_group_goes_on_where_it_left_off(backend, backend_settings):
    place = backend_settings.model_dump(include={"kafka", "prefix"})

    def feed(**options):
        folder = None if place["kafka"] else backend_settings.data_dir
        return newsift.feed(**place, data_dir=folder, **options)

    await forward(backend.bus, "a", "b")
    async with aclosing(feed(group="mine")) as articles:
        assert [(await anext(articles)).id for _ in range(2)] == ["a", "b"]
        await forward(backend.bus, "c")
        assert (await anext(articles)).id == "c"
    # The one in hand when the loop ended comes again.
    assert [each.id async for each in feed(group="mine", follow=False)] == ["c"]
    assert [each.id async for each in feed(group="mine", follow=False)] == []
    assert [each.id async for each in feed(follow=False)] == ["a", "b", "c"]


JUNK = [None, b"", b"\xff\x00", b"null", b'{"id": 1}', b"[" * 100_000, b'{"schema_version": 9}']


def produce(settings, topic, values, partition=0):
    producer = Producer({"bootstrap.servers": settings.kafka})
    for value in values:
        producer.produce(f"{settings.prefix}.{topic}", value, b"key", partition=partition)
    assert not producer.flush(60)


async def test_readers_pass_over_junk_and_find_added_partitions(cluster_settings, tmp_path):
    settings, out = cluster_settings, tmp_path / "tail.jsonl"
    place = settings.model_dump(include={"kafka", "prefix"})
    flags = [f"--{name}={value}" for name, value in place.items()]
    async with open_kafka(settings):
        for topic in ("feed", "rejected", "dead-letter"):
            produce(settings, topic, JUNK)
    produce(settings, "feed", [feed_record("Early bird").value])
    env = {f"NEWSIFT_{name.upper()}": value for name, value in place.items()}
    env["NEWSIFT_REDIS"] = settings.redis.get_secret_value()
    with (
        out.open("wb") as file,
        subprocess.Popen([*NEWSIFT, "tail", "-f", *flags], stdout=file) as tail,
        ExitStack() as stack,
    ):
        stack.callback(tail.kill)
        page = stack.enter_context(review(tmp_path / "data", **env))
        page.shows("Early bird")
        wait_until(out.read_text, "tail's first line")
        async with aclosing(newsift.feed(**place, group="desk")) as articles, asyncio.timeout(60):
            assert (await anext(articles)).id == "Early bird"
            Operator(**place).add_partition("feed")
            produce(settings, "feed", [*JUNK, feed_record("Late comer").value, *JUNK], partition=1)
            assert (await anext(articles)).id == "Late comer"
        page.shows("Late comer")
        wait_until(lambda: out.read_text().count("\n") > 1, "tail's second line")
    assert [each["id"] for each in json_lines(out.read_text())] == ["Early bird", "Late comer"]
    for unread in (["Late comer"], []):
        assert [a.id async for a in newsift.feed(**place, group="desk", follow=False)] == unread
    done = command("tail", "dead-letter", *flags)
    assert (done.stdout, done.stderr.count("Passed over")) == ("", len(JUNK))


async def test_a_record_of_a_newer_release_is_not_passed_over(tmp_path):
    record = feed_record("a")
    newer = record.value.replace(b'"schema_version":1', b'"schema_version":2')
    async with open_backend(Settings(data_dir=tmp_path)) as backend:
        await backend.bus.publish([record._replace(value=newer)])
    with pytest.raises(newsift.NewsiftError, match="newer newsift"):
        await anext(newsift.feed(data_dir=tmp_path, follow=False))


async def test_a_mistyped_folder_is_an_error(tmp_path):
    with pytest.raises(newsift.NewsiftError, match="Nothing has run"):
        await anext(newsift.feed(data_dir=tmp_path / "typo", follow=False))

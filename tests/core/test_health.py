"""/healthz and /readyz, and the alarms of a real service."""

import asyncio
import re

import pytest

from newsift_shared.backend import open_backend
from newsift_shared.bus import Record
from newsift_shared.messages import Topic
from newsift_shared.ops import health
from newsift_shared.settings import Settings
from newsift_shared.state import LostStateError
from tests.support import require
from tools import servers
from tools.cluster import open_cluster, wait_until
from tools.faults.kafka_admin import Operator
from tools.sentinel import ask


def test_one_stuck_loop_is_not_hidden_by_another_but_an_outage_is_no_stall(monkeypatch):
    now, process = 0, health.Health(serving=True)
    monkeypatch.setattr(health, "time", type("Clock", (), {"monotonic": lambda: now}))
    process.beat("crawl")
    now += health.STALL_SECONDS
    process.beat()
    assert not process.alive()
    with process.waiting_for("Redis"):
        assert process.alive() and not process.ready()
    assert process.alive() and process.ready()


def test_a_service_shows_a_full_redis_a_missing_topic_and_a_flush(kafka_address, tmp_path):
    require("redis-server")
    redis = servers.redis_server(tmp_path / "redis", servers.free_port())
    with servers.running(redis), open_cluster(tmp_path, kafka_address, redis.address) as cluster:
        prefix, crawler = cluster.env["NEWSIFT_PREFIX"], cluster.start("crawler")
        settings = Settings(kafka=kafka_address, redis=redis.address, prefix=prefix)

        def metric(name):
            return float(re.search(rf"(?m)^newsift_{name} (.+)", crawler.get("/metrics"))[1])

        async def command(**changes):
            async with open_backend(settings.model_copy(update=changes)) as backend:
                return await backend.bus.committed(Topic.URLS, "crawler")

        async def submit():
            async with open_backend(settings) as backend:
                await backend.bus.publish([Record(Topic.URLS, "key", b"no URL")])

        wait_until(crawler.ready, "the crawler")
        asyncio.run(submit())
        wait_until(lambda: asyncio.run(command()), "the first commit")

        ask(redis, "CONFIG", "SET", "maxmemory", 1)
        wait_until(lambda: metric("redis_memory_ratio") > 1, "a full Redis to show")
        wait_until(lambda: not crawler.ready(), "the crawler to be unready")
        assert metric('waiting_calls{server="Redis"}') and crawler.get("/healthz")
        ask(redis, "CONFIG", "SET", "maxmemory", 0)
        wait_until(crawler.ready, "the crawler to go on")

        operator = Operator(kafka_address, prefix)
        operator.admin.delete_topics([f"{prefix}.feed"])[f"{prefix}.feed"].result()
        wait_until(lambda: "there is no topic" in crawler.log.read_text(), "the topic's warning")
        assert not crawler.ready() and metric('waiting_calls{server="Kafka"}')
        asyncio.run(command(skip_lost=True))
        wait_until(crawler.ready, "the crawler to go on")

        ask(redis, "FLUSHALL")
        wait_until(lambda: "Halting" in crawler.log.read_text(), "the halt")
        wait_until(lambda: metric("state_lost"), "the alarm")
        crawler.process.terminate()
        # No restart and no command wipes the alarm away.
        with pytest.raises(LostStateError):
            asyncio.run(command())
        asyncio.run(command(skip_lost=True))
        asyncio.run(command())

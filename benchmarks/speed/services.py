"""The four services on real Kafka and Redis: their cost, and their latency at half load."""

import asyncio
import random
import statistics
import subprocess
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.meter import Meter
from newsift_crawler.frontier.queues import frontier_size
from newsift_shared.backend import Backend, open_backend
from newsift_shared.bus import Record
from newsift_shared.messages import FeedRecord, Page, Topic, now
from newsift_shared.ops.concurrency import first_of
from newsift_shared.settings import Settings
from newsift_shared.state.redis import RedisState
from tools import servers
from tools.cluster import NEWSIFT, Cluster, open_cluster
from tools.fixtures.corpus import Original, serve_corpus


class ServiceFigures(NamedTuple):
    cpu: dict[str, float]
    """Seconds for the whole archive, by stage, and for `submit`."""
    megabytes: dict[str, float]
    pages_per_second: float
    latency_95: float
    cpu_per_fetch: float
    """The crawler's seconds for a URL, at half load."""
    feed_ids: set[str]
    redis_bytes: Counter[str]
    """After the archive, by the first part of a key's name."""


def measure_services(
    archive: Path, count: int, live_pages: Sequence[Page], models: Path, folder: Path
) -> ServiceFigures:
    with ExitStack() as stack:
        running = stack.enter_context(servers.temporary_servers(folder))
        kafka, redis = running.kafka_address, running.redis.address
        originals = [Original(page.url or "", page.body or b"") for page in live_pages]
        urls = list(stack.enter_context(serve_corpus(originals, random.Random(0))))
        options = {"models": models, "partitions": 6, "group_timeout": 30}
        cluster = stack.enter_context(open_cluster(folder, kafka, redis, **options))
        meters = {each.stage: Meter(each.process.pid) for each in cluster.start_all()}
        settings = Settings(kafka=kafka, redis=redis, prefix=cluster.env["NEWSIFT_PREFIX"])

        async def both() -> ServiceFigures:
            async with open_backend(settings) as backend:
                cpu, seconds = await _backfill(cluster, backend, meters, archive)
                ids = {each.key async for each in backend.bus.read(Topic.FEED)}
                stored = await _redis_bytes(backend)
                before = meters["crawler"].sample()
                latency = await _latency(backend, meters, urls, count / seconds / 2)
                fetch = (meters["crawler"].sample() - before) / len(urls)
            megabytes = {stage: meter.megabytes for stage, meter in meters.items()}
            return ServiceFigures(cpu, megabytes, count / seconds, latency, fetch, ids, stored)

        return asyncio.run(both())


async def _backfill(
    cluster: Cluster, backend: Backend, meters: dict[str, Meter], archive: Path
) -> tuple[dict[str, float], float]:
    # Joining the groups is part of starting up.
    await asyncio.sleep(5)
    before, started = {stage: meter.sample() for stage, meter in meters.items()}, time.monotonic()
    submit = subprocess.Popen([*NEWSIFT, "submit", str(archive)], env=cluster.env)
    submitting = Meter(submit.pid)
    while submit.poll() is None or await backend.backlog():
        for meter in [*meters.values(), *([submitting] if submit.returncode is None else [])]:
            meter.sample()
        await asyncio.sleep(0.25)
    cpu = {stage: meter.sample() - before[stage] for stage, meter in meters.items()}
    return {**cpu, "submit": sum(submitting.seconds.values())}, time.monotonic() - started


async def _redis_bytes(backend: Backend) -> Counter[str]:
    state = backend.state
    assert isinstance(state, RedisState)
    sizes: Counter[str] = Counter()
    for key in await state.call("KEYS", f"{state.prefix}:k:*"):
        sizes[key.decode().split(":")[2]] += await state.call("MEMORY USAGE", key)
    return sizes


async def _latency(
    backend: Backend, meters: dict[str, Meter], urls: Sequence[str], per_second: float
) -> float:
    """Time pages from their fetch until a reader of committed records has them."""
    waits, began = [], now()

    async def send() -> None:
        started = time.monotonic()
        for number, url in enumerate(urls):
            await asyncio.sleep(started + number / per_second - time.monotonic())
            await backend.bus.publish([Record(Topic.URLS, url, url.encode())])
            if number % 10 == 0:
                for meter in meters.values():
                    meter.sample()
        await asyncio.sleep(1)
        while await frontier_size(backend.state) or await backend.backlog():
            await asyncio.sleep(1)
        await asyncio.sleep(1)

    async def receive() -> None:
        async for delivery in backend.bus.read(Topic.FEED, follow=True):
            fetched_at = FeedRecord.model_validate_json(delivery.value).fetched_at
            if fetched_at and fetched_at >= began:
                waits.append((now() - fetched_at).total_seconds())

    await first_of(send(), receive())
    return statistics.quantiles(waits, n=20)[-1]

"""One crawler with 10,000 sources and a million URLs, against one with a tenth of each.

python -m benchmarks.crawl.scale sqlite|redis [SOURCES]
"""

import asyncio
import multiprocessing
import random
import resource
import signal
import string
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import asynccontextmanager
from ipaddress import ip_address
from pathlib import Path
from unittest.mock import patch

from newsift_crawler.frontier.batching import chunks
from newsift_crawler.frontier.queues import frontier_size
from newsift_crawler.http.address_guard import Address
from newsift_crawler.service import open_stage
from newsift_crawler.sources.registry import add_sources, count_sources
from newsift_shared.backend import Backend
from newsift_shared.bus.sqlite import SqliteBus
from newsift_shared.database import open_database
from newsift_shared.messages import Origin
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.marks import Mark, put_mark
from newsift_shared.runner.tally import Result
from newsift_shared.settings import Settings, load_settings
from newsift_shared.state import State
from newsift_shared.state.redis import RedisState, open_redis
from newsift_shared.state.sqlite import SqliteState
from newsift_shared.urls import text_id
from tools import servers
from tools.fixtures.sites import Answer, Hit, Site, serving

URLS_PER_SOURCE, LINKS_PER_FEED = 100, 10
TIMED_PAGES, WEIGHED_MARKS = 4_000, 20_000
STORY = "/world/2027/council-approves-tram-line-after-long-debate-{}"
_letters = random.Random(0)
_WORDS = ["".join(_letters.choices(string.ascii_lowercase, k=6)) for _ in range(2_000)]
PAGE = Answer(f"<html><body><p>{' '.join(_letters.choices(_WORDS, k=7_000))}</p></body></html>")


class Unhindered(Backend):
    async def backlog(self) -> int:
        return 0


def answer(hit: Hit) -> Answer:
    if hit.path == "/robots.txt":
        return Answer("User-agent: *\n" + "".join(f"Disallow: /part{n}/\n" for n in range(40)))
    if hit.path != "/feed.xml":
        return PAGE
    items = (f"<item><link>{STORY.format(n)}</link></item>" for n in range(LINKS_PER_FEED))
    return Answer(f"<rss><channel>{''.join(items)}</channel></rss>")


async def on_loopback(host: str) -> list[Address]:
    """One server answers for every name."""
    return [ip_address("127.0.0.1")]


@asynccontextmanager
async def opened(settings: Settings) -> AsyncIterator[Backend]:
    with open_database(settings.data_dir) as db:
        if "redis" not in settings.model_fields_set:
            yield Unhindered(SqliteBus(db), SqliteState(db))
            return
        async with open_redis(settings) as state:
            yield Unhindered(SqliteBus(db), state)


async def usage(state: State, settings: Settings) -> tuple[float, float]:
    """Give the CPU seconds of this process and of Redis, and the bytes that State takes."""
    if not isinstance(state, RedisState):
        return time.process_time(), sum(f.stat().st_size for f in settings.data_dir.glob("*.db"))
    info = await state.call("INFO")
    return time.process_time() + info["used_cpu_sys"] + info["used_cpu_user"], info["used_memory"]


async def crawl(settings: Settings, sources: int, port: int) -> dict[str, float]:
    sites = [f"http://news{n}.test:{port}" for n in range(sources)]
    async with opened(settings) as backend:
        state, context = backend.state, StageContext("crawler", backend, settings)
        async with open_stage(settings, context) as stage:
            assert stage.background
            start = await usage(state, settings)
            for site in chunks(sites, stage.batch_size // URLS_PER_SOURCE):
                urls = [each + STORY.format(n) for each in site for n in range(URLS_PER_SOURCE)]
                messages = (f'{{"url":"{url}","backfill":true}}'.encode() for url in urls)
                await stage.process([*map(stage.parse, messages)])
            queued, admitted = await frontier_size(state), await usage(state, settings)
            for numbers in chunks(range(WEIGHED_MARKS)):
                mark = Mark("seen", 0, "3.1234567.1a2b3c4d5e6", "0123456789abcdef")
                await state.apply([put_mark(text_id(str(n)), mark, settings) for n in numbers])
            marked = await usage(state, settings)

            async def after(pages: int) -> tuple[float, int]:
                while (done := context.counts[Result("crawler", "forwarded")]) < pages:
                    assert not running.done(), running.exception()
                    await asyncio.sleep(0.1)
                return (await usage(state, settings))[0], done

            await add_sources(state, [(f"{site}/feed.xml", Origin()) for site in sites])
            running = asyncio.ensure_future(stage.background())
            while (await count_sources(state))["healthy"] < sources:
                assert not running.done(), running.exception()
                await asyncio.sleep(sources / 2_000)
            (warm, first) = await after(0)
            (end, last) = await after(first + min(TIMED_PAGES, queued // 4))
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)
    return {
        "URLs in the frontier": queued,
        "CPU ms to admit a URL": (admitted[0] - start[0]) / queued * 1000,
        "CPU ms to fetch a URL": (end - warm) / (last - first) * 1000,
        "state bytes per queued URL": (admitted[1] - start[1]) / queued,
        "state bytes per mark": (marked[1] - admitted[1]) / WEIGHED_MARKS,
        "peak MB of the crawler": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }


def crawl_alone(settings: Settings, sources: int, port: int) -> dict[str, float]:
    with patch("newsift_crawler.http.address_guard.resolve", on_loopback):
        return asyncio.run(crawl(settings, sources, port))


async def measure(store: str, sources: int) -> dict[str, float]:
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, spawn) as process:
        redis = servers.redis_server(Path(folder) / "redis", servers.free_port())
        place = {"redis": redis.address} if store == "redis" else {}
        settings = load_settings(
            data_dir=Path(folder) / "data",
            allow_network="127.0.0.1",
            host_delay=0,
            follow=True,
            max_backfill=sources * (URLS_PER_SOURCE + LINKS_PER_FEED),
            min_poll_interval=1800,
            **place,
        )
        try:
            if place:
                redis.start()
            async with serving(Site(other=answer)) as site:
                port = int(site.url.rpartition(":")[2])
                return await asyncio.wrap_future(
                    process.submit(crawl_alone, settings, sources, port)
                )
        finally:
            redis.stop(signal.SIGKILL)


def main(store: str, sources: str = "10000") -> None:
    small, large = (asyncio.run(measure(store, int(sources) // share)) for share in (10, 1))
    print(f"{store:28}{'a tenth':>14}{'all':>14}{'ratio':>8}")
    for name, figure in small.items():
        print(f"{name:28}{figure:14,.2f}{large[name]:14,.2f}{large[name] / figure:8.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])

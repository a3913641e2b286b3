"""Backfill never takes the room that live URLs need."""

import signal

from newsift_crawler.frontier.queues import ALL_JOBS, frontier_size
from newsift_shared.backend import Backend, open_backend
from newsift_shared.messages import UrlRequest
from newsift_shared.settings import Settings
from newsift_shared.state.redis import open_redis
from tests.crawler.support import ARTICLE, crawling, on_any_topic, sitemap, until
from tests.support import require
from tools import servers
from tools.fixtures.sites import Answer

PAUSED = Answer(status=429, headers={"Retry-After": "3600"})


async def test_backfill_waits_on_kafka_and_comes_back_whole(cluster_settings, serve, monkeypatch):
    waiting = [500]

    async def backlog(self):
        return waiting[0]

    monkeypatch.setattr(Backend, "backlog", backlog)
    site = await serve()
    private = site.url.replace("//", "//ann:horse@")
    bulk = [UrlRequest(url=f"{private}/{n}", backfill=True) for n in range(24)]
    async with open_backend(cluster_settings, max_wait=60) as backend:
        async with crawling(backend, max_backfill=10) as crawler:
            await crawler.stage.process(bulk)
            await crawler.submit(f"{site.url}/live")
            await until(lambda: crawler.counted("forwarded"), 90)
            assert await crawler.state.size(ALL_JOBS) <= 11
            assert await frontier_size(crawler.state) >= len(bulk)
        waiting[0] = 0
        async with crawling(backend, max_backfill=10) as one, crawling(backend, max_backfill=10):
            await until(one.stage.idle, 120)
            assert await frontier_size(one.state) == 0
        assert "horse" not in await on_any_topic(backend.bus)
    fetched = [hit.path for hit in site.hits if "authorization" in hit.headers]
    assert sorted(fetched) == sorted(f"/{n}" for n in range(24))


async def test_a_small_redis_keeps_room_for_live_urls(folder, serve, tmp_path):
    require("redis-server")
    server = servers.redis_server(tmp_path / "redis", servers.free_port(), "--maxmemory", "6mb")
    slow = await serve(other=PAUSED)
    links = [f"{slow.url}/{'story-' * 20}{n}" for n in range(10_000)]
    site = await serve({"/map": sitemap(*links)}, other=ARTICLE)
    server.start()
    try:
        async with (
            open_redis(Settings(redis=server.address)) as state,
            crawling(Backend(folder.bus, state)) as crawler,
        ):
            await crawler.submit(f"{site.url}/map")
            await until(lambda: crawler.counted("listing"), 90)
            await crawler.submit(f"{site.url}/live")
            await until(crawler.pages)
            assert crawler.counted("deferred") > 5_000
            assert await frontier_size(state) >= len(links)
    finally:
        server.stop(signal.SIGKILL)

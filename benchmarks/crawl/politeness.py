"""Two crawler replicas on Kafka and Redis, against 200 hosts of which a tenth misbehave.

python -m benchmarks.crawl.politeness
"""

import asyncio
import tempfile
from collections.abc import Sequence
from contextlib import AsyncExitStack
from itertools import cycle, pairwise
from pathlib import Path
from statistics import mean

from newsift_crawler.frontier.queues import frontier_size
from newsift_shared.backend import Backend, open_backend
from newsift_shared.bus import Record
from newsift_shared.messages import Topic
from newsift_shared.settings import Settings, load_settings
from newsift_shared.urls import url_id
from tools import servers
from tools.cluster import open_cluster, wait_until
from tools.fixtures.sites import Answer, Site, serving

HOSTS, BAD_HOSTS, URLS_PER_HOST = 200, 20, 15
DELAY = 2.0
PLACE = ("kafka", "redis", "prefix", "partitions")
FETCHED = 'newsift_fetches_total{result="ok"}'
PAGE = Answer(f"<html><body>{'<p>The council met on Tuesday.</p>' * 300}</body></html>")
FAULTS = (
    Answer(PAGE.body, wait=4),
    Answer(PAGE.body, drip=0.5),
    Answer(status=500),
    Answer(status=429, headers={"Retry-After": "5"}),
)


async def take_pages(backend: Backend) -> None:
    """Stand in for the extractor, whose backlog would otherwise stop the crawlers."""
    async with backend.bus.subscribe(Topic.PAGES, "extractor") as subscription:
        while True:
            if batch := await subscription.poll(500, 0.5):
                await subscription.commit(batch, [])
            await asyncio.sleep(0.2)


async def crawl(backend: Backend, bad_hosts: int) -> tuple[list[Site], list[Site], set[str]]:
    """Give the healthy and the bad sites with their requests, and the ids that were asked for."""
    robots = Answer("User-agent: *\nDisallow: /private")
    healthy = [Site({"/robots.txt": robots}, PAGE) for _ in range(HOSTS - BAD_HOSTS)]
    faults = cycle(FAULTS)
    bad = [Site({"/robots.txt": robots}, next(faults)) for _ in range(bad_hosts)]
    async with AsyncExitStack() as stack:
        for site in bad + healthy:
            await stack.enter_async_context(serving(site))
        urls = [
            f"{site.url}/{bad_hosts}/{n}" for site in bad + healthy for n in range(URLS_PER_HOST)
        ]
        await backend.bus.publish([Record(Topic.URLS, url, url.encode()) for url in urls])
        async with asyncio.timeout(600):
            while any(len(set(site.paths) - {"/robots.txt"}) < URLS_PER_HOST for site in healthy):
                await asyncio.sleep(0.5)
            # They recover, so that their remaining URLs must turn up too.
            for site in bad:
                site.other = PAGE
            while await frontier_size(backend.state):
                await asyncio.sleep(0.5)
    return healthy, bad, set(map(url_id, urls))


def rate(sites: Sequence[Site]) -> float:
    """Give the mean of the hosts' requests per second."""
    return mean((len(site.hits) - 1) / (site.hits[-1].at - site.hits[0].at) for site in sites)


async def measure(settings: Settings) -> None:
    async with open_backend(settings, max_wait=60) as backend:
        taker = asyncio.create_task(take_pages(backend))
        alone, _, first_ids = await crawl(backend, 0)
        healthy, bad, ids = await crawl(backend, BAD_HOSTS)
        taker.cancel()
        await asyncio.gather(taker, return_exceptions=True)
        ends = {
            topic: [delivery.key async for delivery in backend.bus.read(topic)]
            for topic in (Topic.PAGES, Topic.REJECTED, Topic.DEAD_LETTER)
        }
    ended = [key for keys in ends.values() for key in keys]
    gaps = [b.at - a.at for site in alone + healthy + bad for a, b in pairwise(site.hits)]
    lost = (first_ids | ids) - set(ended)
    share = rate(healthy) / rate(alone)
    print(f"URLs {len(first_ids | ids)}, lost {len(lost)}, twice {len(ended) - len(set(ended))}")
    print(", ".join(f"{topic} {len(keys)}" for topic, keys in ends.items()))
    print(f"shortest of {len(gaps)} gaps at one host: {min(gaps):.3f} s (delay {DELAY} s)")
    print(f"healthy hosts, requests/s: alone {rate(alone):.3f}, among bad {rate(healthy):.3f}")
    print(f"share of their own rate: {share:.1%}")
    if lost or min(gaps) < DELAY or share < 0.9:
        raise SystemExit("A target was missed.")


def main() -> None:
    chosen = {"host_delay": DELAY, "fetch_timeout": 10, "retry_delay": 0.2}
    with (
        tempfile.TemporaryDirectory() as name,
        servers.temporary_servers(Path(name)) as running,
        open_cluster(Path(name), running.kafka_address, running.redis.address, **chosen) as cluster,
    ):
        replicas = [cluster.start("crawler") for _ in range(2)]
        wait_until(lambda: all(each.ready() for each in replicas), "the crawlers")
        place = {name: cluster.env[f"NEWSIFT_{name.upper()}"] for name in PLACE}
        asyncio.run(measure(load_settings(**place)))
        for replica in replicas:
            lines = (replica.get("/metrics") or "").splitlines()
            print(*(line for line in lines if line.startswith(FETCHED)))


if __name__ == "__main__":
    main()

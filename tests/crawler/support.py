"""The real crawler stage under the real runner, and small documents to serve to it."""

import asyncio
import socket
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import pairwise

from newsift_crawler.fetcher import open_fetcher
from newsift_crawler.service import open_stage
from newsift_shared.bus import Record
from newsift_shared.messages import DeadLetter, Page, Rejected, Topic, UrlRequest
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.loop import run_stage
from newsift_shared.settings import Settings
from tools.fixtures.sites import Answer

ARTICLE = Answer("<html><body><h1>Harbour closed</h1><p>A storm closed it.</p></body></html>")
XML = {"Content-Type": "application/xml"}
QUICK = {"allow_network": "127.0.0.1", "host_delay": 0, "retry_delay": 0.02}
FOLLOW = {"follow": True, "min_poll_interval": 0.05, "max_poll_interval": 0.2}


def quick(**settings):
    return Settings(**{**QUICK, **settings})


async def fetch_once(url, settings=None):
    async with open_fetcher(settings or quick(), retries=False) as fetcher:
        return await fetcher.fetch(url)


async def reason(url, **settings):
    return getattr(await fetch_once(url, quick(**settings)), "reason", None)


async def on_any_topic(bus):
    """Give every message, with what is packed inside it, as one text."""
    values = [delivery.value for topic in Topic async for delivery in bus.read(topic)]
    letters = [DeadLetter.model_validate_json(d.value) async for d in bus.read(Topic.DEAD_LETTER)]
    return b"".join(values + [letter.payload for letter in letters]).decode()


def ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def rss(*links, **headers):
    """A link is a URL, or a URL and its age in days."""
    dated = [(link, 0) if isinstance(link, str) else link for link in links]
    items = "".join(
        f"<item><title>About {url}</title><link>{url}</link>"
        f"<pubDate>{format_datetime(ago(days))}</pubDate></item>"
        for url, days in dated
    )
    return Answer(f"<rss><channel>{items}</channel></rss>", headers={**XML, **headers})


def sitemap(*links, index=False):
    root, entry = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    dated = [(link, None) if isinstance(link, str) else link for link in links]
    entries = "".join(
        f"<{entry}><loc>{url}</loc>"
        + ("" if days is None else f"<lastmod>{ago(days).date()}</lastmod>")
        + f"</{entry}>"
        for url, days in dated
    )
    namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return Answer(f'<{root} xmlns="{namespace}">{entries}</{root}>', headers=XML)


def redirect(location, status=302):
    return Answer(status=status, headers={"Location": location})


def in_turn(*answers):
    """Give these answers one after another, and then the last for ever."""
    left = list(answers)
    return lambda hit: left.pop(0) if left[1:] else left[0]


def gaps(site):
    return [later.at - earlier.at for earlier, later in pairwise(site.hits)]


def closed_port():
    """Give a socket that is ours and bound, but does not listen, and its URL."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    return holder, f"http://127.0.0.1:{holder.getsockname()[1]}"


async def until(condition, seconds=30):
    async with asyncio.timeout(seconds):
        while True:
            result = condition()
            if await result if asyncio.iscoroutine(result) else result:
                return
            await asyncio.sleep(0.02)


@dataclass
class Crawler:
    context: StageContext
    stage: object = None

    @property
    def state(self):
        return self.context.state

    def counted(self, name):
        """Count this run's outcomes by kind or by reason."""
        return sum(n for result, n in self.context.counts.items() if name in result[1:])

    async def submit(self, *given):
        values = [each.encode() if isinstance(each, str | UrlRequest) else each for each in given]
        await self.context.backend.bus.publish([Record(Topic.URLS, "", each) for each in values])

    async def drain(self, *given):
        async def drained():
            bus = self.context.backend.bus
            return not await bus.lag(Topic.URLS, "crawler") and await self.stage.idle()

        await self.submit(*given)
        await until(drained)

    async def pages(self):
        return await self._read(Topic.PAGES, Page)

    async def fetched(self):
        """Give the last part of each page's URL, in order."""
        return [page.url.rpartition("/")[2] for page in await self.pages()]

    async def rejected(self):
        return await self._read(Topic.REJECTED, Rejected)

    async def reasons(self):
        return [record.reason for record in await self.rejected()]

    async def dead(self):
        return await self._read(Topic.DEAD_LETTER, DeadLetter)

    async def _read(self, topic, kind):
        return [
            kind.model_validate_json(d.value) async for d in self.context.backend.bus.read(topic)
        ]


@asynccontextmanager
async def crawling(backend, **settings):
    crawler = Crawler(StageContext("crawler", backend, quick(**settings)))
    async with open_stage(crawler.context.settings, crawler.context) as crawler.stage:
        running = asyncio.create_task(run_stage(crawler.stage, crawler.context, asyncio.Event()))
        try:
            yield crawler
        finally:
            if running.done():
                running.result()
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)

"""Fetching, extracting and judging with no bus and no state, in the order of the input."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Generic, TypeVar

from newsift.inputs import Item
from newsift.pipeline.intake import batches
from newsift_crawler.fetcher import Visitor, open_visitor
from newsift_extractor.pool import Pool, WorkerCrash, open_pool
from newsift_extractor.service import refuse_stale
from newsift_shared.messages import Article, Page, Rejected, UrlRequest, rejection
from newsift_shared.ops.concurrency import all_of, available_cpus
from newsift_shared.settings import Settings

T = TypeVar("T")
Lane = asyncio.Queue[T | Rejected | Exception | None]

ITEMS_AHEAD = 32
PAGES_AHEAD = 4


async def for_each_article(
    items: Iterator[Item],
    settings: Settings,
    work: Callable[[Article], T],
    deliver: Callable[[T | Rejected], None],
    *,
    labelled: bool = False,
) -> None:
    """Run `work` on each article in a thread, and deliver its result or why there is no article.

    A `labelled` item stands for exactly one page, whatever its age. Others may be feeds.
    """
    async with AsyncExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(available_cpus()))
        pool = await stack.enter_async_context(open_pool(settings))
        visitor = await stack.enter_async_context(open_visitor(settings))
        await _Reader(settings, labelled, visitor, pool, threads, work).read(items, deliver)


@dataclass(frozen=True)
class _Reader(Generic[T]):
    settings: Settings
    labelled: bool
    visitor: Visitor
    pool: Pool
    threads: ThreadPoolExecutor
    work: Callable[[Article], T]

    async def read(self, items: Iterator[Item], deliver: Callable[[T | Rejected], None]) -> None:
        """Give each item a lane for its results. Lanes fill side by side and empty in turn."""
        lanes: asyncio.Queue[Lane[T] | None] = asyncio.Queue(ITEMS_AHEAD)
        tasks: set[asyncio.Task[None]] = set()

        async def open_lanes() -> None:
            async for batch in batches(items):
                for item in batch:
                    lane: Lane[T] = asyncio.Queue(PAGES_AHEAD)
                    await lanes.put(lane)
                    tasks.add(task := asyncio.create_task(self._fill(lane, item)))
                    task.add_done_callback(tasks.discard)
            await lanes.put(None)

        async def empty_lanes() -> None:
            while (lane := await lanes.get()) is not None:
                while (result := await lane.get()) is not None:
                    if isinstance(result, Exception):
                        raise result
                    deliver(result)

        try:
            await all_of(open_lanes(), empty_lanes())
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _fill(self, lane: Lane[T], item: Item) -> None:
        try:
            async for page in self._pages(item):
                await lane.put(page if isinstance(page, Rejected) else await self._result(page))
        except Exception as error:
            await lane.put(error)
        await lane.put(None)

    async def _pages(self, item: Item) -> AsyncIterator[Page | Rejected]:
        if not isinstance(item, UrlRequest):
            yield item
        elif self.labelled:
            yield await self.visitor.fetch(item)
        else:
            async for page in self.visitor.pages(item):
                yield page

    async def _result(self, page: Page) -> T | Rejected:
        try:
            [article] = await self.pool.extract([page])
        except WorkerCrash as error:
            return rejection(page, "extractor", "failed", detail=str(error))
        if not self.labelled:
            article = refuse_stale(page, article, self.settings)
        if isinstance(article, Rejected):
            return article
        return await asyncio.get_running_loop().run_in_executor(self.threads, self.work, article)

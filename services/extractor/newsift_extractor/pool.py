"""Extraction in worker processes, so that a page which stalls or crashes costs only itself."""

import asyncio
import signal
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import asynccontextmanager

from pebble import ProcessExpired, ProcessPool

from newsift_extractor.metadata.language import load_identifier, with_language
from newsift_extractor.worker import WorkerContext, keep_heap_small, prepare, read_in_time
from newsift_shared.messages import Article, Page, Rejected, rejection
from newsift_shared.ops.concurrency import available_cpus
from newsift_shared.settings import Settings

MAX_CRASHES = 3
MAX_STARTS = 10
# One parent keeps about this many busy.
MAX_DEFAULT_WORKERS = 8
# A new process gives back the memory that a huge page left behind.
HUGE_PAGE_BYTES = 4_000_000
PAGES_PER_PROCESS = 5_000


class WorkerCrash(Exception):
    """Worker after worker died or failed to start, and the page is still unread."""


class _Slot:
    """One worker, started when first needed.

    Each has a pool to itself: workers of one pool share a lock, which a killed one may take along.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._pool: ProcessPool | None = None

    async def read(self, page: Page) -> Article | Rejected:
        crashes = 0
        for _ in range(MAX_STARTS):
            try:
                return await self._read_once(page)
            except (ProcessExpired, BrokenExecutor, TimeoutError) as error:
                await self.stop()
                if getattr(error, "exitcode", None) == -signal.SIGPROF:
                    detail = f"Extraction took more than {self._seconds:g} seconds."
                    return rejection(page, "extractor", "extract_timeout", detail=detail)
                # A pool breaks when its worker dies before taking the page, which is not to blame.
                crashes += not isinstance(error, BrokenExecutor)
                if crashes == MAX_CRASHES:
                    raise WorkerCrash(f"{crashes} workers died on this page: {error!r}") from None
        raise WorkerCrash(f"No extraction worker has started in {MAX_STARTS} tries.")

    async def _read_once(self, page: Page) -> Article | Rejected:
        if self._pool is None or not self._pool.active:
            await self.stop()
            self._pool = ProcessPool(1, PAGES_PER_PROCESS, prepare, context=WorkerContext())
        future = self._pool.schedule(read_in_time, (page, self._seconds))
        # A worker that hangs without using the processor is found by the clock.
        async with asyncio.timeout(60 + 10 * self._seconds):
            result = await asyncio.wrap_future(future)
        if len(page.body or b"") > HUGE_PAGE_BYTES:
            await self.stop()
        return result

    async def stop(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.stop()  # type: ignore[no-untyped-call]
            await asyncio.to_thread(pool.join)


class Pool:
    def __init__(self, workers: int, seconds: float) -> None:
        self._slots = [_Slot(seconds) for _ in range(workers)]
        # The last used comes first, so a trickle of pages keeps to one process.
        self._free = asyncio.LifoQueue[_Slot]()
        for slot in self._slots:
            self._free.put_nowait(slot)

    async def extract(self, pages: Sequence[Page]) -> list[Article | Rejected]:
        """Give one result for each page, in order. A failure is raised once the rest are done."""
        tasks = [asyncio.create_task(self._extract(page)) for page in pages]
        await asyncio.gather(*tasks, return_exceptions=True)
        return [task.result() for task in tasks]

    async def _extract(self, page: Page) -> Article | Rejected:
        slot = await self._free.get()
        try:
            result = await slot.read(page)
        finally:
            self._free.put_nowait(slot)
        # The next page goes out before this one's language is worked out.
        await asyncio.sleep(0)
        return with_language(page, result)

    async def close(self) -> None:
        await asyncio.gather(*(slot.stop() for slot in self._slots))


@asynccontextmanager
async def open_pool(settings: Settings) -> AsyncIterator[Pool]:
    keep_heap_small()
    await asyncio.to_thread(load_identifier)
    workers = settings.extract_workers or min(available_cpus(), MAX_DEFAULT_WORKERS)
    pool = Pool(workers, settings.extract_timeout)
    try:
        yield pool
    finally:
        await pool.close()

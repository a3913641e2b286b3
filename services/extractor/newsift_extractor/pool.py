"""Extraction in worker processes, so that a page which stalls or crashes costs only itself."""

import asyncio
import ctypes
import os
import pickle
import platform
import signal
import sys
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress

from newsift_extractor.article import result_of, source_of
from newsift_extractor.draft import HEADER, Draft, RawPage
from newsift_extractor.text import tidy
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Article, Page, Rejected
from newsift_shared.ops.concurrency import available_cpus
from newsift_shared.settings import Settings

WORKER = ("-m", "newsift_extractor.worker")
MAX_CRASHES = 3
# One parent keeps about this many busy.
MAX_DEFAULT_WORKERS = 8
# A new process gives back the memory that a huge page left behind.
HUGE_PAGE_BYTES = 4_000_000
PAGES_PER_PROCESS = 5_000
# Options of glibc's mallopt.
TRIM_THRESHOLD, MMAP_THRESHOLD, ARENA_MAX = -1, -3, -8


class WorkerCrash(Exception):
    """A worker failed on the page, or one after another died, and the page is still unread."""


class _Slot:
    """One worker, replaced whenever it ends."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._process: Process | None = None
        self._pages_read = 0

    async def read(self, source: RawPage) -> Draft:
        for _ in range(MAX_CRASHES):
            process = await self.start()
            try:
                # A worker that hangs without using the processor is found by the clock.
                async with asyncio.timeout(60 + 10 * self._seconds):
                    answer = await self._ask(process, source)
            except TimeoutError:
                await self.stop()
                continue
            except asyncio.CancelledError:
                # Its answer would be taken for the next page's.
                await self.stop()
                raise
            self._pages_read += 1
            if self._pages_read >= PAGES_PER_PROCESS or len(source.body or b"") > HUGE_PAGE_BYTES:
                await self.stop()
            if isinstance(answer, Draft):
                return answer
            if isinstance(answer, str):
                raise WorkerCrash(f"Extraction failed: {answer}")
            if answer == -signal.SIGPROF:
                detail = f"Extraction took more than {self._seconds:g} seconds."
                return Draft(title=tidy(source.title or ""), refusal=("extract_timeout", detail))
        raise WorkerCrash(
            f"{MAX_CRASHES} workers died on this page, the last with status {process.returncode}."
        )

    async def _ask(self, process: Process, source: RawPage) -> Draft | str | int:
        """Give the worker's answer, or its exit status if it dies."""
        assert process.stdin and process.stdout
        process.stdin.write(pickle.dumps((source, self._seconds)))
        try:
            (size,) = HEADER.unpack(await process.stdout.readexactly(HEADER.size))
            answer: Draft | str = pickle.loads(await process.stdout.readexactly(size))
        except asyncio.IncompleteReadError:
            return await process.wait()
        return answer

    async def start(self) -> Process:
        if self._process is None or self._process.returncode is not None:
            await self.stop()
            self._pages_read = 0
            # With the parent's import path and no other, and out of reach of the terminal's Ctrl-C.
            path = os.pathsep.join(each or "." for each in map(str, sys.path))
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", *WORKER),
                stdin=PIPE,
                stdout=PIPE,
                env=os.environ | {"PYTHONPATH": path},
                start_new_session=True,
            )
        return self._process

    async def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            with suppress(ProcessLookupError):
                if process.returncode is None:
                    os.kill(process.pid, signal.SIGKILL)
            assert process.stdin
            process.stdin.close()
            await process.communicate()


class Pool:
    def __init__(self, settings: Settings) -> None:
        workers = settings.extract_workers or min(available_cpus(), MAX_DEFAULT_WORKERS)
        self._slots = [_Slot(settings.extract_timeout) for _ in range(workers)]
        self._markdown = settings.text_format == "markdown"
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
            draft = await slot.read(source_of(page, self._markdown))
        finally:
            self._free.put_nowait(slot)
        # The next page goes out before this one is finished.
        await asyncio.sleep(0)
        return result_of(page, draft)

    async def start(self) -> None:
        """Let the first worker get ready while the caller loads what else it needs."""
        await self._slots[-1].start()

    async def close(self) -> None:
        await asyncio.gather(*(slot.stop() for slot in self._slots))


@asynccontextmanager
async def open_pool(settings: Settings) -> AsyncIterator[Pool]:
    """Open a pool on the running event loop, in whichever thread that is."""
    _keep_heap_small()
    pool = Pool(settings)
    try:
        await pool.start()
        yield pool
    finally:
        await pool.close()


def _keep_heap_small() -> None:
    """Fix glibc's malloc thresholds, which would otherwise grow to the largest block seen."""
    if platform.libc_ver()[0] == "glibc":
        choices = {TRIM_THRESHOLD: MEGABYTE, MMAP_THRESHOLD: MEGABYTE // 2, ARENA_MAX: 2}
        for option, value in choices.items():
            ctypes.CDLL(None).mallopt(option, value)

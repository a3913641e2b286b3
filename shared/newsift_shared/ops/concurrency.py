"""Helpers for asyncio and threads: task groups, a read-write lock, a parallel map."""

import asyncio
import queue
import threading
from collections.abc import (
    AsyncGenerator,
    AsyncIterator,
    Callable,
    Coroutine,
    Iterable,
    Iterator,
    Sequence,
)
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, TypeVar

from joblib import cpu_count

T = TypeVar("T")
U = TypeVar("U")
ITEMS_IN_HAND = 64


def available_cpus() -> int:
    """Count usable cores. Unlike os.cpu_count, this follows affinity and container quotas."""
    return int(cpu_count())


async def first_of(*jobs: Coroutine[Any, Any, object]) -> None:
    """Run jobs until one ends, then cancel the others. Its error is raised as it is."""
    await _race(jobs, asyncio.FIRST_COMPLETED)


async def all_of(*jobs: Coroutine[Any, Any, object]) -> None:
    """Run jobs until all end, or one fails. Its error is raised as it is."""
    await _race(jobs, asyncio.FIRST_EXCEPTION)


async def _race(jobs: Sequence[Coroutine[Any, Any, object]], until: str) -> None:
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        done, _ = await asyncio.wait(tasks, return_when=until)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in done:
        task.result()


@dataclass
class ReadWriteLock:
    """A fair asyncio lock with many shared holders or one exclusive holder.

    The stages of one process share it. A message that may have crashed the process is run under the
    exclusive lock, so that another crash can only be its fault.
    """

    entrance: asyncio.Lock = field(default_factory=asyncio.Lock)
    left: asyncio.Event = field(default_factory=asyncio.Event)
    working: int = 0

    @asynccontextmanager
    async def shared(self) -> AsyncIterator[None]:
        async with self.entrance:
            self.working += 1
        try:
            yield
        finally:
            self.working -= 1
            self.left.set()

    @asynccontextmanager
    async def exclusive(self) -> AsyncIterator[None]:
        async with self.entrance:
            while self.working:
                self.left.clear()
                await self.left.wait()
            yield


def parallel_map(work: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """Map on a thread for each core, in order, with few items in memory. Encoders free the GIL."""
    rest = iter(items)
    with ThreadPoolExecutor(available_cpus()) as pool:
        while batch := list(islice(rest, ITEMS_IN_HAND)):
            yield from pool.map(work, batch)


async def batches_from_thread(items: Iterator[T], size: int) -> AsyncGenerator[list[T], None]:
    """Read a blocking iterator on a daemon thread, so that a silent pipe cannot hold up an exit."""
    loop, arrived = asyncio.get_running_loop(), asyncio.Event()
    waiting: queue.Queue[T | Exception] = queue.Queue(size)
    abandoned = threading.Event()

    def hand_over(value: T | Exception) -> None:
        # A caller that has left must not cost a thread and an open file for good.
        while not abandoned.is_set():
            with suppress(queue.Full):
                waiting.put(value, timeout=1)
                break
        with suppress(RuntimeError):  # The loop is closed.
            loop.call_soon_threadsafe(arrived.set)

    def read() -> None:
        try:
            while not abandoned.is_set():
                hand_over(next(items))
        except Exception as end:
            hand_over(end)

    threading.Thread(target=read, daemon=True).start()
    try:
        while True:
            await arrived.wait()
            if not waiting.full():
                # A moment's wait fills the batch, which saves many synced writes.
                await asyncio.sleep(0.005)
            arrived.clear()
            values = [waiting.get() for _ in range(waiting.qsize())]
            if batch := [value for value in values if not isinstance(value, Exception)]:
                yield batch
            if values and isinstance(values[-1], StopIteration):
                return
            if values and isinstance(values[-1], Exception):
                raise values[-1]
    finally:
        abandoned.set()

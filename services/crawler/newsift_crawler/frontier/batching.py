"""Group commit: the changes of many visits share one durable write."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

from newsift_shared.state import Expected, State, Write

T = TypeVar("T")
R = TypeVar("R")

CHUNK = 500


class Change(NamedTuple):
    writes: Sequence[Write]
    expect: Expected


def chunks(items: Sequence[T], size: int = CHUNK) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


async def apply_each(state: State, changes: Sequence[Change]) -> list[bool]:
    """Apply independent changes in one write, bisecting on a conflict. Tell which were made."""
    writes = [write for change in changes for write in change.writes]
    expect = {key: value for change in changes for key, value in change.expect.items()}
    if not writes or await state.apply(writes, expect):
        return [True] * len(changes)
    if len(changes) == 1:
        return [False]
    half = len(changes) // 2
    return await apply_each(state, changes[:half]) + await apply_each(state, changes[half:])


class Batcher(Generic[T, R]):
    """Runs one batch at a time. Whatever is submitted meanwhile goes into the next."""

    def __init__(self, write: Callable[[Sequence[T]], Awaitable[Sequence[R]]]) -> None:
        self.write = write
        self.waiting: asyncio.Queue[tuple[T, asyncio.Future[R]]] = asyncio.Queue()

    async def submit(self, item: T) -> R:
        result: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self.waiting.put_nowait((item, result))
        return await result

    async def run(self) -> None:
        while True:
            await self._write_batch()

    async def _write_batch(self) -> None:
        batch = [await self.waiting.get()]
        batch += [self.waiting.get_nowait() for _ in range(self.waiting.qsize())]
        results = await self.write([item for item, _ in batch])
        for (_, future), result in zip(batch, results, strict=True):
            if not future.done():
                future.set_result(result)

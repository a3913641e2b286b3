"""Retrying with exponential backoff and jitter, for a server that is down."""

import asyncio
import logging
import random
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from typing import TypeVar

from newsift_shared.errors import NewsiftError
from newsift_shared.ops.health import HEALTH

T = TypeVar("T")
FIRST_PAUSE_SECONDS = 0.2
MAX_PAUSE_SECONDS = 10

log = logging.getLogger(__name__)


async def retry(
    server: str,
    transient: tuple[type[BaseException], ...],
    call: Callable[[], Awaitable[T]],
    max_wait: float | None = None,
) -> T:
    """Repeat `call` while it raises a `transient` error: for `max_wait` seconds, or for ever."""
    clock = asyncio.get_running_loop().time
    started, pause = clock(), FIRST_PAUSE_SECONDS
    with ExitStack() as outage:
        while True:
            try:
                return await _cancellable(call)
            except transient as error:
                cause = str(error).rstrip(".") or type(error).__name__
                if max_wait is not None and clock() - started > max_wait:
                    raise NewsiftError(f"{server} cannot be used ({cause}).") from None
            if pause == FIRST_PAUSE_SECONDS:
                outage.enter_context(HEALTH.waiting_for(server))
            log.warning("Waiting for %s (%s)", server, cause)
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(pause * 2, MAX_PAUSE_SECONDS)


async def _cancellable(call: Callable[[], Awaitable[T]]) -> T:
    """Await `call`, and re-raise a cancellation that Python 3.11's wait_for swallowed in it."""
    task = asyncio.current_task()
    assert task is not None
    requests = task.cancelling()
    try:
        return await call()
    finally:
        if task.cancelling() > requests:
            raise asyncio.CancelledError

"""Ctrl-C and SIGTERM: finish the work in hand, but never hang."""

import asyncio
import os
import signal
from collections.abc import Callable, Coroutine
from typing import Any

from newsift.cli.terminal import stderr
from newsift_shared.ops.lifecycle import Lifecycle

GRACE_SECONDS = 25


def run_until_stopped(work: Callable[[Lifecycle], Coroutine[Any, Any, None]]) -> int | None:
    """Run `work`, and ask it to stop at the first signal. Give that signal's number, if any."""
    received: list[int] = []

    def leave(number: int) -> None:
        # Safe at any moment, as SIGKILL is. A thread that loads a model cannot be asked to stop.
        stderr.show_cursor()
        os._exit(128 + number)

    async def main() -> None:
        loop, lifecycle = asyncio.get_running_loop(), Lifecycle()

        def on_signal(number: int) -> None:
            if received or not lifecycle.running.is_set():
                leave(number)
            received.append(number)
            lifecycle.stop.set()
            loop.call_later(GRACE_SECONDS, leave, number)

        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, on_signal, number)
        await work(lifecycle)

    asyncio.run(main())
    return received[0] if received else None

"""Showing a run while it lasts, and summing it up."""

import asyncio
import logging
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any

from rich.live import Live
from rich.spinner import Spinner

from newsift.cli.terminal import plain, say, stderr
from newsift_shared.ops.concurrency import first_of
from newsift_shared.ops.logs import log_to
from newsift_shared.runner.tally import Funnel, Result

UNATTENDED_SECONDS = 30


class PlainLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage(), "yellow")


def log_for_people() -> None:
    log_to(PlainLog(), "warning")


def describe_run(counts: Counter[Result]) -> str:
    funnel = Funnel.of(counts)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in funnel.rejected.most_common())
    parts = [
        f"{funnel.forwarded:,} forwarded",
        f"{funnel.rejected.total():,} rejected" + (f" ({reasons})" if reasons else ""),
        f"{funnel.seen:,} already seen",
        f"{funnel.dead_letters:,} failed",
    ]
    if funnel.passed_over:
        parts.append(f"{funnel.passed_over:,} old or undated links passed over")
    return ", ".join(parts)


async def with_progress(
    work: Coroutine[Any, Any, None],
    describe: Callable[[], str],
    running: asyncio.Event | None = None,
) -> None:
    """Show a live line on a terminal, and elsewhere a line now and then."""

    async def show() -> None:
        # Loading models has progress bars of its own.
        if running:
            await running.wait()
        shown = describe()
        while not stderr.is_terminal:
            await asyncio.sleep(UNATTENDED_SECONDS)
            if describe() != shown:
                say(f"So far: {(shown := describe())}")
        spinner = Spinner("dots")
        with Live(spinner, console=stderr, transient=True, redirect_stdout=False):
            while True:
                spinner.update(text=plain(describe()))
                await asyncio.sleep(0.2)

    await first_of(work, show())

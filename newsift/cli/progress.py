"""Showing a run while it lasts, and summing it up."""

import asyncio
import logging
import traceback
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
    """One line a record, with its exception. A traceback is shown once for each place."""

    def __init__(self) -> None:
        super().__init__()
        self._places: set[tuple[object, ...]] = set()

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if error is None:
            say(record.getMessage(), "yellow")
            return
        say(f"{record.getMessage()}: {traceback.format_exception_only(error)[0].strip()}", "yellow")
        frames = traceback.extract_tb(error.__traceback__)
        place = (type(error), *((frame.filename, frame.lineno) for frame in frames))
        if place not in self._places:
            self._places.add(place)
            for line in "".join(traceback.format_exception(error)).splitlines():
                say(f"  {line}", "dim")


def log_for_people() -> None:
    log_to(PlainLog(), "warning")


def describe_run(counts: Counter[Result]) -> str:
    funnel = Funnel.of(counts)
    parts = [
        f"{funnel.forwarded:,} forwarded",
        _by_cause(funnel.rejected, "rejected"),
        f"{funnel.seen:,} already seen",
    ]
    if funnel.dead_letters or not funnel.failed_enrichments:
        parts.append(f"{funnel.dead_letters:,} failed")
    if failed := funnel.failed_enrichments:
        parts.append(_by_cause(failed, f"failed enrichment{'s' * (failed.total() > 1)}"))
    if funnel.passed_over:
        parts.append(f"{funnel.passed_over:,} old or undated links passed over")
    return ", ".join(parts)


def _by_cause(counts: Counter[str], what: str) -> str:
    causes = ", ".join(f"{count:,} {cause}" for cause, count in counts.most_common())
    return f"{counts.total():,} {what}" + (f" ({causes})" if causes else "")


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

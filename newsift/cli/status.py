"""`newsift tail` and `newsift status`."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Annotated

import typer
from pydantic_core import from_json, to_json
from rich.table import Table

from newsift.cli.app import app
from newsift.cli.options import PLACE_FLAGS, WatchOption, with_settings
from newsift.cli.progress import describe_run, log_for_people
from newsift.cli.terminal import plain, stdout, write_json_line
from newsift_shared.backend import Backend, open_bus, open_existing_backend
from newsift_shared.bus.outputs import OUTPUTS, read_output
from newsift_shared.messages import Topic
from newsift_shared.messages.watches import has_watch
from newsift_shared.runner.stage import ROUTES
from newsift_shared.runner.tally import STAGES, Funnel, read_tally
from newsift_shared.settings import Settings

OUTCOMES = ("forwarded", "rejected", "dead_letter")


def on_backend(settings: Settings, work: Callable[[Backend], Awaitable[None]]) -> None:
    async def main() -> None:
        async with open_existing_backend(settings) as backend:
            await work(backend)

    log_for_people()
    asyncio.run(main())


def _topic(name: str, settings: Settings) -> Topic:
    """Also take the name that Kafka shows, and that of the `dead-letters` command."""
    short = name.removeprefix(f"{settings.prefix}.").replace("dead-letters", Topic.DEAD_LETTER)
    if short not in list(Topic):
        raise typer.BadParameter(f"{name!r} is not one of {', '.join(Topic)}")
    return Topic(short)


@app.command(rich_help_panel="Look and mend")
@with_settings(*PLACE_FLAGS)
def tail(
    settings: Settings,
    topic: Annotated[str, typer.Argument(help=f"One of {', '.join(Topic)}.")] = "feed",
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Wait for more, rather than end.")
    ] = False,
    watch: WatchOption = None,
) -> None:
    """Print what a topic holds, as JSON Lines."""
    chosen = _topic(topic, settings)
    if watch is not None and chosen not in (Topic.FEED, Topic.UPDATES):
        raise typer.BadParameter("--watch is for the feed and its updates")

    def is_wanted(record: object) -> bool:
        article = getattr(record, "article", record)
        return record is not None and has_watch(getattr(article, "watches", []), watch)

    async def main() -> None:
        # A follower waits for a cluster to start, but a missing data folder is a typo.
        async with open_bus(settings, waits=follow and settings.kafka is not None) as bus:
            async for delivery in bus.read(chosen, follow=follow):
                if chosen not in OUTPUTS or is_wanted(read_output(OUTPUTS[chosen], delivery)):
                    write_json_line(_as_json(delivery.value))

    log_for_people()
    asyncio.run(main())


def _as_json(value: bytes) -> bytes:
    """Other programs may have sent a bare URL, or JSON over several lines."""
    try:
        return to_json(from_json(value, allow_inf_nan=False), inf_nan_mode="null")
    except ValueError:
        return to_json(value.decode(errors="replace"))


async def waiting_work(backend: Backend) -> tuple[dict[str, int], int]:
    """Give each stage's lag, and the frontier's size.

    They are read from upstream down, so that work which moves on meanwhile is not missed.
    """
    from newsift_crawler.frontier.queues import frontier_size

    lags, frontier = {}, 0
    for stage, (topic, _) in ROUTES.items():
        lags[stage] = await backend.bus.lag(topic, stage)
        if topic is Topic.URLS:
            frontier = await frontier_size(backend.state)
    return lags, frontier


@app.command(rich_help_panel="Look and mend")
@with_settings(*PLACE_FLAGS)
def status(
    settings: Settings,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show each stage's lag, and what has become of all inputs so far."""

    async def work(backend: Backend) -> None:
        lags, frontier = await waiting_work(backend)
        counts = await read_tally(backend.state)
        stages = {
            stage: {"lag": lags.get(stage, 0), **dict.fromkeys(OUTCOMES, 0)} for stage in STAGES
        }
        for result, count in counts.items():
            if result.outcome in OUTCOMES:
                stages[result.stage][result.outcome] += count
        if as_json:
            report = {"stages": stages, "frontier": frontier, **Funnel.of(counts)._asdict()}
            write_json_line(json.dumps(report).encode())
            return
        table = Table("stage", box=None)
        for name in ("lag", "sent on", "rejected", "failed"):
            table.add_column(name, justify="right")
        for stage, row in stages.items():
            table.add_row(stage, *(f"{count:,}" for count in row.values()))
        stdout.print(table)
        stdout.print(
            plain(f"{frontier:,} URLs wait to be fetched. So far: {describe_run(counts)}.")
        )

    on_backend(settings, work)

"""`newsift export`."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from newsift.cli.app import app
from newsift.cli.options import PLACE_FLAGS, WatchOption, with_settings
from newsift.cli.progress import log_for_people
from newsift.cli.replay import Since
from newsift.cli.terminal import say
from newsift_shared.backend import open_bus
from newsift_shared.messages.watches import has_watch
from newsift_shared.settings import Settings


@app.command(rich_help_panel="For an LLM")
@with_settings(*PLACE_FLAGS)
def export(
    settings: Settings,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="Ends in .parquet, .csv or .jsonl. It is replaced.")
    ],
    since: Since = None,
    watch: WatchOption = None,
) -> None:
    """Write the feed as a table with fixed columns, each article in its latest revision."""
    from newsift.briefing import export as exporting
    from newsift.briefing.stored import stored_articles

    writer = exporting.writer_for(out)

    async def work() -> int:
        async with open_bus(settings, waits=False) as bus:
            stored = stored_articles(bus, since)
            wanted = (each async for each in stored if has_watch(each.record.watches, watch))
            return await exporting.export(wanted, out, writer)

    log_for_people()
    count = asyncio.run(work())
    say(f"Wrote {count:,} record{'s' * (count != 1)} to {out}.")
    if watch and not count:
        say("A watch marks the articles that arrive after it is added. See `newsift watch list`.")

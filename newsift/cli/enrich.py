"""`newsift enrich`."""

import asyncio
from typing import Annotated

import typer

from newsift.cli.app import app
from newsift.cli.options import MODEL_FLAGS, ColumnOption, with_settings
from newsift.cli.progress import log_for_people
from newsift.cli.terminal import say, write_json_line
from newsift.inputs import parse_overrides
from newsift_shared.settings import Settings
from newsift_shared.settings.enricher import EnricherSettings

# Nothing is filtered here.
FLAGS = [n for n in EnricherSettings.model_fields if n not in ("max_per_story", "only_watched")]


@app.command(rich_help_panel="One machine")
@with_settings(*MODEL_FLAGS, *FLAGS)
def enrich(
    file: Annotated[
        str, typer.Argument(help="A table with text, and optionally title and language; or -.")
    ],
    settings: Settings,
    column: ColumnOption = None,
) -> None:
    """Print each row of a table with its enrichment added, as JSON Lines."""
    from newsift.pipeline.enrich_table import enrich_table

    log_for_people()
    unfiltered = settings.model_copy(update={"max_per_story": None})
    counts = asyncio.run(enrich_table(file, parse_overrides(column), unfiltered, write_json_line))
    rows = counts.pop("rows", 0)
    remarks = "".join(f", {count:,} {what}" for what, count in counts.items())
    say(f"{rows:,} row{'s' * (rows != 1)}{remarks}.")

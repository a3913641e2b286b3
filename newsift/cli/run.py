"""`newsift run` and `newsift submit`."""

import asyncio
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from newsift.cli.app import app
from newsift.cli.options import MODEL_FLAGS, PLACE_FLAGS, ColumnOption, with_settings
from newsift.cli.progress import describe_run, log_for_people, with_progress
from newsift.cli.signals import run_until_stopped
from newsift.cli.terminal import say
from newsift.inputs import check_inputs, parse_overrides
from newsift_shared.errors import NewsiftError
from newsift_shared.ops.lifecycle import Lifecycle
from newsift_shared.runner.tally import INPUT_STAGE, Funnel, Result
from newsift_shared.settings import Settings
from newsift_shared.settings.classifier import ClassifierSettings
from newsift_shared.settings.crawler import CrawlerSettings
from newsift_shared.settings.enricher import EnricherSettings
from newsift_shared.settings.extractor import ExtractorSettings

if TYPE_CHECKING:
    from newsift.pipeline.local import LocalRun

STAGE_FLAGS = (
    *("max_age", "remember", "copy_window", "retention", "max_failure_rate", *MODEL_FLAGS),
    *(CrawlerSettings, ExtractorSettings, ClassifierSettings, EnricherSettings),
)
INPUTS = typer.Argument(
    metavar="INPUT",
    show_default=False,
    help="A URL (article, feed, sitemap, home page), a file (URL list, OPML, WARC, HTML, "
    "table of articles), a folder, or - for stdin.",
)
Again = Annotated[
    bool,
    typer.Option(
        "--again", help="Fetch and judge these inputs even if they were seen. No feed id repeats."
    ),
]
PAST_THE_MARKS = "To have what was already seen judged again, add --again."


def run_with_progress(
    local_run: "LocalRun", settings: Settings, advise: bool = True
) -> Counter[Result]:
    """Run a job as `newsift run` does, and say how it went."""
    from newsift.pipeline.local import run_locally

    log_for_people()
    counts: Counter[Result] = Counter()

    async def work(lifecycle: Lifecycle) -> None:
        pipeline = run_locally(local_run, settings, lifecycle, counts)
        try:
            await with_progress(pipeline, lambda: describe_run(counts), lifecycle.running)
        finally:
            if lifecycle.running.is_set():
                say(f"{describe_run(counts)}.")

    signal = run_until_stopped(work)
    if advise:
        _advise(Funnel.of(counts), local_run, settings)
    if signal and not settings.follow:
        say("Stopped early. Run the same command again to go on.", "yellow")
        raise typer.Exit(128 + signal)
    return counts


def _advise(funnel: Funnel, local_run: "LocalRun", settings: Settings) -> None:
    if funnel.revised or funnel.listed:
        where = "" if local_run.updates else " `newsift tail updates` prints them."
        say(f"Updates: {funnel.revised:,} revised, {funnel.listed:,} listed.{where}")
    if funnel.seen and not funnel.forwarded:
        say(f"{settings.data_dir} remembers earlier runs. `newsift tail` prints their feed.")
    elif funnel.rejected and not funnel.forwarded:
        say("`newsift rejected list` gives the cause of each rejection.")
    if funnel.seen and local_run.inputs and not local_run.again:
        say(PAST_THE_MARKS)
    if funnel.rejected["private_address"]:
        say("Only public addresses are fetched, unless --allow-network names others.", "yellow")
    if funnel.dead_letters:
        say("See what failed with `newsift dead-letters list`.", "yellow")


@app.command(rich_help_panel="One machine")
@with_settings("data_dir", *STAGE_FLAGS)
def run(
    settings: Settings,
    inputs: Annotated[list[str] | None, INPUTS] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append the feed here, not to stdout.")
    ] = None,
    rejected: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append rejected records here.")
    ] = None,
    updates: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Append corrections and further sources of articles here."
        ),
    ] = None,
    column: ColumnOption = None,
    again: Again = False,
) -> None:
    """Run the whole pipeline on this machine. Run again, it resumes and repeats nothing."""
    from newsift.pipeline.local import LocalRun

    if not inputs and not settings.follow and not settings.data_dir.exists():
        raise NewsiftError("Name a URL or a file, as in: newsift run https://example.com/feed.xml")
    if again and not inputs:
        raise NewsiftError(
            "--again needs the inputs to read again. Or use `newsift rejected replay`."
        )
    to_file = None if str(out) == "-" else out
    local_run = LocalRun(inputs or [], to_file, rejected, parse_overrides(column), again, updates)
    run_with_progress(local_run, settings)


@app.command(rich_help_panel="Cluster")
@with_settings(*PLACE_FLAGS)
def submit(
    settings: Settings,
    inputs: Annotated[list[str], INPUTS],
    column: ColumnOption = None,
    again: Again = False,
) -> None:
    """Hand inputs to the cluster, or to the run that uses a data folder."""
    from newsift.pipeline.intake import SUBMITTED, submit_inputs
    from newsift_shared.backend import open_backend
    from newsift_shared.runner.context import StageContext

    columns = parse_overrides(column)
    check_inputs(inputs, columns)
    log_for_people()
    counts: Counter[Result] = Counter()

    def describe() -> str:
        funnel = Funnel.of(counts)
        rejected = funnel.rejected.total()
        return (
            f"{counts[SUBMITTED]:,} submitted, {rejected:,} rejected, {funnel.seen:,} already seen"
        )

    async def work() -> None:
        async with open_backend(settings) as backend:
            await submit_inputs(
                inputs, columns, StageContext(INPUT_STAGE, backend, settings, counts), again
            )

    asyncio.run(with_progress(work(), describe))
    say(f"{describe()}.")
    if Funnel.of(counts).seen and not again:
        say(PAST_THE_MARKS)
    if settings.kafka is None:
        say(f"NEWSIFT_KAFKA is not set, so they wait in {settings.data_dir} for `newsift run`.")

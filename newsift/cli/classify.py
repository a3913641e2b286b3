"""`newsift classify`."""

from collections import Counter
from contextlib import aclosing
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic_core import to_json

from newsift.cli.app import app
from newsift.cli.options import MODEL_FLAGS, ColumnOption, with_settings
from newsift.cli.progress import log_for_people, with_progress
from newsift.cli.run import INPUTS
from newsift.cli.terminal import say, stdout, write_json_line
from newsift.inputs import check_inputs, parse_overrides, read_input
from newsift_shared.messages import Rejected
from newsift_shared.settings import Settings
from newsift_shared.settings.classifier import ClassifierSettings
from newsift_shared.settings.extractor import ExtractorSettings

if TYPE_CHECKING:
    from newsift.pipeline.stateless import Judged

FETCH_FLAGS = (
    *("allow_network", "proxy", "host_delay", "contact", "fetch_timeout"),
    ExtractorSettings,
)
VERDICT_FIELDS = ("url", "relevant", "score", "reason", "detail", "kind", "threshold")
ARTICLE_FIELDS = ("title", "text", "authors", "published_at", "language", "id", "origin")
EXPLAINED_FIELDS = ("weighed_for", "weighed_against")


def _values(result: "Judged | Rejected") -> dict[str, Any]:
    if isinstance(result, Rejected):
        nothing: dict[str, list[str]] = {name: [] for name in ("authors", *EXPLAINED_FIELDS)}
        return {**dict(result), **nothing, "relevant": False, "encoded": False}
    verdict, factors = result.verdict, vars(result.explanation) if result.explanation else {}
    article = result.article.formatted()
    return {**dict(article), **vars(verdict), **dict(verdict.relevance), **factors}


@app.command(rich_help_panel="One machine")
@with_settings(ClassifierSettings, *MODEL_FLAGS, "max_age", *FETCH_FLAGS)
def classify(
    settings: Settings,
    inputs: Annotated[list[str], INPUTS],
    explain: Annotated[
        bool, typer.Option("--explain", help="Add what weighed for and against each page.")
    ] = False,
    column: ColumnOption = None,
) -> None:
    """Say of each page whether it reports a new event, as one JSON line. Nothing is stored."""
    import asyncio

    from newsift.pipeline.stateless import Models, open_pipeline

    columns = parse_overrides(column)
    log_for_people()
    check_inputs(inputs, columns)
    models = Models(settings)
    # A bad model stops the command before any page is fetched.
    models.relevance()
    fields = (*VERDICT_FIELDS, "encoded", *(EXPLAINED_FIELDS if explain else ()), *ARTICLE_FIELDS)
    reasons: Counter[str | None] = Counter()

    async def work() -> None:
        items = (item for name in inputs for item in read_input(name, columns))
        async with (
            open_pipeline(models) as pipeline,
            aclosing(pipeline.map(items, partial(pipeline.judge, explain=explain))) as results,
        ):
            async for result in results:
                values = _values(result)
                write_json_line(to_json({name: values.get(name) for name in fields}))
                reasons[values["reason"]] += 1

    def describe() -> str:
        why = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common() if reason)
        others = reasons.total() - reasons[None]
        return f"{reasons[None]:,} relevant, {others:,} not" + (f" ({why})" if why else "")

    # A live line would be torn by the results on the same terminal.
    asyncio.run(work() if stdout.is_terminal else with_progress(work(), describe))
    say(f"{describe()}.")

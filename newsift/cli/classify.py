"""`newsift classify`."""

from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic_core import to_json

from newsift.cli.app import app
from newsift.cli.options import MODEL_FLAGS, ColumnOption, with_settings
from newsift.cli.progress import log_for_people, with_progress
from newsift.cli.run import INPUTS
from newsift.cli.terminal import say, stdout, write_json_line
from newsift.inputs import check_inputs, parse_overrides, read_input
from newsift_shared.messages import Article, Rejected
from newsift_shared.settings import Settings
from newsift_shared.settings.classifier import ClassifierSettings
from newsift_shared.settings.extractor import ExtractorSettings

if TYPE_CHECKING:
    from newsift_classifier.model import RelevanceModel

FETCH_FLAGS = ("allow_network", "host_delay", "contact", "fetch_timeout", ExtractorSettings)
VERDICT_FIELDS = ("url", "relevant", "score", "reason", "detail", "kind", "threshold")
ARTICLE_FIELDS = ("title", "text", "authors", "published_at", "language", "id", "origin")
EXPLAINED_FIELDS = ("weighed_for", "weighed_against")


def judged(article: Article, model: "RelevanceModel", explain: bool) -> dict[str, Any]:
    factors = {}
    if explain:
        factors = asdict(explanation := model.explain(article))
        verdict = explanation.verdict
    else:
        verdict = model.judge(article)
    return {**dict(article), **vars(verdict), **dict(verdict.relevance), **factors}


def unjudged(rejected: Rejected) -> dict[str, Any]:
    nothing: dict[str, list[str]] = {name: [] for name in ("authors", *EXPLAINED_FIELDS)}
    return {**dict(rejected), **nothing, "relevant": False, "encoded": False}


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

    from newsift.pipeline.stateless import for_each_article
    from newsift_classifier.model import load_relevance

    columns = parse_overrides(column)
    log_for_people()
    check_inputs(inputs, columns)
    model = load_relevance(settings)
    fields = (*VERDICT_FIELDS, "encoded", *(EXPLAINED_FIELDS if explain else ()), *ARTICLE_FIELDS)
    reasons: Counter[str | None] = Counter()

    def write(result: dict[str, Any] | Rejected) -> None:
        values = unjudged(result) if isinstance(result, Rejected) else result
        write_json_line(to_json({name: values.get(name) for name in fields}))
        reasons[values["reason"]] += 1

    def describe() -> str:
        why = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common() if reason)
        others = reasons.total() - reasons[None]
        return f"{reasons[None]:,} relevant, {others:,} not" + (f" ({why})" if why else "")

    items = (item for name in inputs for item in read_input(name, settings, columns))
    work = for_each_article(items, settings, lambda each: judged(each, model, explain), write)
    # A live line would be torn by the results on the same terminal.
    asyncio.run(work if stdout.is_terminal else with_progress(work, describe))
    say(f"{describe()}.")

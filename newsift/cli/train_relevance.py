"""`newsift train relevance` and `newsift evaluate relevance`."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table

from newsift.cli.app import evaluate, train
from newsift.cli.classify import FETCH_FLAGS
from newsift.cli.options import MODEL_FLAGS, ColumnOption, with_settings
from newsift.cli.progress import log_for_people, with_progress
from newsift.cli.terminal import plain, say, stdout
from newsift.cli.train_enrichments import Folder
from newsift.inputs import parse_overrides
from newsift.review.commands import after_training
from newsift.review.wording import scoring
from newsift_shared.database import DATABASE_NAME
from newsift_shared.messages import Article, Rejected
from newsift_shared.ops.concurrency import parallel_map
from newsift_shared.settings import Settings
from newsift_shared.settings.classifier import ClassifierSettings

if TYPE_CHECKING:
    from newsift.inputs.relevance_labels import Labels
    from newsift.pipeline.stateless import Models
    from newsift_classifier.training import metrics
    from newsift_classifier.training.examples import RelevanceLabel
    from newsift_classifier.weights import Weights

T = TypeVar("T")

# Wide enough that no row of a saved table is wrapped.
PIPED_WIDTH = 200

Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...",
        show_default=False,
        help="Tables with a label and a text, html or url column; WARC files that hold the pages "
        "of those URLs; the review page's corrections.jsonl.",
    ),
]


def show(table: "metrics.ReportTable") -> None:
    columns = (Column(name, overflow="fold") for name in table.columns)
    shown = Table(*columns, title=table.title, title_justify="left", box=box.SIMPLE_HEAD)
    for row in table.rows:
        shown.add_row(*map(plain, row))
    Console(width=None if stdout.is_terminal else PIPED_WIDTH).print(shown)


def _read(
    labels: "Labels", models: "Models", work: Callable[[Article], T]
) -> list[tuple["RelevanceLabel", T | Rejected]]:
    from newsift.pipeline.labelled import map_labelled
    from newsift.pipeline.stateless import open_pipeline

    results: list[tuple[RelevanceLabel, T | Rejected]] = []

    async def read() -> None:
        async with open_pipeline(models) as pipeline:
            async for pair in map_labelled(pipeline, labels, work):
                results.append(pair)

    asyncio.run(with_progress(read(), lambda: f"{len(results):,} of {len(labels.by_id):,} read"))
    return results


def _compare(title: str, labels: Sequence["RelevanceLabel"], **verdicts: Sequence[bool]) -> None:
    from newsift_classifier.training.metrics import comparison

    show(comparison(title, [label.relevant for label in labels], verdicts))


def _adapt(labels: "Labels", models: "Models") -> "Weights":
    from newsift_classifier.thresholds import needed_negatives
    from newsift_classifier.training.adapt import adapt

    model = models.relevance()
    decided = labels.decided()
    if undecided := len(labels.by_id) - len(decided.by_id):
        say(f"Left out {undecided:,} pages whose label is empty or allows either verdict.")
    results = _read(decided, models, model.score_fully)
    examples = [(label, each) for label, each in results if not isinstance(each, Rejected)]
    if refused := len(results) - len(examples):
        say(f"Left out {refused:,} pages with no article to learn from.", "yellow")
    adapted = adapt(model, examples)
    title = f"On {len(examples):,} labels, each held out in turn"
    _compare(title, [label for label, _ in examples], before=adapted.before, after=adapted.after)
    rate = models.settings.max_false_positive_rate
    if adapted.fair_negatives < (needed := needed_negatives(rate)):
        say(
            f"Too few labels to measure a false-positive rate of {rate:g}: that takes {needed:,} "
            f"non-news pages from a fair sample, and there are {adapted.fair_negatives:,} "
            "(corrections do not count). The threshold still rests on the shipped model's data.",
            "yellow",
        )
    for kind in adapted.redefined:
        say(f"Your labels count {kind} pages as news, so the budget no longer holds them back.")
    return adapted.weights


def _train_from_scratch(labels: "Labels", models: "Models") -> "Weights":
    from newsift_classifier.features.opening import ENCODER, embed_all
    from newsift_classifier.training.examples import RelevanceExample
    from newsift_classifier.training.from_scratch import train as train_model
    from newsift_shared.ml.encoders import load_encoder

    settings = models.settings
    encoder = load_encoder(ENCODER, settings)
    results = _read(labels, models, lambda article: article)
    examples = [
        RelevanceExample(label, r if isinstance(r, Article) else None) for label, r in results
    ]
    say(f"Encoding {len(examples):,} pages and fitting, which takes a minute or two per 1,000...")
    trained = train_model(examples, lambda articles: embed_all(encoder, articles))
    passed = trained.passed(settings.max_false_positive_rate)
    _compare("Cross-validated by site", [each.label for each in examples], model=passed)
    return trained.weights


def _check_marks(labels: "Labels", models: "Models") -> None:
    """Judge each marked article with the model as it was saved, and name those it gets wrong."""
    if not (marks := labels.marks()):
        return
    verdicts = parallel_map(models.relevance().judge, [article for article, _ in marks])
    missed = [
        (article, is_news, verdict)
        for (article, is_news), verdict in zip(marks, verdicts, strict=True)
        if verdict.relevant != is_news
    ]
    say(f"The new model honours {len(marks) - len(missed):,} of your {len(marks):,} marks.")
    for article, is_news, verdict in missed:
        ending = "Marked as news, still rejected" if is_news else "Marked as not news, still passes"
        why = scoring(verdict.relevance) if verdict.reason in (None, "not_news") else verdict.detail
        say(f"  {ending}: {article.title or article.url or article.id}", "yellow")
        say(f"    {why}")
    if any(is_news for _, is_news, _ in missed):
        say(
            "Marks cannot lift the false-positive budget. Forward such an article under Your marks "
            "on the review page, or raise --max-false-positive-rate."
        )


@train.command("relevance")
@with_settings("max_false_positive_rate", "encoders", "cache_dir", *FETCH_FLAGS)
def train_relevance(
    settings: Settings,
    files: Files,
    folder: Folder,
    from_scratch: Annotated[
        bool, typer.Option("--from-scratch", help="Learn from these labels alone; takes thousands.")
    ] = False,
    column: ColumnOption = None,
) -> None:
    """Adapt the shipped relevance model to your labels or corrections."""
    from newsift.inputs.relevance_labels import read_labels
    from newsift.pipeline.stateless import Models
    from newsift_classifier.weights import save_weights

    log_for_people()
    labels = read_labels(files, parse_overrides(column))
    folder.mkdir(parents=True, exist_ok=True)
    # Always start from the shipped model: one adapted before has seen the held-out labels.
    shipped = Models(settings.model_copy(update={"models": None}))
    weights = (_train_from_scratch if from_scratch else _adapt)(labels, shipped)
    say(f"Wrote {save_weights(weights, folder)}. Use it with --models {folder}")
    _check_marks(labels, Models(settings.model_copy(update={"models": folder})))
    # The review page keeps its corrections in the data folder.
    beside = (each for name in files if ((each := Path(name).parent) / DATABASE_NAME).exists())
    data_dir = next(beside, None if settings.kafka else settings.data_dir)
    say("Pages that were judged before stay as they are. To have the rejects judged again:")
    for line in after_training(folder, data_dir):
        say(f"  {line}")


@evaluate.command("relevance")
@with_settings(ClassifierSettings, *MODEL_FLAGS, *FETCH_FLAGS)
def evaluate_relevance(
    settings: Settings,
    files: Files,
    report: Annotated[
        Path, typer.Option(metavar="FILE", dir_okay=False, help="Where to write the HTML report.")
    ] = Path("relevance-report.html"),
    column: ColumnOption = None,
) -> None:
    """Measure the relevance model on labelled pages, and write an HTML report."""
    from newsift.inputs.relevance_labels import read_labels
    from newsift.pipeline.stateless import Models
    from newsift_classifier.training.metrics import tables, to_prediction
    from newsift_classifier.training.report import render_report

    log_for_people()
    labels, models = read_labels(files, parse_overrides(column)), Models(settings)
    model = models.relevance()
    report.parent.mkdir(parents=True, exist_ok=True)
    results = _read(labels, models, lambda article: (article, model.judge(article)))
    predictions = [to_prediction(*pair) for pair in results]
    for table in tables(predictions):
        show(table)
    page = render_report(predictions, model.version, settings.max_false_positive_rate)
    report.write_text(page, encoding="utf-8")
    say(f"Wrote {report}")

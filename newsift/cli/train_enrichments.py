"""`newsift train` and `newsift evaluate` for the enrichments."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from newsift.cli.app import evaluate, train
from newsift.cli.options import MODEL_FLAGS, ColumnOption, with_settings
from newsift.cli.progress import log_for_people
from newsift.cli.terminal import plain, say, stdout, write_json_line
from newsift.inputs import parse_overrides
from newsift_shared.settings import Settings

if TYPE_CHECKING:
    from newsift_enricher.training.labels import Trained

Tables = Annotated[
    list[str], typer.Argument(metavar="FILE...", help="Tables in CSV, JSON, JSON Lines or SQLite.")
]
Folder = Annotated[
    Path,
    typer.Option(
        "--models", envvar="NEWSIFT_MODELS", file_okay=False, help="Folder to write the model to."
    ),
]

TRAINED = {
    "category": "Learn your own categories from text and label.",
    "sentiment": "Learn sentiment from text and label.",
    "emotion": "Learn emotions from text and label.",
    "bias": "Learn bias from sentences and their labels: types, biased, or none.",
    "author": "Learn writers' styles from text and author.",
}
# What each kind is measured against, and the settings that bear on it.
MEASURED = {
    "category": ("label", ()),
    "sentiment": ("label", ("sentiment_model", "model_languages")),
    "emotion": ("label", ("emotion_model", "model_languages")),
    "bias": ("labels", ("bias_threshold",)),
    "author": ("author", ()),
    "topics": ("label", ()),
    "summary": ("summary", ("summary_model", "model_languages")),
    "entities": ("entities", ("entities_model", "model_languages")),
    "story": ("story", ("max_per_story",)),
}


def _save(trained: "Trained", kind: str, folder: Path) -> None:
    from newsift_shared.ml.model_files import save_model

    path = save_model(folder, kind, trained.header, trained.arrays)
    for line in trained.note.splitlines():
        say(line)
    say(f"Wrote {path}. Use it with --models {folder}")


def _add_train(kind: str) -> None:
    @train.command(kind, help=TRAINED[kind])
    @with_settings("encoders", "cache_dir")
    def command(
        files: Tables, folder: Folder, settings: Settings, column: ColumnOption = None
    ) -> None:
        from newsift.inputs.enrichment_labels import read_examples
        from newsift_enricher.training.authors import train_authors
        from newsift_enricher.training.bias import train_bias
        from newsift_enricher.training.examples import without_repeats
        from newsift_enricher.training.labels import train_labels

        log_for_people()
        examples = without_repeats(read_examples(kind, files, parse_overrides(column)))
        folder.mkdir(parents=True, exist_ok=True)
        say(f"Training on {len(examples):,} different rows...")
        if kind == "author":
            trained = train_authors(examples)
        elif kind == "bias":
            trained = train_bias(examples, settings)
        else:
            trained = train_labels(kind, examples, settings)
        _save(trained, kind, folder)


@train.command()
@with_settings("encoders", "cache_dir")
def topics(
    files: Tables,
    folder: Folder,
    settings: Settings,
    count: Annotated[
        int | None, typer.Option(min=2, max=500, help="How many topics; chosen for you if unset.")
    ] = None,
    column: ColumnOption = None,
) -> None:
    """Cluster a corpus into topics, and draw them in topics.html."""
    from newsift.inputs.enrichment_labels import read_corpus
    from newsift_enricher.training.topics import train_topics

    log_for_people()
    folder.mkdir(parents=True, exist_ok=True)
    say("Reading the articles...")
    trained, page = train_topics(read_corpus(files, parse_overrides(column)), settings, count)
    (folder / "topics.html").write_text(page, encoding="utf-8")
    _save(trained, "topics", folder)
    say(f"The map is {folder / 'topics.html'}")


def _add_evaluate(kind: str) -> None:
    answer, flags = MEASURED[kind]

    @evaluate.command(kind, help=f"Measure {kind} on a table of text and {answer}.")
    @with_settings(*MODEL_FLAGS, *flags)
    def command(
        files: Tables,
        settings: Settings,
        as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
        column: ColumnOption = None,
    ) -> None:
        from newsift.inputs.enrichment_labels import read_examples
        from newsift_enricher.training import evaluation

        log_for_people()
        examples = read_examples(kind, files, parse_overrides(column))
        figures = evaluation.evaluate(kind, examples, settings)
        if as_json:
            write_json_line(json.dumps(figures).encode())
            return
        width = max(map(len, figures))
        for name, figure in figures.items():
            shown = f"{figure:,}" if isinstance(figure, int) else f"{figure:.3f}"
            stdout.print(plain(f"{name:<{width}}  {shown:>7}"), soft_wrap=True)


for _kind in TRAINED:
    _add_train(_kind)
for _kind in MEASURED:
    _add_evaluate(_kind)

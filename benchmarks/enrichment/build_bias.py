"""Build the bias weights, from model-labelled news and model-written examples."""

from collections.abc import Iterable
from pathlib import Path

from benchmarks.data import read_rows
from benchmarks.enrichment import own_rows
from newsift_enricher.nlp.sentences import split_sentences
from newsift_enricher.training.bias import train_bias
from newsift_enricher.training.examples import Example
from newsift_shared.messages import Content
from newsift_shared.ml.model_files import save_model
from newsift_shared.settings import Settings

CHARACTERS_READ = 10_000


def sentence(text: str, labels: Iterable[str]) -> Example:
    return Example(Content(id="", text=text, language="en"), tuple(labels))


def training_sentences() -> list[Example]:
    news = (
        each.text
        for row in read_rows("articles/train.jsonl.gz")
        for each in split_sentences(row["text"][:CHARACTERS_READ], "en")
    )
    rows = [(row["text"], row["labels"]) for row in read_rows("model-labelled/bias.train.jsonl.gz")]
    rows += [*own_rows.labelled("bias", news), *own_rows.written("bias")]
    return [sentence(text, labels) for text, labels in rows]


def build_bias(folder: Path) -> None:
    trained = train_bias(training_sentences(), Settings())
    print(f"bias: {trained.note}")
    save_model(folder, "bias", trained.header, trained.arrays)

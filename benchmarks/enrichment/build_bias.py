"""Build the bias weights, from model-labelled news and model-written examples."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.data import read_rows
from newsift_enricher.sentences import split_sentences
from newsift_enricher.training.biases import train_bias
from newsift_enricher.training.examples import Example
from newsift_shared.messages import Content
from newsift_shared.model_files import save_model
from newsift_shared.settings import Settings

WRITTEN = Path(__file__).with_name("bias_examples.txt")
LABELLED = Path(__file__).with_name("bias_labels.txt")


def sentence(text: str, labels: Iterable[str]) -> Example:
    return Example(Content(id="", text=text, language="en"), tuple(labels))


def under_headings(path: Path) -> Iterator[tuple[str, list[str]]]:
    types: list[str] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            types = [name for name in line.strip("[]").split(",") if name != "none"]
        elif line and not line.startswith("#"):
            yield line, types


def hard_sentences() -> Iterator[Example]:
    wanted = {name: types for line, types in under_headings(LABELLED) for name in line.split()}
    for row in read_rows("articles/train.jsonl.gz"):
        for each in split_sentences(row["text"][:10_000], "en"):
            name = hashlib.sha256(each.text.encode()).hexdigest()[:12]
            if name in wanted:
                yield sentence(each.text, wanted.pop(name))


def training_sentences() -> list[Example]:
    rows = read_rows("model-labelled/bias.train.jsonl.gz")
    return [
        *(sentence(row["text"], row["labels"]) for row in rows),
        *(sentence(line, types) for line, types in under_headings(WRITTEN)),
        *hard_sentences(),
    ]


def build_bias(folder: Path) -> None:
    trained = train_bias(training_sentences(), Settings())
    print(f"bias: {trained.note}")
    save_model(folder, "bias", trained.header, trained.arrays)

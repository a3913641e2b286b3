"""Rebuild the shipped model, or with --train-only the one that the test splits may measure."""

import sys
from pathlib import Path

from benchmarks.data import SCRATCH
from benchmarks.relevance.corpus import LabelledRow, load_split
from benchmarks.relevance.vectors import embed_openings
from newsift.cli.terminal import say
from newsift_classifier.model import SHIPPED
from newsift_classifier.training.from_scratch import TrainedRelevance, train
from newsift_classifier.weights import save_weights

TRAIN_ONLY = SCRATCH / "train-only"
RESEARCH_ONLY_SOURCE = "chaos"


def build(rows: list[LabelledRow], folder: Path) -> TrainedRelevance:
    say(f"Training on {len(rows):,} labelled pages and articles...")
    trained = train([row.example() for row in rows], embed_openings)
    say(f"Wrote {save_weights(trained.weights, folder)}")
    return trained


def main() -> None:
    if sys.argv[1:] == ["--train-only"]:
        build(load_split("train"), TRAIN_ONLY)
    elif sys.argv[1:]:
        sys.exit("Usage: python -m benchmarks.relevance.build [--train-only]")
    else:
        rows = load_split("train") + load_split("test")
        build([row for row in rows if row.source != RESEARCH_ONLY_SOURCE], SHIPPED)


if __name__ == "__main__":
    main()

"""What training and measuring take: articles with labels, and a way to work through them."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from newsift_enricher.nlp.embedding import EmbeddingSpec, load_embedder
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Content
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ops.concurrency import parallel_map
from newsift_shared.settings import Settings

MAX_LABELS = 1_000
MIN_EXAMPLES_PER_LABEL = 2
MIN_LANGUAGE_SHARE = 0.05
UNTYPED = "biased"
"""The label of a sentence that is known to be biased, in no stated way."""


class Example(NamedTuple):
    content: Content
    labels: tuple[str, ...]
    """One label; for bias, the types that apply, which may be none."""


def embed_all(spec: EmbeddingSpec, texts: Iterable[str], settings: Settings) -> Vectors:
    return np.stack(list(parallel_map(load_embedder(spec, settings), texts)))


def without_repeats(examples: Iterable[Example]) -> list[Example]:
    """Drop repeated rows, which would be scored against themselves when held out."""
    return list({(e.content.title, e.content.text, e.labels): e for e in examples}.values())


def languages_of(counts: Counter[str | None]) -> list[str]:
    """Name the languages that a model saw enough of to be said to know them."""
    known = {language: n for language, n in counts.items() if language}
    least = MIN_LANGUAGE_SHARE * sum(known.values())
    return sorted(language for language, n in known.items() if n >= least) or ["en"]


def one_hot(labels: Sequence[str], noun: str = "label") -> tuple[list[str], Vectors]:
    """Give the labels' names and a column for each, or say why they cannot be learned."""
    counts = Counter(labels)
    if len(counts) > MAX_LABELS:
        raise NewsiftError(
            f"There are {len(counts):,} different {noun}s, and the limit is {MAX_LABELS:,}. "
            "If the wrong column was read, name the right one with --column."
        )
    if sum(n >= MIN_EXAMPLES_PER_LABEL for n in counts.values()) < 2:
        raise NewsiftError(
            f"Training needs two {noun}s or more with {MIN_EXAMPLES_PER_LABEL} different texts "
            f"each. Found: {', '.join(f'{name} ({n})' for name, n in counts.most_common(5))}."
        )
    names = sorted(counts)
    places = {name: place for place, name in enumerate(names)}
    return names, np.eye(len(names), dtype=np.float32)[[places[label] for label in labels]]


def fair_sample(labels: Sequence[str], most: int) -> list[int]:
    """Choose at most so many rows, taking the cuts from the commonest labels."""
    order = random.Random(0).sample(range(len(labels)), len(labels))
    seen: Counter[str] = Counter()
    turns = {}
    for row in order:
        turns[row] = seen[labels[row]]
        seen[labels[row]] += 1
    return sorted(sorted(order, key=turns.__getitem__)[:most])

"""Training of category, sentiment and emotion."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsift_enricher.nlp.embedding import EmbeddingSpec
from newsift_enricher.reading import Reading
from newsift_enricher.training.examples import (
    Example,
    embed_all,
    fair_sample,
    languages_of,
    one_hot,
)
from newsift_enricher.training.fitting import (
    Component,
    fit_confidence,
    fit_kernel_ridge,
    fit_linear_svms,
)
from newsift_enricher.training.pretrained import pretrained_for
from newsift_shared.ml.encoders import Vectors
from newsift_shared.settings import Settings

# The kernel's memory grows with the square of this. N-grams are learned from every row.
MAX_ENCODED = 12_000


class Trained(NamedTuple):
    header: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    note: str
    """What the user should know of the result."""


def train_labels(kind: str, examples: Sequence[Example], settings: Settings) -> Trained:
    readings = (Reading(example.content) for example in examples)
    texts = [each.whole if kind == "category" else each.summary or each.title for each in readings]
    labels = [example.labels[0] for example in examples]
    languages = languages_of(Counter(example.content.language for example in examples))
    trained = fit_classifier(texts, labels, pretrained_for(languages), settings)
    trained.header.update(languages=languages, reads_whole=kind == "category")
    return trained


def fit_classifier(
    texts: Sequence[str], labels: Sequence[str], view: EmbeddingSpec, settings: Settings
) -> Trained:
    """Fit the embedding and n-gram parts, and blend them as does best on held-out rows."""
    names, targets = one_hot(labels)
    svms = fit_linear_svms(texts, targets)
    rows = fair_sample(labels, MAX_ENCODED)
    ridge = fit_kernel_ridge(embed_all(view, (texts[row] for row in rows), settings), targets[rows])

    def mixed(share: float) -> Vectors:
        return ridge.held_out * (1 - share) + svms.held_out[rows] * share

    shares = (tenths / 10 for tenths in range(1, 10))
    share = min(shares, key=lambda each: fit_confidence(mixed(each), targets[rows])[1])
    parts = [ridge.scaled(1 - share), svms.scaled(share)]
    header = {"labels": names, "view": asdict(view), "terms": ["words"]}
    return assemble(header, parts, mixed(share), targets[rows])


def assemble(
    header: dict[str, Any], parts: Sequence[Component], held_out: Vectors, targets: Vectors
) -> Trained:
    arrays = {name: array for part in parts for name, array in part.arrays.items()}
    arrays["offsets"] = np.sum([part.offsets for part in parts], axis=0)
    accuracy = np.mean(held_out.argmax(axis=1) == targets.argmax(axis=1))
    return Trained(
        {**header, "spaced": True, "confidence": fit_confidence(held_out, targets)[0]},
        arrays,
        f"{targets.shape[1]} labels; accuracy on held-out rows {accuracy:.3f}.",
    )

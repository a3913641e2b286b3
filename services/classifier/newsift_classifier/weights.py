"""Everything that training learns, and its file."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from newsift_classifier.features import Array, Scaler, Vocabulary
from newsift_shared.errors import NewsiftError
from newsift_shared.model_files import load_model, save_model

KIND = "relevance"
# Raise this whenever a feature changes its meaning or its place.
FEATURES_VERSION = 1


@dataclass(frozen=True)
class Svm:
    """Column 0 gives the log-odds of news; the others score the kinds."""

    words: Array
    dense: Array
    bias: Array

    def outputs(self, places: Array, values: Array, dense: Array) -> Array:
        outputs: Array = values @ self.words[places].astype(np.float32) + dense @ self.dense
        return outputs + self.bias


@dataclass(frozen=True)
class Weights:
    vocabulary: Vocabulary
    measures: Scaler
    embedding: Scaler
    quick: Svm
    full: Svm
    doubt: tuple[float, float]
    """Between these log-odds of the quick SVM, the encoder and the full SVM decide."""
    kinds: list[str]
    negatives: dict[str, Array]
    """Out-of-fold scores of each group of non-news pages that the budget must hold on."""


PARTS: dict[str, Any] = {
    "vocabulary": Vocabulary,
    "measures": Scaler,
    "embedding": Scaler,
    "quick": Svm,
    "full": Svm,
}


def save_weights(weights: Weights, folder: Path) -> Path:
    arrays = {
        f"{part}.{field.name}": getattr(getattr(weights, part), field.name)
        for part, shape in PARTS.items()
        for field in fields(shape)
    }
    arrays |= {f"negatives.{group}": scores for group, scores in weights.negatives.items()}
    header = {
        "features": FEATURES_VERSION,
        "doubt": weights.doubt,
        "kinds": weights.kinds,
        "groups": list(weights.negatives),
    }
    return save_model(folder, KIND, header, arrays)


def load_weights(path: Path) -> tuple[Weights, str]:
    """Give the weights and their version."""
    file = load_model(path)
    header, arrays = file.header, file.arrays
    if header.get("features") != FEATURES_VERSION:
        raise NewsiftError(f"{path} was trained by another version of newsift. Train it again.")
    parts = {
        part: shape(*(arrays[f"{part}.{field.name}"] for field in fields(shape)))
        for part, shape in PARTS.items()
    }
    negatives = {group: arrays[f"negatives.{group}"] for group in header["groups"]}
    weights = Weights(
        **parts, doubt=tuple(header["doubt"]), kinds=header["kinds"], negatives=negatives
    )
    return weights, file.version

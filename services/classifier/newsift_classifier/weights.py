"""The relevance model's parameters, and their model file."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from newsift_classifier.features.forms import BRIEFS, FORMS, PAGE
from newsift_classifier.features.vectors import Array, Scaler
from newsift_shared.errors import NewsiftError
from newsift_shared.ml.model_files import load_model, save_model
from newsift_shared.ml.tfidf import Vocabulary

KIND = "relevance"
# Raise this whenever a feature changes its meaning or its place.
FEATURES_VERSION = 4
# The models of 0.1.0 lack this many measures, the last ones.
OLDEST_FEATURES, MEASURES_ADDED = 3, 8
# What each familiarity adds to the band of doubt. Outside the main languages the quick SVM passes
# no page, and in an unseen one it rejects none either.
MORE_DOUBT = np.array([[0, 0], [-1, np.inf], [-np.inf, np.inf]])


@dataclass(frozen=True)
class LinearModels:
    """Several linear models, one in each column."""

    words: Array
    dense: Array
    bias: Array

    def outputs(self, places: Array, values: Array, dense: Array) -> Array:
        outputs: Array = values @ self.words[places].astype(np.float32) + dense @ self.dense
        return outputs + self.bias


def news_odds(outputs: Array) -> Array:
    """Join the log-odds of news against each rival (a negative class) by a soft minimum."""
    odds: Array = -np.logaddexp.reduce(-outputs, axis=-1)
    return odds


@dataclass(frozen=True)
class Anchors:
    """The dense features of some training pages, which keep an adapted model from drifting."""

    dense: Array
    odds: Array
    news: Array
    kinds: Array


@dataclass(frozen=True)
class Weights:
    vocabulary: Vocabulary
    measures: Scaler
    embedding: Scaler
    quick: LinearModels
    """The log-odds of news against each rival, from words and measures."""
    full: LinearModels
    """The same with the encoder's states."""
    blurb: LinearModels
    """Like `full`, for a blurb or a brief."""
    quick_kinds: LinearModels
    full_kinds: LinearModels
    blurb_kinds: LinearModels
    doubt: tuple[float, float]
    """Between these log-odds of the quick SVM, the encoder and the full SVM decide."""
    languages: list[str]
    """Those that it was trained on, beside the main ones."""
    kinds: list[str]
    negatives: dict[str, dict[str, Array]]
    """For each form, the out-of-fold scores of each group that the budget must hold on."""
    anchors: Anchors


def in_doubt(odds: Array, doubt: tuple[float, float], familiarity: ArrayLike) -> Array:
    """Tell which of the quick SVM's log-odds need the full SVM. A blurb's NaN does."""
    low, high = (doubt + MORE_DOUBT[np.asarray(familiarity)]).T
    doubted: Array = ~((odds < low) | (odds > high))
    return doubted


PARTS: dict[str, Any] = {
    "vocabulary": Vocabulary,
    "measures": Scaler,
    "embedding": Scaler,
    **dict.fromkeys(
        ("quick", "full", "blurb", "quick_kinds", "full_kinds", "blurb_kinds"), LinearModels
    ),
    "anchors": Anchors,
}


def _array_name(part: str, field: str) -> str:
    return f"{part}.{'rarity' if field == 'idf' else field}"


def save_weights(weights: Weights, folder: Path) -> Path:
    arrays = {
        _array_name(part, field.name): getattr(getattr(weights, part), field.name)
        for part, shape in PARTS.items()
        for field in fields(shape)
    }
    for form, groups in weights.negatives.items():
        arrays |= {f"negatives.{form}.{group}": scores for group, scores in groups.items()}
    header = {
        "features": FEATURES_VERSION,
        "doubt": weights.doubt,
        "languages": weights.languages,
        "kinds": weights.kinds,
        "groups": list(weights.negatives[PAGE]),
    }
    return save_model(folder, KIND, header, arrays)


def load_weights(path: Path) -> tuple[Weights, str]:
    """Give the weights and their version."""
    file = load_model(path)
    header, arrays = file.header, file.arrays
    if header.get("features") not in (OLDEST_FEATURES, FEATURES_VERSION):
        raise NewsiftError(f"{path} was trained by another version of newsift. Train it again.")
    try:
        forms = list(FORMS)
        if header["features"] == OLDEST_FEATURES:
            forms = [form for form in FORMS if form not in BRIEFS]
            header, arrays = header | {"languages": []}, _migrated(arrays)
        parts = {
            part: shape(*(arrays[_array_name(part, field.name)] for field in fields(shape)))
            for part, shape in PARTS.items()
        }
        negatives = {
            form: {group: arrays[f"negatives.{form}.{group}"] for group in header["groups"]}
            for form in forms
        }
        doubt, lists = tuple(header["doubt"]), {key: header[key] for key in ("kinds", "languages")}
    except KeyError as error:
        raise NewsiftError(f"{path} is damaged: it lacks {error}.") from None
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise NewsiftError(f"{path} is damaged: some of its weights are not numbers.")
    return Weights(**parts, **lists, doubt=doubt, negatives=negatives), file.version


def _migrated(arrays: dict[str, Array]) -> dict[str, Array]:
    """Migrate a model of 0.1.0: the newer measures get no weight."""
    places, widened = [len(arrays["measures.mean"])] * MEASURES_ADDED, {}
    for name, array in arrays.items():
        if name.startswith("measures.") or name.endswith(".dense"):
            filling, axis = name == "measures.spread", int(name == "anchors.dense")
            widened[name] = np.insert(array, places, filling, axis)
    return arrays | widened

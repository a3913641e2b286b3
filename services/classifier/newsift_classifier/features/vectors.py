"""From an article to the SVMs' input: TF-IDF of terms, and standardised dense features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsift_classifier.features import measures
from newsift_classifier.features.signs import signs
from newsift_classifier.features.words import Words, hash_terms, read_words
from newsift_shared.messages import Article
from newsift_shared.ml.tfidf import SparseRow, TermCounts, Vocabulary

Array = NDArray[Any]

# Each group's share of the kernel.
FIELD_WEIGHTS = {"text": 1.0, "lead": 0.3, "title": 0.2, "markup": 0.05}
MEASURE_WEIGHTS = {"style": 0.13, "address": 0.015, "layout": 0.1}
SIGN_WEIGHT = 0.3
HEADLINE_WEIGHT, BODY_WEIGHT = 0.4, 0.4

MIN_PAGES_PER_TERM = 4
MAX_TERMS = 120_000
# One odd number, such as a million links, must not outweigh everything else.
MAX_DEVIATIONS = 3


@dataclass(frozen=True)
class Features:
    """What can be read off an article without the encoder."""

    words: Words
    terms: dict[str, TermCounts]
    """For each field."""
    measures: dict[str, dict[str, float | None]]

    def numbers(self) -> Array:
        """Give the measures in a row, with NaN for the unknown."""
        return np.array(self.values(), np.float32)

    def values(self) -> list[float | None]:
        return [value for group in self.measures.values() for value in group.values()]

    def names(self) -> list[str]:
        return [name for group in self.measures.values() for name in group]


def extract_features(article: Article) -> Features:
    words = read_words(article)
    return Features(
        words,
        {
            field: np.unique(hash_terms(field, listed), return_counts=True)
            for field, listed in words.fields().items()
        },
        {
            "style": measures.style(article, words),
            "address": measures.address(article),
            "layout": measures.layout(article),
            "signs": {**signs(article)},
        },
    )


def fit_vocabulary(all_features: Sequence[Features]) -> Vocabulary:
    """Fit one vocabulary for all fields, whose terms are hashed apart."""
    pages = [np.concatenate([hashes for hashes, _ in each.terms.values()]) for each in all_features]
    vocabulary = Vocabulary.fit(pages, MAX_TERMS, MIN_PAGES_PER_TERM)
    return replace(vocabulary, idf=vocabulary.idf.astype(np.float16))


def field_tfidf(vocabulary: Vocabulary, features: Features, field: str) -> SparseRow:
    return vocabulary.transform(features.terms[field], FIELD_WEIGHTS[field] ** 0.5)


def tfidf(vocabulary: Vocabulary, features: Features) -> SparseRow:
    fields = [field_tfidf(vocabulary, features, field) for field in features.terms]
    columns, values = map(np.concatenate, zip(*fields, strict=True))
    return columns, values


@dataclass(frozen=True)
class Scaler:
    mean: Array
    spread: Array
    weight: Array

    @classmethod
    def learn(cls, rows: Array, weight: Array) -> "Scaler":
        known = np.ma.masked_invalid(rows)
        mean, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        return cls(*np.array([mean, np.where(spread > 1e-6, spread, 1), weight], np.float32))

    def scale(self, rows: Array) -> Array:
        """Standardise, clip and weight. An unknown value counts as the average."""
        deviations = np.nan_to_num((rows - self.mean) / self.spread)
        scaled: Array = deviations.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS) * self.weight
        return scaled


def learn_measure_scaler(all_features: Sequence[Features]) -> Scaler:
    groups = all_features[0].measures
    weight = [
        MEASURE_WEIGHTS[name] / len(group) if name in MEASURE_WEIGHTS else SIGN_WEIGHT
        for name, group in groups.items()
        for _ in group
    ]
    scaler = Scaler.learn(np.array([each.numbers() for each in all_features]), np.sqrt(weight))
    # A rare sign, once standardised and clipped, would count for next to nothing.
    first_sign = -len(groups["signs"])
    scaler.mean[first_sign:], scaler.spread[first_sign:] = 0, 1
    return scaler


def learn_embedding_scaler(embeddings: Array) -> Scaler:
    width = embeddings.shape[1] // 2
    return Scaler.learn(
        embeddings, np.sqrt(np.repeat([HEADLINE_WEIGHT, BODY_WEIGHT], width) / width)
    )

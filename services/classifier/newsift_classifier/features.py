"""From an article to the numbers that the SVMs weigh."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsift_classifier import measures
from newsift_classifier.words import Hashes, Words, hash_terms, read_words
from newsift_shared.messages import Article

Array = NDArray[Any]

FIELD_WEIGHTS = {"text": 1.0, "lead": 0.3, "title": 0.2, "markup": 0.05}
MIN_PAGES_PER_TERM = 4
MAX_TERMS = 150_000
# One odd number, such as a million links, must not outweigh everything else.
MAX_DEVIATIONS = 3


@dataclass(frozen=True)
class Description:
    """What can be read off an article without the encoder."""

    words: Words
    terms: dict[str, tuple[Hashes, Array]]
    """Each field's distinct terms and their counts."""
    measures: dict[str, dict[str, float | None]]

    def numbers(self) -> Array:
        """Give the measures in a row, with NaN for the unknown."""
        values = [value for group in self.measures.values() for value in group.values()]
        return np.array(values, np.float32)

    def names(self) -> list[str]:
        return [name for group in self.measures.values() for name in group]


def describe(article: Article) -> Description:
    words = read_words(article)
    return Description(
        words,
        {
            field: np.unique(hash_terms(field, listed), return_counts=True)
            for field, listed in words.fields().items()
            if field in FIELD_WEIGHTS
        },
        {
            "style": {**measures.style(article, words)},
            "address": measures.address(article),
            "layout": measures.layout(article),
        },
    )


@dataclass(frozen=True)
class Vocabulary:
    hashes: Hashes
    """Sorted."""
    rarity: Array

    @classmethod
    def learn(cls, described: Sequence[Description]) -> "Vocabulary":
        seen = np.concatenate([hashes for each in described for hashes, _ in each.terms.values()])
        hashes, pages = np.unique(seen, return_counts=True)
        commonest = np.sort(np.argsort(-pages, kind="stable")[:MAX_TERMS])
        kept = commonest[pages[commonest] >= MIN_PAGES_PER_TERM]
        return cls(hashes[kept], (1 + np.log(len(described) / pages[kept])).astype(np.float16))

    def weigh(self, description: Description) -> tuple[Array, Array]:
        """Give the places and the TF-IDF values of the known terms, each field at a set length."""
        all_places, all_values = [], []
        for field, (hashes, counts) in description.terms.items():
            places = np.searchsorted(self.hashes, hashes) % len(self.hashes)
            known = self.hashes[places] == hashes
            values = (1 + np.log(counts[known])) * self.rarity[places[known]]
            all_places.append(places[known])
            all_values.append(values * FIELD_WEIGHTS[field] ** 0.5 / (np.linalg.norm(values) or 1))
        return np.concatenate(all_places), np.concatenate(all_values).astype(np.float32)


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

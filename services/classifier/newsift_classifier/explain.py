"""Explaining a verdict: each feature's contribution to the linear SVM's log-odds."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from newsift_classifier.features.vectors import Array, Features, field_tfidf, tfidf
from newsift_classifier.features.words import hash_terms, name_terms
from newsift_classifier.weights import LinearModels, Weights, news_odds

SHOWN = 6
SHOWN_TERMS = 5
SMALLEST_SHOWN = 0.05
FIELD_NAMES = {
    "text": "wording of the text",
    "lead": "wording of the lead",
    "title": "wording of the title",
    "markup": "declared types",
}
ENCODED_PARTS = ("how the headline reads", "how the opening reads")


@dataclass(frozen=True)
class Factor:
    name: str
    weight: float
    """What it adds to the log-odds of news."""


def factors(weights: Weights, svm: LinearModels, features: Features, dense: Array) -> list[Factor]:
    """List every part of the log-odds but the bias. The nearest rivals count most."""
    outputs = svm.outputs(*tfidf(weights.vocabulary, features), dense)
    shares = np.exp(news_odds(outputs) - outputs)
    names, effects = features.names(), dense * (svm.dense @ shares)
    found = [
        Factor(_with_level(name, value, scaled), float(effect))
        for name, value, scaled, effect in zip(
            names, features.values(), dense, effects, strict=False
        )
    ]
    if len(effects) > len(names):
        halves = effects[len(names) :].reshape(2, -1).sum(axis=1).tolist()
        found += map(Factor, ENCODED_PARTS, halves)
    return found + [_wording(weights, svm, shares, features, field) for field in FIELD_NAMES]


def strongest(found: list[Factor], side: int) -> list[Factor]:
    ranked = sorted(found, key=lambda factor: -side * factor.weight)[:SHOWN]
    return [Factor(f.name, round(f.weight, 2)) for f in ranked if side * f.weight >= SMALLEST_SHOWN]


def _with_level(name: str, value: float | None, scaled: float) -> str:
    if isinstance(value, bool):
        return f"{name}: {'yes' if value else 'no'}"
    return f"{name}: {'high' if scaled > 0 else 'low'}"


def _wording(
    weights: Weights, svm: LinearModels, shares: Array, features: Features, field: str
) -> Factor:
    """Sum a field's terms, and name those that pull hardest in the sum's direction."""
    places, values = field_tfidf(weights.vocabulary, features, field)
    effects = values * (svm.words[places] @ shares)
    total, words = float(effects.sum()), features.words.fields()[field]
    names = dict(zip(hash_terms(field, words).tolist(), name_terms(field, words), strict=True))
    pulls: Counter[str] = Counter()
    for term, effect in zip(weights.vocabulary.hashes[places].tolist(), effects, strict=True):
        if all(word[0].isalpha() for word in names[term].split(" ")):
            pulls[names[term]] += effect * np.sign(total)
    terms = ", ".join(term for term, _ in (+pulls).most_common(SHOWN_TERMS))
    return Factor(FIELD_NAMES[field] + (f" ({terms})" if terms else ""), total)

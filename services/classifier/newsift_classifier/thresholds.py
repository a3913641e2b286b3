"""Thresholds for a false-positive budget: quantiles of non-news pages' out-of-fold scores."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsift_classifier.features.forms import BLURBS, PAGE
from newsift_classifier.languages import Familiarity
from newsift_shared.errors import NewsiftError
from newsift_shared.settings.classifier import ClassifierSettings

DEFAULT_RATE: float = ClassifierSettings().max_false_positive_rate
DECIMALS = 4
STEP = 10.0**-DECIMALS
# Given the whole budget, blurbs from sites outside the training set overshoot it by half or more.
BLURB_SHARE = 0.5
OTHER_LANGUAGES, UNSEEN_LANGUAGES = "other languages", "unseen languages"
# These groups bind only articles in a language that the model knows this little, or less.
BINDS_FROM = {OTHER_LANGUAGES: Familiarity.TRAINED, UNSEEN_LANGUAGES: Familiarity.UNSEEN}


def allowed_mistakes(rate: float, negatives: int) -> int:
    # 0.29 * 100 is a hair under 29 in floating point.
    return min(math.floor(rate * negatives + 1e-9), negatives - 1)


def needed_negatives(rate: float) -> int:
    """Count the non-news examples that it takes for the budget to allow one mistake."""
    return math.ceil(1 / rate - 1e-9)


def pick_threshold(groups: Iterable[NDArray[Any]], rate: float, spent: float = 1) -> float:
    """Give the lowest threshold that at most this share of each group of scores reaches.

    `spent` is the part of the budget to use.
    """
    ranked = [np.sort(scores)[::-1] for scores in groups]
    fewest = min(map(len, ranked))
    if fewest < needed_negatives(rate):
        smallest = math.ceil(100_000 / fewest) / 100_000
        raise NewsiftError(
            f"A false-positive rate of {rate:g} is too small for this model to measure: its "
            f"threshold rests on {fewest:,} non-news pages. The smallest that it can is "
            f"--max-false-positive-rate {smallest:g}."
        )
    best_refused = max(
        float(scores[allowed_mistakes(rate * spent, len(scores))]) for scores in ranked
    )
    return round(round(best_refused, DECIMALS) + STEP, DECIMALS)


def pick_thresholds(
    negatives: Mapping[str, Mapping[str, NDArray[Any]]], rate: float
) -> dict[tuple[str, Familiarity], float]:
    """Give a threshold for each input form and familiarity. Less to go on never lowers it."""

    def own(form: str, familiarity: Familiarity) -> float:
        groups = negatives[form]
        binding = [groups[name] for name in groups if BINDS_FROM.get(name, 0) <= familiarity]
        return pick_threshold(
            binding or groups.values(), rate, BLURB_SHARE if form in BLURBS else 1
        )

    return {
        (form, familiarity): max(own(form, familiarity), own(PAGE, familiarity))
        for form in negatives
        for familiarity in Familiarity
    }

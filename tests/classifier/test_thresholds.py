import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsift_classifier.languages import Familiarity
from newsift_classifier.thresholds import (
    OTHER_LANGUAGES,
    STEP,
    UNSEEN_LANGUAGES,
    pick_threshold,
    pick_thresholds,
)
from newsift_classifier.training.metrics import Share
from newsift_shared.errors import NewsiftError

SCORES = st.lists(st.integers(0, 10_000), min_size=20, max_size=60).map(
    lambda steps: np.array(steps) / 10_000
)


@given(st.lists(SCORES, min_size=1, max_size=3), st.floats(0.05, 0.9))
def test_the_threshold_is_the_lowest_that_holds_on_every_group(groups, rate):
    def worst(threshold):
        return max((scores >= threshold).mean() for scores in groups)

    threshold = pick_threshold(groups, rate)
    assert worst(threshold) <= rate + 1e-9
    assert worst(round(threshold - STEP, 4)) > rate


@pytest.mark.parametrize("count", [7, 300, 1_008, 1_434])
def test_a_budget_too_small_is_refused_with_one_that_works(count):
    groups = [np.linspace(0, 1, count), np.zeros(5_000)]
    with pytest.raises(NewsiftError, match="too small") as refusal:
        pick_threshold(groups, 0.0001)
    smallest = float(re.search(r"rate ([\d.]+)\.$", str(refusal.value))[1])
    assert (groups[0] >= pick_threshold(groups, smallest)).sum() == 1


def test_a_poorer_form_gets_its_own_threshold_but_never_a_lower_one():
    scores = {"page": 0.5, "row": 0.7, "without URL": 0.2}
    negatives = {form: {"all": np.full(100, score)} for form, score in scores.items()}
    thresholds = pick_thresholds(negatives, 0.01)
    assert [thresholds[form, Familiarity.MAIN] for form in scores] == [0.5001, 0.7001, 0.5001]


def test_other_languages_raise_only_their_own_thresholds():
    scores = {"pages": 0.5, OTHER_LANGUAGES: 0.7, UNSEEN_LANGUAGES: 0.8}
    groups = {name: np.full(100, score) for name, score in scores.items()}
    assert list(pick_thresholds({"page": groups}, 0.01).values()) == [0.5001, 0.7001, 0.8001]
    del groups["pages"]
    assert pick_thresholds({"page": groups}, 0.01)["page", Familiarity.MAIN] == 0.8001


def test_intervals_are_wilson_intervals():
    assert Share(0, 10).interval() == pytest.approx((0, 0.2775), abs=1e-4)
    assert Share(81, 263).interval() == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert Share(0, 0).with_interval() == "-"


def test_blurbs_spend_half_the_budget():
    groups = {"pages": np.arange(1_000) / 1_000}
    thresholds = pick_thresholds({"page": groups, "blurb": groups}, 0.01)
    bars = [thresholds[form, Familiarity.MAIN] for form in ("page", "blurb")]
    assert [(groups["pages"] >= bar).sum() for bar in bars] == [10, 5]

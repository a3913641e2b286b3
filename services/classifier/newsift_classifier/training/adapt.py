"""Adapting a trained model to a few labels, without the data that it was trained on.

An SVM learns a correction to the full SVM's dense weights. The model's anchors stand in for its
training data: they are asked not to move the wrong way, and whatever the hardest non-news ones
still rise is taken off every score, so that the stored thresholds keep their meaning.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from newsift_classifier.features.vectors import Array
from newsift_classifier.model import RelevanceModel, SvmScores
from newsift_classifier.thresholds import DECIMALS, needed_negatives, pick_threshold
from newsift_classifier.training.examples import RelevanceLabel, assign_folds
from newsift_classifier.weights import Weights, in_doubt
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MIN_RELEVANCE_LABELS

FOLDS = 5
OWN_GROUP = "your labels"
# In log-odds: how far past the threshold a labelled page should end up.
MARGIN = 2.0
PENALTY = 2.0
# With lighter anchors, labels that ask for more lift the hardest non-news pages as well.
ANCHOR_WEIGHT = 2.0
HARDEST_ANCHORS = 20
MIN_LABELS_TO_REDEFINE = 20


@dataclass(frozen=True)
class Adapted:
    weights: Weights
    before: list[bool]
    after: list[bool]
    """Whether each example passes a model that did not learn from it, or from its site."""
    fair_negatives: int
    """The non-news pages that can measure the budget: corrections cannot."""
    redefined: list[str]
    """Kinds that the labels count as news, though the model was trained not to."""


def adapt(model: RelevanceModel, examples: Sequence[tuple[RelevanceLabel, SvmScores]]) -> Adapted:
    """Learn from pages labelled news or not news."""
    if len(examples) < MIN_RELEVANCE_LABELS:
        raise NewsiftError(
            f"Training needs at least {MIN_RELEVANCE_LABELS} readable pages labelled news or not "
            f"news, and found {len(examples)}."
        )
    base, rate = model.weights, model.settings.max_false_positive_rate
    labels, scored = zip(*examples, strict=True)
    news = np.array([label.relevant for label in labels])
    quick, full = np.array([(each.quick, each.full) for each in scored], float).T
    familiarity = np.array([each.familiarity for each in scored])
    thresholds = np.array([model.thresholds[each.form, each.familiarity] for each in scored])
    fair = np.array([not label.corrected for label in labels])
    redefined = _redefined(base, [pair for pair in examples if not pair[0].corrected])

    anchors = base.anchors
    held = anchors.news | ~np.isin(anchors.kinds, [base.kinds.index(kind) for kind in redefined])
    dense = np.r_[[each.dense for each in scored], anchors.dense[held]].astype(np.float32)
    sides = np.where(np.r_[news, anchors.news[held]], 1.0, -1.0)
    own = np.arange(len(sides)) < len(labels)
    wanted, weight = np.zeros(len(sides)), np.where(own, 1, ANCHOR_WEIGHT)
    wanted[own] = MARGIN - sides[own] * (full - logit(thresholds.clip(max=0.9999)))
    folds = np.r_[
        assign_folds([label.site for label in labels], FOLDS, classes=news),
        np.arange(held.sum()) % FOLDS,
    ]
    moved = np.zeros(len(sides))
    for fold in range(FOLDS):
        change = _fit_change(dense, sides, wanted, weight * (folds != fold))
        moved[folds == fold] = dense[folds == fold] @ change
    rise = _rise(anchors.odds[held & ~anchors.news], moved[~own & (sides < 0)])

    before = _scores(quick, full, base.doubt, familiarity) >= thresholds
    after = np.zeros(len(labels))
    for fold in range(FOLDS):
        out = folds[own] == fold
        doubt = _widened(base.doubt, quick[~out], news[~out])
        after[out] = _scores(quick[out], (full + moved[own] - rise)[out], doubt, familiarity[out])
    negatives, measured = base.negatives, np.sort(after[fair & ~news])
    if len(measured) >= needed_negatives(rate):
        negatives = {form: {**groups, OWN_GROUP: measured} for form, groups in negatives.items()}
        thresholds = np.maximum(thresholds, pick_threshold([measured], rate))

    # Added to the odds against every rival, a change moves the joined odds by just as much.
    change = _fit_change(dense, sides, wanted, weight).astype(np.float32)
    svm, blurb = (
        replace(each, dense=each.dense + change[:, None], bias=each.bias - rise)
        for each in (base.full, base.blurb)
    )
    doubt = _widened(base.doubt, quick, news)
    weights = replace(base, full=svm, blurb=blurb, doubt=doubt, negatives=negatives)
    return Adapted(
        weights, before.tolist(), (after >= thresholds).tolist(), len(measured), redefined
    )


def _redefined(base: Weights, examples: Sequence[tuple[RelevanceLabel, SvmScores]]) -> list[str]:
    votes = Counter((scores.kind, label.relevant) for label, scores in examples)
    refused = set(base.anchors.kinds[~base.anchors.news])
    return [
        kind
        for place, kind in enumerate(base.kinds)
        if place in refused and votes[kind, True] >= max(MIN_LABELS_TO_REDEFINE, votes[kind, False])
    ]


def _fit_change(dense: Array, sides: Array, wanted: Array, weight: Array) -> Array:
    """Fit a squared-hinge SVM in which each row has its own margin, as scikit-learn's cannot."""

    def loss(change: Array) -> tuple[float, Array]:
        short = np.maximum(0, wanted - sides * (dense @ change.astype(np.float32)))
        pull = (2 * PENALTY * weight * short * sides).astype(np.float32)
        return change @ change / 2 + PENALTY * weight @ short**2, change - pull @ dense

    change: Array = minimize(
        loss, np.zeros(dense.shape[1]), jac=True, method="L-BFGS-B", tol=1e-6
    ).x
    return change


def _rise(odds: Array, moved: Array) -> float:
    if not len(odds):
        return 0
    before, after = (np.sort(each)[-HARDEST_ANCHORS:].mean() for each in (odds, odds + moved))
    return max(0, float(after - before))


def _widened(doubt: tuple[float, float], quick: Array, news: Array) -> tuple[float, float]:
    """Widen the band of doubt until the quick SVM, which is not adapted, contradicts no label."""
    low, high = doubt
    return float(np.nanmin([low, *quick[news] - 1])), float(np.nanmax([high, *quick[~news] + 1]))


def _scores(quick: Array, full: Array, doubt: tuple[float, float], familiarity: Array) -> Array:
    scores: Array = expit(np.where(in_doubt(quick, doubt, familiarity), full, quick)).round(
        DECIMALS
    )
    return scores

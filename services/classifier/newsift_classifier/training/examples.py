"""Labelled articles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import StratifiedGroupKFold

from newsift_classifier.features.vectors import Array
from newsift_shared.messages import Article


@dataclass(frozen=True)
class RelevanceLabel:
    relevant: bool | None
    """None where either verdict is acceptable."""
    site: str
    kind: str = ""
    news_site: bool | None = None
    """Unless stated, a site that has a news report among the labels is a news site."""
    corrected: bool = False
    """Picked out for being wrong or close, so no fair sample of what the model meets."""
    language: str | None = None
    """For a page that the extractor refused."""


@dataclass(frozen=True)
class RelevanceExample:
    label: RelevanceLabel
    article: Article | None
    """None for a page that the extractor refused, which never passes."""

    @property
    def language(self) -> str | None:
        return (self.article or self.label).language


def on_news_site(labels: Sequence[RelevanceLabel]) -> Array:
    with_news = {label.site for label in labels if label.relevant}
    flags = [
        each.site in with_news if each.news_site is None else each.news_site for each in labels
    ]
    return np.array(flags, bool)


def assign_folds(
    sites: Sequence[str], count: int, seed: int = 0, classes: ArrayLike | None = None
) -> Array:
    """Give each page its fold, grouped by site and stratified by class where each is common enough.

    Unstratified, a fold that is rich in news is scored by a model that has seen less of it, and
    calibration mistakes that for a signal. With too few sites, each page is a group of its own.
    """
    groups = sites if len(set(sites)) >= count else range(len(sites))
    folds = np.zeros(len(sites), int)
    if classes is None or np.unique(classes, return_counts=True)[1].min() < count:
        classes = folds.copy()
    splitter = StratifiedGroupKFold(count, shuffle=True, random_state=seed)
    for fold, (_, held_out) in enumerate(splitter.split(folds, classes, groups)):
        folds[held_out] = fold
    return folds

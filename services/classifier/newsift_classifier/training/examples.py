"""Labelled articles."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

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


@dataclass(frozen=True)
class RelevanceExample:
    label: RelevanceLabel
    article: Article | None
    """None for a page that the extractor refused, which never passes."""


def on_news_site(labels: Sequence[RelevanceLabel]) -> Array:
    with_news = {label.site for label in labels if label.relevant}
    flags = [
        each.site in with_news if each.news_site is None else each.news_site for each in labels
    ]
    return np.array(flags, bool)


def assign_folds(sites: Sequence[str], count: int, seed: int = 0) -> Array:
    """Deal sites into folds, so that a held-out page's site is new to the model."""
    names, places = np.unique(sites, return_inverse=True)
    if len(names) < count:
        places = np.arange(len(sites))
    folds: Array = np.random.default_rng(seed).permutation(places.max() + 1)[places] % count
    return folds

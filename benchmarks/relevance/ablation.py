"""What each group of features adds. Every page is encoded here: there is no cascade."""

import math
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from benchmarks.relevance.trial import Trial, TrialResult
from benchmarks.relevance.vectors import embed_openings
from newsift_classifier.features.vectors import (
    Array,
    Scaler,
    extract_features,
    fit_vocabulary,
    learn_embedding_scaler,
    learn_measure_scaler,
)
from newsift_classifier.training.svm import FeatureMatrix, word_matrix

STEPS = {
    "+ style": ("style",),
    "+ address and layout": ("address", "layout"),
    "+ signs": ("signs",),
}
SITE_LINKS_WEIGHT = 0.15


def feature_groups(trial: Trial) -> Iterator[TrialResult]:
    all_features, count = [extract_features(article) for article in trial.articles], trial.training
    words = word_matrix(fit_vocabulary(all_features[:count]), all_features)
    kernel = FeatureMatrix(words, np.zeros((len(all_features), 0), np.float32)).kernel()
    yield trial.run("words", kernel)

    numbers = np.array([each.numbers() for each in all_features])
    measures = learn_measure_scaler(all_features[:count]).scale(numbers)
    groups = [name for name, group in all_features[0].measures.items() for _ in group]
    added = {name: measures[:, np.isin(groups, wanted)] for name, wanted in STEPS.items()}
    embeddings, links = embed_openings(trial.articles), _links_against_site(trial)
    added["+ encoder"] = learn_embedding_scaler(embeddings[:count]).scale(embeddings)
    link_scaler = Scaler.learn(links[:count], np.array([SITE_LINKS_WEIGHT]))
    added["+ links against the site's average (offline only)"] = link_scaler.scale(links)
    for name, dense in added.items():
        kernel += dense @ dense.T
        yield trial.run(name, kernel)


def _links_against_site(trial: Trial) -> Array:
    """Give the log ratio to the site's average, where the site has more than one page."""
    counts = [article.page.links for article in trial.articles]
    by_site = defaultdict(list)
    for row, links in zip(trial.rows, counts, strict=True):
        if links is not None:
            by_site[row.site].append(links + 1)
    ratios = [
        math.log((links + 1) / fmean(by_site[row.site]))
        if links is not None and len(by_site[row.site]) > 1
        else math.nan
        for row, links in zip(trial.rows, counts, strict=True)
    ]
    return np.array(ratios, np.float32)[:, None]

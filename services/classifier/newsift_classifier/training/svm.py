"""Linear SVMs with Platt scaling, fitted on a precomputed kernel: features far outnumber pages.

Non-news pages are split into a few negative classes, called rivals. Each gets an SVM against news,
and a page must beat them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from newsift_classifier.features.vectors import Array, Features, tfidf
from newsift_classifier.training.examples import assign_folds
from newsift_classifier.weights import LinearModels, news_odds
from newsift_shared.ml.tfidf import Vocabulary, linear_kernel, sparse_matrix

NEWS = -1
FOLDS, DRAWS = 10, 3
PENALTY = 1.0


@dataclass(frozen=True)
class FeatureMatrix:
    words: sparse.csr_matrix
    dense: Array

    def kernel(self, others: "FeatureMatrix | None" = None) -> Array:
        """Give the dot products of these rows with the others, or with each other."""
        kernel = linear_kernel(self.words, others and others.words)
        kernel += self.dense @ (others or self).dense.T
        return kernel

    def widened(self, more: Array) -> "FeatureMatrix":
        return FeatureMatrix(self.words, np.c_[self.dense, more])


def word_matrix(vocabulary: Vocabulary, all_features: Sequence[Features]) -> sparse.csr_matrix:
    return sparse_matrix((tfidf(vocabulary, each) for each in all_features), len(vocabulary.hashes))


@dataclass(frozen=True)
class DualWeights:
    """Several linear models, each a column of weights on the training rows."""

    mix: Array
    bias: Array

    def linear(self, rows: FeatureMatrix) -> LinearModels:
        words = (rows.words.T @ self.mix).astype(np.float16)
        return LinearModels(words, rows.dense.T @ self.mix, self.bias)


def deal_folds(sites: Sequence[str], seed: int = 0, classes: Array | None = None) -> Array:
    """Repeated grouped k-fold: give a mask of left-out pages for each fit, the last one empty.

    A threshold rests on a few pages, whose scores vary with the sites that share their fold. So the
    sites are dealt several times, and each page gets the mean of its scores.
    """
    draws = (assign_folds(sites, FOLDS, seed * DRAWS + draw, classes) for draw in range(DRAWS))
    return np.array([*(folds == f for folds in draws for f in range(FOLDS)), [False] * len(sites)])


def fit_rivals(
    kernel: Array, rival_of: Array, weight: Array, left_out: Array, uncounted: int = 0
) -> list[DualWeights]:
    """Fit news against each rival, as log-odds, once for each row of `left_out`.

    `rival_of` numbers the sort of each non-news row, and is NEWS for the others. The first
    `uncounted` fits are calibrated as the others are, but have no say in it.
    """
    news, rivals, fits = rival_of == NEWS, rival_of.max() + 1, len(left_out)
    mix = np.zeros((fits, len(news), rivals), np.float32)
    bias = np.zeros((fits, rivals), np.float32)
    for rival in range(rivals):
        taking_part = (news | (rival_of == rival)) & (weight > 0)
        for fit in range(fits):
            used = np.flatnonzero(taking_part & ~left_out[fit])
            svm = SVC(kernel="precomputed", C=PENALTY)
            svm.fit(kernel[np.ix_(used, used)], news[used], weight[used])
            mix[fit, used[svm.support_], rival] = svm.dual_coef_[0]
            bias[fit, rival] = svm.intercept_[0]
        all_margins = kernel @ mix[:, :, rival].T + bias[:, rival]
        margins = np.average(all_margins[:, uncounted:], 1, left_out[uncounted:].T)
        # Platt scaling, on the rows whose labels are sure.
        sure = taking_part & (weight == 1)
        platt = LogisticRegression(C=100).fit(margins[sure, None], news[sure])
        mix[:, :, rival] *= platt.coef_[0, 0]
        bias[:, rival] = bias[:, rival] * platt.coef_[0, 0] + platt.intercept_[0]
    return list(map(DualWeights, mix, bias))


def out_of_fold(fits: Sequence[DualWeights], kernel: Array, left_out: Array) -> Array:
    """Give each row of the kernel its log-odds, by the mean of the fits that left it out."""
    total = np.zeros((len(kernel), len(fits[0].bias)))
    for fit, rows in zip(fits, left_out, strict=True):
        total[rows] += kernel[rows] @ fit.mix + fit.bias
    return news_odds(total / left_out.sum(axis=0)[:, None])


def fit_kinds(kernel: Array, members: Array) -> DualWeights:
    """Fit a least-squares SVM for each column of `members`. Rare kinds get more weight."""
    used = np.flatnonzero(members.any(axis=1))
    class_weight = np.sqrt(len(used) / members.shape[1] / members.sum(axis=0))
    ridge = KernelRidge(kernel="precomputed")
    ridge.fit(kernel[np.ix_(used, used)] + 1, members[used], members[used] @ class_weight)
    mix = np.zeros(members.shape, np.float32)
    mix[used] = ridge.dual_coef_
    return DualWeights(mix, mix.sum(axis=0))

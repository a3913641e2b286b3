"""Linear SVMs, fitted on the matrix of dot products: there are far more features than pages."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from newsift_classifier.features import Array, Description, Vocabulary
from newsift_classifier.weights import Linear, news_odds

NEWS = -1
PENALTY = 2.0
COMMON_TERM_SHARE = 0.03


@dataclass(frozen=True)
class Rows:
    words: sparse.csr_matrix
    dense: Array

    def kernel(self) -> Array:
        # A sparse product is slow on the terms that most pages have.
        common = self.words.getnnz(axis=0) > COMMON_TERM_SHARE * len(self.dense)
        full, rare = np.c_[self.words[:, common].toarray(), self.dense], self.words[:, ~common]
        kernel: Array = full @ full.T + (rare @ rare.T).toarray()
        return kernel


def word_matrix(vocabulary: Vocabulary, described: Sequence[Description]) -> sparse.csr_matrix:
    places, values = zip(*map(vocabulary.weigh, described), strict=True)
    starts = np.cumsum([0, *map(len, places)])
    parts = np.concatenate(values), np.concatenate(places), starts
    return sparse.csr_matrix(parts, (len(described), len(vocabulary.hashes)))


@dataclass(frozen=True)
class Duals:
    """Several linear models, each a column of weights on the training rows."""

    mix: Array
    bias: Array

    def linear(self, rows: Rows) -> Linear:
        words = (rows.words.T @ self.mix).astype(np.float16)
        return Linear(words, rows.dense.T @ self.mix, self.bias)


def fit_rivals(kernel: Array, rival_of: Array, weight: Array, folds: Array) -> list[Duals]:
    """Fit news against each rival, as log-odds: once without each fold, and last on all rows.

    `rival_of` numbers the sort of each non-news row, and is NEWS for the others.
    """
    news, rivals, fits = rival_of == NEWS, rival_of.max() + 1, folds.max() + 2
    mix, bias = (
        np.zeros((fits, len(news), rivals), np.float32),
        np.zeros((fits, rivals), np.float32),
    )
    for rival in range(rivals):
        taking_part = (news | (rival_of == rival)) & (weight > 0)
        for fold in range(fits):
            used = np.flatnonzero(taking_part & (folds != fold))
            svm = SVC(kernel="precomputed", C=PENALTY)
            svm.fit(kernel[np.ix_(used, used)], news[used], weight[used])
            mix[fold, used[svm.support_], rival] = svm.dual_coef_[0]
            bias[fold, rival] = svm.intercept_[0]
        margins = (kernel @ mix[:, :, rival].T + bias[:, rival])[np.arange(len(news)), folds]
        # Platt scaling, on the rows whose labels are sure.
        sure = taking_part & (weight == 1)
        platt = LogisticRegression(C=100).fit(margins[sure, None], news[sure])
        mix[:, :, rival] *= platt.coef_[0, 0]
        bias[:, rival] = bias[:, rival] * platt.coef_[0, 0] + platt.intercept_[0]
    return list(map(Duals, mix, bias))


def out_of_fold(fits: Sequence[Duals], kernel: Array, folds: Array) -> Array:
    """Give each row the log-odds of the fit without its fold. Fold -1 gets the last fit."""
    odds = np.zeros(len(folds))
    for fold in np.unique(folds):
        odds[folds == fold] = news_odds(kernel[folds == fold] @ fits[fold].mix + fits[fold].bias)
    return odds


def fit_kinds(kernel: Array, members: Array) -> Duals:
    """Fit a least-squares SVM for each column of `members`. Rare kinds get more weight."""
    used = np.flatnonzero(members.any(axis=1))
    rarity = np.sqrt(len(used) / members.shape[1] / members.sum(axis=0))
    ridge = KernelRidge(kernel="precomputed")
    ridge.fit(kernel[np.ix_(used, used)] + 1, members[used], members[used] @ rarity)
    mix = np.zeros(members.shape, np.float32)
    mix[used] = ridge.dual_coef_
    return Duals(mix, mix.sum(axis=0))

"""Fitting kernel ridge regression and linear SVMs, each with held-out scores of its examples."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from sklearn.decomposition import PCA
from sklearn.model_selection import KFold
from sklearn.svm import LinearSVC

from newsift_enricher.nlp.embedding import normalize
from newsift_enricher.nlp.ngrams import CHARACTERS_READ, count_terms
from newsift_enricher.nlp.text_classifier import rbf_kernel
from newsift_enricher.nlp.words import spaced
from newsift_shared.errors import NewsiftError
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ml.tfidf import Vocabulary, sparse_matrix

FOLDS = 4
MAX_WEIGHTS = 20_000_000
MAX_TERMS = 150_000


class Component(NamedTuple):
    """One fitted part of a classifier, as the arrays of its model file."""

    arrays: dict[str, NDArray[Any]]
    offsets: Vectors
    held_out: Vectors
    """Each example's scores, from a model fitted without it."""

    def scaled(self, factor: float) -> "Component":
        arrays = {
            name: (array * factor).astype(array.dtype) if name.endswith("weights") else array
            for name, array in self.arrays.items()
        }
        return Component(arrays, self.offsets * factor, self.held_out * factor)


def principal_axes(vectors: Vectors, most: int) -> Vectors:
    """Give PCA's first components, one in each column."""
    pca = PCA(min(most, *vectors.shape), svd_solver="covariance_eigh")
    # Equal vectors have no variance, which the unused ratios are divided by.
    with np.errstate(invalid="ignore"):
        axes: Vectors = pca.fit(vectors).components_.T
    return axes


def fit_kernel_ridge(
    vectors: Vectors,
    targets: Vectors,
    dimensions: int = 384,
    gamma: float = 2.0,
    penalty: float = 0.3,
) -> Component:
    """Kernel ridge regression, on the rounded numbers that the model file will hold."""
    centre = vectors.mean(axis=0)
    axes = principal_axes(vectors - centre, dimensions).astype(np.float16)
    points = (vectors - centre) @ axes.astype(np.float32)
    largest = np.maximum(np.abs(points).max(axis=1, keepdims=True), 1e-9)
    examples = np.round(points / largest * 127).astype(np.int8)
    points = normalize(examples.astype(np.float32))

    kernel = rbf_kernel(points, points, gamma)
    kernel[np.diag_indices_from(kernel)] += penalty
    # With K = LL', the inverse of L gives both the weights and every leave-one-out score.
    factor = linalg.cholesky(kernel.T, lower=True, overwrite_a=True, check_finite=False)
    inverse, _ = linalg.lapack.strtri(factor, lower=True, overwrite_c=True)
    offsets = targets.mean(axis=0)
    weights = inverse.T @ (inverse @ (targets - offsets))
    held_out = targets - weights / np.einsum("ij,ij->j", inverse, inverse)[:, None]
    arrays = {"centre": centre, "axes": axes, "examples": examples, "weights": weights}
    return Component({**arrays, "sharpness": np.array([gamma], np.float32)}, offsets, held_out)


class Terms(NamedTuple):
    vocabularies: dict[str, Vocabulary]
    matrix: Any
    """Sparse, with a row for each text and the vocabularies' columns side by side."""

    def arrays(self, weights: Vectors) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {}
        for kind, vocabulary in self.vocabularies.items():
            own, weights = np.split(weights, [len(vocabulary.hashes)])
            arrays[f"{kind}.codes"] = vocabulary.hashes
            arrays[f"{kind}.rarities"] = vocabulary.idf
            arrays[f"{kind}.weights"] = own.astype(np.float16)
        return arrays


def read_terms(texts: Sequence[str], kinds: Sequence[str], labels: int, use_idf: bool) -> Terms:
    most = min(MAX_TERMS, MAX_WEIGHTS // labels // len(kinds))
    vocabularies, blocks = {}, []
    for kind in kinds:
        counts = [count_terms(kind, spaced(text[:CHARACTERS_READ])) for text in texts]
        vocabulary = Vocabulary.fit([hashes for hashes, _ in counts], most, min_df=2, smoothing=1)
        if not use_idf:
            vocabulary = replace(vocabulary, idf=np.ones_like(vocabulary.idf))
        vocabularies[kind] = vocabulary
        blocks.append(sparse_matrix(map(vocabulary.transform, counts), len(vocabulary.hashes)))
    if not any(block.nnz for block in blocks):
        raise NewsiftError(
            "The texts hold no words. Name the right column with --column text=NAME."
        )
    return Terms(vocabularies, sparse.hstack(blocks, format="csr"))


def fit_linear_svms(texts: Sequence[str], targets: Vectors, cost: float = 0.5) -> Component:
    """One linear SVM a label, its margins moved to the targets' scale of 0 to 1."""
    terms = read_terms(texts, ["words"], targets.shape[1], use_idf=True)
    matrix = terms.matrix.astype(np.float64)
    held_out = np.zeros_like(targets)
    for seen, unseen in KFold(FOLDS, shuffle=True, random_state=0).split(targets):
        weights, offsets = _one_against_rest(matrix[seen], targets[seen], cost)
        held_out[unseen] = matrix[unseen] @ weights + offsets
    weights, offsets = _one_against_rest(matrix, targets, cost)
    return Component(terms.arrays(weights), offsets, held_out)


def _one_against_rest(matrix: Any, targets: Vectors, cost: float) -> tuple[Vectors, Vectors]:
    weights = np.zeros((matrix.shape[1], targets.shape[1]), np.float32)
    offsets: Vectors = targets.mean(axis=0)
    for label, wanted in enumerate(targets.T):
        if wanted.min() < wanted.max():
            svm = LinearSVC(C=cost, dual=True, tol=0.05, random_state=0).fit(matrix, wanted)
            weights[:, label], offsets[label] = svm.coef_[0] / 2, (svm.intercept_[0] + 1) / 2
    return weights, offsets


def fit_confidence(scores: Vectors, targets: Vectors) -> tuple[float, float]:
    """Temperature scaling: give the factor that best calibrates held-out scores, and its loss."""
    # A few examples that are all classed rightly should not teach certainty.
    softened = (targets * len(targets) + 1) / (len(targets) + targets.shape[1])

    def loss(factor: float) -> float:
        return float(-(log_softmax(scores * factor, axis=1) * softened).sum(axis=1).mean())

    best = minimize_scalar(loss, bounds=(0.1, 50))
    return float(best.x), float(best.fun)

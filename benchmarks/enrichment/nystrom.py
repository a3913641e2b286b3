"""Kernel ridge regression by the Nyström method: all rows train it, and a sample is shipped."""

import numpy as np
from scipy import linalg

from newsift_enricher.nlp.text_classifier import rbf_kernel
from newsift_enricher.training.fitting import Component, rounded_points
from newsift_shared.ml.encoders import Vectors

LANDMARKS = 4_096
JITTER = 1e-3


def fit_with_landmarks(
    vectors: Vectors, targets: Vectors, dimensions: int, gamma: float, penalty: float
) -> Component:
    arrays, points = rounded_points(vectors, dimensions)
    chosen = np.random.default_rng(0).permutation(len(points))[:LANDMARKS]
    kernel = rbf_kernel(points, points[chosen], gamma)
    identity = np.eye(len(chosen), dtype=np.float32)
    # In these coordinates it is plain ridge regression.
    root = linalg.cholesky(kernel[chosen] + JITTER * identity, lower=True)
    features = linalg.solve_triangular(root, kernel.T, lower=True, overwrite_b=True)
    factor = linalg.cholesky(features @ features.T + penalty * identity, lower=True)
    whitened = linalg.solve_triangular(factor, features, lower=True, overwrite_b=True)
    offsets = targets.mean(axis=0)
    along = whitened @ (targets - offsets)
    leverage = np.einsum("ij,ij->j", whitened, whitened)[:, None]
    held_out = targets - (targets - offsets - whitened.T @ along) / (1 - leverage)
    weights = linalg.solve_triangular(root.T, linalg.solve_triangular(factor.T, along))
    arrays |= {"examples": arrays["examples"][chosen], "weights": weights}
    return Component(arrays | {"sharpness": np.array([gamma], np.float32)}, offsets, held_out)

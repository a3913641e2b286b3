"""TF-IDF over hashed terms, with sublinear term frequency and L2 normalisation.

Model files hold only hashes, and scoring a text needs NumPy alone.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]
TermCounts = tuple[Hashes, NDArray[Any]]
"""A text's distinct terms in order, and how often each occurs."""
SparseRow = tuple[NDArray[np.intp], NDArray[np.float32]]
"""Columns, and their values."""

# A sparse product is slow on columns that are filled in more than this share of the rows.
DENSE_SHARE = 0.03


@dataclass(frozen=True)
class Vocabulary:
    hashes: Hashes
    """Sorted. A term's place here is its column."""
    idf: NDArray[np.floating]

    @classmethod
    def fit(cls, texts: Sequence[Hashes], max_terms: int, min_df: int, smoothing: int = 0) -> Self:
        """Keep the terms that most texts have. `smoothing` is added to every count of texts."""
        hashes, df = np.unique(np.concatenate(texts), return_counts=True)
        size = min(max_terms, max(1, (df >= min_df).sum()))
        kept = np.sort(np.argsort(-df, kind="stable")[:size])
        idf = 1 + np.log((len(texts) + smoothing) / (df[kept] + smoothing))
        return cls(hashes[kept], idf.astype(np.float32))

    def transform(self, text: TermCounts, length: float = 1) -> SparseRow:
        """Give the weights of the known terms, as a vector of this length."""
        hashes, counts = text
        columns = np.searchsorted(self.hashes, hashes)
        known = columns < len(self.hashes)
        known[known] = self.hashes[columns[known]] == hashes[known]
        values = (1 + np.log(counts[known])) * self.idf[columns[known]]
        values *= length / (np.linalg.norm(values) or 1)
        return columns[known], values.astype(np.float32)


def sparse_matrix(rows: Iterable[SparseRow], width: int) -> Any:
    """Stack rows into a SciPy CSR matrix, for training."""
    from scipy import sparse

    columns, values = zip(*rows, strict=True)
    starts = np.cumsum([0, *map(len, columns)])
    parts = np.concatenate(values), np.concatenate(columns), starts
    return sparse.csr_matrix(parts, (len(values), width))


def linear_kernel(rows: Any, others: Any = None) -> NDArray[np.float32]:
    """Give the dot products of a sparse matrix's rows with the others', or with each other."""
    common = rows.getnnz(axis=0) > DENSE_SHARE * rows.shape[0]
    dense, rare = rows[:, common].toarray(), rows[:, ~common]
    other_dense, other_rare = (
        (dense, rare) if others is None else (others[:, common].toarray(), others[:, ~common])
    )
    kernel: NDArray[np.float32] = dense @ other_dense.T
    kernel += (rare @ other_rare.T).toarray()
    return kernel

"""A text classifier: a linear or kernel head on an embedding, and a linear model on n-grams."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsift_enricher.nlp.embedding import Embedder, EmbeddingSpec, load_embedder, normalize
from newsift_enricher.nlp.ngrams import CHARACTERS_READ, count_terms
from newsift_enricher.nlp.words import spaced
from newsift_enricher.reading import Reading
from newsift_shared.messages.enrichment import Label
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ml.model_files import ModelFile
from newsift_shared.ml.tfidf import Vocabulary
from newsift_shared.settings import Settings

Arrays = Mapping[str, NDArray[Any]]
Head = Callable[[Vectors], Vectors]


def rbf_kernel(these: Vectors, examples: Vectors, gamma: float) -> Vectors:
    """The RBF kernel, for vectors of length one."""
    kernel: Vectors = these @ examples.T
    kernel -= 1
    kernel *= gamma
    return np.exp(kernel, out=kernel)


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """Kernel ridge regression with an RBF kernel, on embeddings reduced by PCA."""

    centre: Vectors
    axes: Vectors
    examples: Vectors
    weights: Vectors
    gamma: float

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "KernelRidge":
        return cls(
            arrays["centre"],
            arrays["axes"].astype(np.float32),
            normalize(arrays["examples"].astype(np.float32)),
            arrays["weights"],
            float(arrays["sharpness"][0]),
        )

    def scores(self, vectors: Vectors) -> Vectors:
        points = normalize((vectors - self.centre) @ self.axes)
        return rbf_kernel(points, self.examples, self.gamma) @ self.weights


def load_head(arrays: Arrays) -> Head:
    if "linear" in arrays:
        return lambda vectors: vectors @ arrays["linear"]
    return KernelRidge.from_arrays(arrays).scores


@dataclass(frozen=True)
class Classifier:
    file: ModelFile
    embedder: Embedder | None
    head: Head | None

    @property
    def labels(self) -> list[str]:
        return list(self.file.header["labels"])

    @property
    def languages(self) -> list[str]:
        return list(self.file.header["languages"])

    def scores(self, reading: Reading, text: str) -> Vectors:
        """Give a score for each label, for one part of an article."""
        arrays = self.file.arrays
        scores: Vectors = arrays["offsets"].astype(np.float32)
        if self.embedder and self.head:
            scores += self.head(reading.encoded(self.embedder, text).mean)
        return scores + ngram_scores(self.file, text)

    def label(self, scores: Vectors) -> Label:
        odds = np.exp((scores - scores.max()) * self.file.header["confidence"])
        return Label(label=self.labels[scores.argmax()], score=round(1 / float(odds.sum()), 3))


def ngram_scores(file: ModelFile, text: str) -> Vectors:
    scores = np.zeros(len(file.header["labels"]), np.float32)
    # Models of 0.1.0 read a clause of Chinese as one word.
    text = spaced(text[:CHARACTERS_READ]) if file.header.get("spaced") else text
    for kind in file.header["terms"]:
        vocabulary = Vocabulary(file.arrays[f"{kind}.codes"], file.arrays[f"{kind}.rarities"])
        columns, values = vocabulary.transform(count_terms(kind, text))
        scores += values @ file.arrays[f"{kind}.weights"][columns].astype(np.float32)
    return scores


def load_classifier(file: ModelFile, settings: Settings) -> Classifier:
    if not file.header["view"]:
        return Classifier(file, None, None)
    embedder = load_embedder(EmbeddingSpec.from_header(file.header["view"]), settings)
    return Classifier(file, embedder, load_head(file.arrays))

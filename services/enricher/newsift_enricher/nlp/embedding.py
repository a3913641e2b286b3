"""Text embeddings: which encoder, layers and length each enrichment uses."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from newsift_shared.ml.encoders import Encoder, EncoderSpec, Vectors, load_encoder
from newsift_shared.ml.encoders.tokens import Tokens
from newsift_shared.settings import Settings


@dataclass(frozen=True)
class EmbeddingSpec:
    """A way to turn a text into vectors. A model file names the one it was trained with."""

    encoder: str
    layers: tuple[int, ...]
    tokens: int
    prefix: str = ""

    @classmethod
    def from_header(cls, header: dict[str, Any]) -> "EmbeddingSpec":
        return cls(**{**header, "layers": tuple(header["layers"])})


# Reads the headline and the summary once, for category, tone, story and watches alike, and each
# sentence that may be biased.
READER = EmbeddingSpec("reader", (12,), 64)
# Reads a sentence once, for entities, keywords and the screen of bias.
TAGGER = EmbeddingSpec("tagger", (5,), 112)


class Encoded(NamedTuple):
    tokens: Tokens
    states: Vectors
    """Shaped (layers, tokens, width)."""

    @property
    def mean(self) -> Vectors:
        mean: Vectors = self.states.mean(axis=1).ravel()
        return mean


@dataclass(frozen=True)
class Embedder:
    spec: EmbeddingSpec
    encoder: Encoder

    def encode(self, text: str) -> Encoded:
        tokens = self.encoder.tokenizer.tokenize(self.spec.prefix + text, self.spec.tokens)
        return Encoded(tokens, self.encoder.states(tokens.ids))

    def __call__(self, text: str) -> Vectors:
        return self.encode(text).mean


def load_embedder(spec: EmbeddingSpec, settings: Settings) -> Embedder:
    return Embedder(spec, load_encoder(EncoderSpec(spec.encoder, spec.layers), settings))


def normalize(vectors: NDArray[Any]) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Vectors = (vectors / np.maximum(lengths, 1e-9)).astype(np.float32)
    return scaled

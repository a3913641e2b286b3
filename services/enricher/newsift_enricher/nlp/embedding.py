"""Mean-pooled text embeddings: which encoder, layers and length each enrichment uses."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsift_shared.ml.encoders import Encoder, EncoderSpec, Vectors, load_encoder
from newsift_shared.ops.concurrency import available_cpus
from newsift_shared.settings import Settings


@dataclass(frozen=True)
class EmbeddingSpec:
    """A way to turn a text into a vector. A model file names the one it was trained with."""

    encoder: str
    layers: tuple[int, ...]
    tokens: int
    prefix: str = ""

    @classmethod
    def from_header(cls, header: dict[str, Any]) -> "EmbeddingSpec":
        return cls(**{**header, "layers": tuple(header["layers"])})


# The headline and the summary are read once this way, for category, tone and story alike.
E5 = EmbeddingSpec("intfloat/e5-base-v2", (10, 12), 64, prefix="query: ")
# Style shows best a little below the last layer.
E5_LAYER_10 = EmbeddingSpec(E5.encoder, (10,), 64, E5.prefix)
# An eighth of the cost a token, for the large corpora that topics are made from.
MINILM = EmbeddingSpec("sentence-transformers/all-MiniLM-L6-v2", (6,), 128)
# Three layers are cheap enough for every sentence of an article.
MINILM_LAYER_3 = EmbeddingSpec(MINILM.encoder, (3,), 64)

# One pool for the process, so that threads do not multiply with the articles in hand.
THREADS = ThreadPoolExecutor(available_cpus(), "embedding")


@dataclass(frozen=True)
class Embedder:
    spec: EmbeddingSpec
    encoder: Encoder

    def __call__(self, text: str) -> Vectors:
        return self.encoder.embed(self.spec.prefix + text, self.spec.tokens).ravel()

    def each(self, texts: list[str]) -> Vectors:
        """Embed texts on all cores, which an article that comes alone would leave idle."""
        return np.stack(list(THREADS.map(self, texts)))


def encoder_spec(spec: EmbeddingSpec) -> EncoderSpec:
    """Give each spec a graph of its own, so that none runs layers that it does not read."""
    return EncoderSpec(spec.encoder, spec.layers, smoothed=spec in (E5, E5_LAYER_10))


def load_embedder(spec: EmbeddingSpec, settings: Settings) -> Embedder:
    return Embedder(spec, load_encoder(encoder_spec(spec), settings))


def normalize(vectors: NDArray[Any]) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Vectors = (vectors / np.maximum(lengths, 1e-9)).astype(np.float32)
    return scaled

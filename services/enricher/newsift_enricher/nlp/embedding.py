"""The encoders that the enrichments use, and how much of a text each reads."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsift_shared.ml.encoders import Encoder, EncoderSpec, Vectors, load_encoder
from newsift_shared.ops.concurrency import available_cpus
from newsift_shared.settings import Settings


@dataclass(frozen=True)
class View:
    """A way to turn a text into a vector. A model file names the one it was trained with."""

    encoder: str
    layers: tuple[int, ...]
    tokens: int
    prefix: str = ""

    @classmethod
    def from_header(cls, header: dict[str, Any]) -> "View":
        return cls(**{**header, "layers": tuple(header["layers"])})


# The headline and the summary are read once this way, for category, tone and story alike.
CLOSE = View("intfloat/e5-base-v2", (10, 12), 64, prefix="query: ")
# Style shows best a little below the last layer.
STYLE = View(CLOSE.encoder, (10,), 64, CLOSE.prefix)
# An eighth of the cost a token, for the large corpora that topics are made from.
QUICK = View("sentence-transformers/all-MiniLM-L6-v2", (6,), 128)
# Three layers are cheap enough for every sentence of an article.
GLANCE = View(QUICK.encoder, (3,), 64)

# One pool for the process, so that threads do not multiply with the articles in hand.
THREADS = ThreadPoolExecutor(available_cpus(), "embedding")


@dataclass(frozen=True)
class Embedder:
    view: View
    encoder: Encoder

    def __call__(self, text: str) -> Vectors:
        return self.encoder.embed(self.view.prefix + text, self.view.tokens).ravel()

    def each(self, texts: list[str]) -> Vectors:
        """Use all cores: on a calm stream an article comes alone, and would leave them idle."""
        return np.stack(list(THREADS.map(self, texts)))


def load_embedder(view: View, settings: Settings) -> Embedder:
    # A graph for each view, so that none runs layers that it does not read.
    spec = EncoderSpec(view.encoder, view.layers, tamed=view in (CLOSE, STYLE))
    return Embedder(view, load_encoder(spec, settings))


def unit(vectors: NDArray[Any]) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    scaled: Vectors = (vectors / np.maximum(lengths, 1e-9)).astype(np.float32)
    return scaled

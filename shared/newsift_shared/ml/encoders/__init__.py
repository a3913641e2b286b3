"""Text encoders, run as int8 ONNX graphs.

A text is always encoded alone and unpadded. The int8 activation scales are computed per call, so
this is what keeps a result independent of the other texts in a batch.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsift_shared.ml.encoders.store import EncoderSpec, prepared_graph
from newsift_shared.ml.encoders.tokens import Tokenizer, load_tokenizer
from newsift_shared.settings import Settings

__all__ = ["Encoder", "EncoderSpec", "Vectors", "load_encoder"]

Vectors = NDArray[np.float32]

_LOADING = Lock()


@dataclass(frozen=True, eq=False)
class Encoder:
    tokenizer: Tokenizer
    table: NDArray[np.void]
    """Each token's int8 `vector` and its `scale`, mapped from disk."""
    session: Any

    def word_vectors(self, ids: Sequence[int]) -> Vectors:
        rows = self.table[list(ids)]
        vectors: Vectors = rows["vector"] * rows["scale"][:, None]
        return vectors

    def states(self, ids: Sequence[int]) -> Vectors:
        """Give the hidden states, shaped (the spec's layers, tokens, width)."""
        states: Vectors = self.session.run(None, {"words": self.word_vectors(ids)[None]})[0]
        return states


def load_encoder(spec: EncoderSpec, settings: Settings) -> Encoder:
    """Load an encoder, downloading and converting it on first use. One copy serves a process."""
    with _LOADING:
        return _open(prepared_graph(spec, settings), spec.checkpoint.tokenizer)


@cache
def _open(graph: Path, tokenizer: str) -> Encoder:
    # Only this, set before the import, keeps it from writing a device id and reporting its use.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    # Texts are short: one thread per text wastes least, and callers run texts side by side.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    # The graph is built as it should run.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    return Encoder(load_tokenizer(graph.with_name(tokenizer)), _words(graph.parent), session)


@cache
def _words(folder: Path) -> NDArray[np.void]:
    return np.asarray(np.load(folder / "words.npy", mmap_mode="r", allow_pickle=False))

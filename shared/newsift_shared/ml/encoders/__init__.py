"""Text encoders, run as int8 ONNX graphs.

A text is always encoded alone and unpadded. The int8 activation scales are computed per call, so
this is what keeps a result independent of the other texts in a batch.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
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

WORDS_KEPT = 2_048

_LOADING = Lock()


class WordTable:
    """Each token's int8 vector and its scale, read from disk as needed.

    A mapped file would count towards the process's memory, more with every new word.
    """

    def __init__(self, path: Path) -> None:
        mapped = np.load(path, mmap_mode="r", allow_pickle=False)
        self.row, self.start = mapped.dtype, mapped.offset
        self.file = os.open(path, os.O_RDONLY)
        self._bytes_of = lru_cache(WORDS_KEPT)(self._read)

    def _read(self, token: int) -> bytes:
        return os.pread(self.file, self.row.itemsize, self.start + token * self.row.itemsize)

    def vectors(self, ids: Sequence[int]) -> Vectors:
        rows = np.frombuffer(b"".join(map(self._bytes_of, ids)), self.row)
        vectors: Vectors = rows["vector"] * rows["scale"][:, None]
        return vectors


@dataclass(frozen=True, eq=False)
class Encoder:
    tokenizer: Tokenizer
    words: WordTable
    session: Any

    def states(self, ids: Sequence[int]) -> Vectors:
        """Give the hidden states, shaped (the spec's layers, tokens, width)."""
        states: Vectors = self.session.run(None, {"words": self.words.vectors(ids)[None]})[0]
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
def _words(folder: Path) -> WordTable:
    return WordTable(folder / "words.npy")

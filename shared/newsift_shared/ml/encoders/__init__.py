"""Text encoders: loaded through sentence-transformers once, then run as int8 ONNX graphs.

A text is always encoded alone and unpadded. The int8 activation scales are computed per call, so
this is what keeps a result independent of the other texts in a batch.
"""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from newsift_shared.ml.encoders.store import EncoderSpec, prepared_folder
from newsift_shared.settings import Settings

__all__ = ["Encoder", "EncoderSpec", "Vectors", "load_encoder"]

Vectors = NDArray[np.float32]

# No token is this long on average, so the rest of a long text need not be tokenised.
CHARACTERS_PER_TOKEN = 12

onnxruntime.disable_telemetry_events()


@dataclass(frozen=True)
class Encoder:
    spec: EncoderSpec
    folder: Path
    tokenizer: Tokenizer
    session: onnxruntime.InferenceSession

    def tokenize(self, text: str, max_tokens: int) -> Encoding:
        """Give at most `max_tokens` tokens, the model's opening and closing marks included."""
        opening = text[: max_tokens * CHARACTERS_PER_TOKEN]
        encoding = self.tokenizer.encode(opening, add_special_tokens=False)
        encoding.truncate(max_tokens - self.tokenizer.num_special_tokens_to_add(False))
        return self.tokenizer.post_process(encoding)

    def states(self, encoding: Encoding) -> Vectors:
        """Give the hidden states, shaped (the spec's layers, tokens, width)."""
        given = {"ids": np.array([encoding.ids], np.int64), "words": self._words(encoding.ids)}
        inputs = {each.name: given[each.name] for each in self.session.get_inputs()}
        states: Vectors = self.session.run(None, inputs)[0]
        return states

    def _words(self, ids: list[int]) -> Vectors:
        """Read the tokens' embeddings from disk. A memory-mapped table would become resident."""
        size = np.float32().nbytes * self.session.get_inputs()[-1].shape[-1]
        with (self.folder / "words.f32").open("rb", buffering=0) as table:
            rows = b"".join(os.pread(table.fileno(), size, token * size) for token in ids)
        return np.frombuffer(rows, np.float32).reshape(1, len(ids), -1)

    def embed(self, text: str, max_tokens: int) -> Vectors:
        """Give the mean over tokens, shaped (the spec's layers, width)."""
        mean: Vectors = self.states(self.tokenize(text, max_tokens)).mean(axis=1)
        return mean


def load_encoder(spec: EncoderSpec, settings: Settings) -> Encoder:
    """Load an encoder, downloading and converting it on first use. One copy serves a process."""
    return _open(spec, prepared_folder(spec, settings))


@cache
def _open(spec: EncoderSpec, folder: Path) -> Encoder:
    options = onnxruntime.SessionOptions()
    # Texts are short: one thread per text wastes least, and callers run texts side by side.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False
    session = onnxruntime.InferenceSession(
        folder / "model.onnx",
        options,
        providers=["CPUExecutionProvider"],
        # Fusing each sum with its norm is slower, and rounds otherwise than in the training
        # of the models that use smoothed encoders.
        disabled_optimizers=["SkipLayerNormFusion"] if spec.smoothed else [],
    )
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # Crawled text that spells a special token stays text.
    tokenizer.encode_special_tokens = True
    return Encoder(spec, folder, tokenizer, session)

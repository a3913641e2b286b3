"""Turn a BERT or RoBERTa checkpoint into int8 weights, with NumPy alone."""

import json
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from newsift_shared.ml.encoders.checkpoints import CONFIG, WEIGHTS, Checkpoint
from newsift_shared.ml.encoders.tokens import load_tokenizer
from newsift_shared.ml.model_files import save_model

# Seven-bit weights cannot overflow the 16-bit sums that CPUs without VNNI use.
LAYER_RANGE, WORD_RANGE = 64, 127
WORDS = "embeddings.word_embeddings.weight"
WORDS_AT_ONCE = 8_192

Array = NDArray[Any]


def quantize_rows(matrix: Array, largest: int) -> tuple[Array, Array]:
    """Give integers up to `largest`, and the scale of each row."""
    scales = (np.abs(matrix).max(axis=1) / largest).clip(min=1e-12).astype(np.float32)
    return np.round(matrix / scales[:, None]).astype(np.int8), scales


def positions(weight: Callable[[str], Array], config: Mapping[str, Any]) -> Array:
    """Give what is added to each token's word vector, by its place in the text."""
    # RoBERTa counts from after its padding token.
    first = config["pad_token_id"] + 1 if "roberta" in config["model_type"] else 0
    added: Array = weight("embeddings.position_embeddings.weight")[first:]
    return np.asarray(added + weight("embeddings.token_type_embeddings.weight")[0], np.float32)


def save_layers(
    folder: Path,
    kind: str,
    names: Iterable[str],
    weight: Callable[[str], Array],
    config: Mapping[str, Any],
    smoothing: Mapping[str, Array],
) -> Path:
    """Write all of a transformer but its word vectors, under the names that transformers uses."""
    arrays = {"positions": positions(weight, config)}
    for name in names:
        if not name.startswith(("encoder.layer.", "embeddings.LayerNorm.")):
            continue
        arrays[name], linear = weight(name), name.removesuffix(".weight")
        if linear in smoothing:
            arrays[name] = arrays[name] * smoothing[linear]
            arrays[f"{linear}.input_scales"] = (1 / smoothing[linear]).astype(np.float32)
        if arrays[name].ndim == 2:
            arrays[name], arrays[f"{linear}.scales"] = quantize_rows(arrays[name], LAYER_RANGE)
    header = {"heads": config["num_attention_heads"], "epsilon": config["layer_norm_eps"]}
    return save_model(folder, kind, header, arrays)


def quantize_checkpoint(checkpoint: Checkpoint, file: Callable[[str], Path], folder: Path) -> None:
    """Fill a folder with the tokenizer, the word vectors and the layers."""
    config = json.loads(file(CONFIG).read_bytes())
    shutil.copyfile(file(checkpoint.tokenizer), folder / checkpoint.tokenizer)
    with safe_open(file(WEIGHTS), framework="numpy") as source:
        stored = source.keys()
        names = {name.removeprefix("roberta."): name for name in stored}

        def weight(name: str) -> Array:
            if name == "positions":
                return positions(weight, config)
            return np.asarray(source.get_tensor(names[name]), np.float32)

        table = source.get_slice(names[WORDS])
        _save_words(table, folder)
        smoothing = {}
        if checkpoint.smoothed:
            from newsift_shared.ml.encoders.smoothquant import SAMPLES, smoothing_scales

            tokenizer = load_tokenizer(folder / checkpoint.tokenizer)
            texts = (tokenizer.tokenize(text, len(text)).ids for text in SAMPLES)
            samples = [np.concatenate([table[each : each + 1] for each in ids]) for ids in texts]
            smoothing = smoothing_scales(weight, config, samples)
        save_layers(folder, "layers", names, weight, config, smoothing)


def _save_words(table: Any, folder: Path) -> None:
    count, width = table.get_shape()
    words = np.empty(count, [("vector", np.int8, width), ("scale", np.float32)])
    for start in range(0, count, WORDS_AT_ONCE):
        rows = slice(start, min(start + WORDS_AT_ONCE, count))
        words["vector"][rows], words["scale"][rows] = quantize_rows(table[rows], WORD_RANGE)
    np.save(folder / "words.npy", words, allow_pickle=False)

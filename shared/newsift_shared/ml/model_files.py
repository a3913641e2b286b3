"""Trained models on disk: one safetensors file of arrays with a JSON header, never a pickle."""

import hashlib
import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from newsift_shared.errors import NewsiftError

MODEL_FILE_VERSION = 1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelFile:
    header: dict[str, Any]
    arrays: dict[str, NDArray[Any]]
    version: str
    """The kind and a digest of the file, such as `relevance-3fa9c1d2`."""


def model_path(folder: Path, kind: str) -> Path:
    return folder / f"{kind}.safetensors"


def find_model(kind: str, *folders: Path | None) -> Path | None:
    """Give the model from the first folder that has it: the user's, then the shipped one."""
    paths = (model_path(_checked(folder), kind) for folder in folders if folder)
    return next((path for path in paths if path.exists()), None)


@cache
def _checked(folder: Path) -> Path:
    """Warn, once, of a model folder that is most likely the wrong one."""
    if not any(folder.glob("*.safetensors")):
        log.warning("There is no model in %s, so the shipped ones are used.", folder)
    return folder


def save_model(
    folder: Path, kind: str, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> Path:
    """Write a model so that a reader sees the old file or the new one, never a part."""
    envelope = json.dumps({"format": MODEL_FILE_VERSION, "kind": kind, "header": header})
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    path = model_path(folder, kind)
    folder.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft")
    draft.write_bytes(save(contiguous, metadata={"newsift": envelope}))
    return draft.replace(path)


def load_model(path: Path) -> ModelFile:
    try:
        with safe_open(path, framework="numpy") as file:
            envelope = json.loads((file.metadata() or {})["newsift"])
            names = file.keys()
            arrays = {name: file.get_tensor(name) for name in names}
        kind, header, file_format = envelope["kind"], envelope["header"], envelope["format"]
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise NewsiftError(f"{path} is damaged or is not a newsift model ({error}).") from None
    if file_format > MODEL_FILE_VERSION:
        raise NewsiftError(f"{path} was written by a newer newsift. Upgrade to load it.")
    if kind != path.stem:
        raise NewsiftError(f"{path} holds a {kind} model, not a {path.stem} model.")
    return ModelFile(header, arrays, model_version(path))


def model_version(path: Path) -> str:
    with path.open("rb") as file:
        return f"{path.stem}-{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}"

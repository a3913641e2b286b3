"""The cache of encoders on disk: a folder for each checkpoint, with the graphs built on it."""

import hashlib
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from safetensors import SafetensorError

from newsift_shared.errors import NewsiftError
from newsift_shared.ml.encoders.checkpoints import (
    CHECKPOINTS,
    SMALL,
    WEIGHTS,
    Checkpoint,
    fetch_file,
)
from newsift_shared.ml.model_files import load_model, model_path, model_version
from newsift_shared.settings import Settings

# Raise this when a change to quantising or to the graph changes the files.
CONVERSION_VERSION = 3
STUDENTS = Path(__file__).with_name("students")


@dataclass(frozen=True)
class EncoderSpec:
    name: str
    """A checkpoint, or a student: layers that ship with newsift, on SMALL's word vectors."""
    layers: tuple[int, ...]
    """The layers to output, counted from 1. Deeper ones are never run."""

    @property
    def checkpoint(self) -> Checkpoint:
        if self.name not in CHECKPOINTS and not model_path(STUDENTS, self.name).exists():
            raise NewsiftError(f"A model needs the encoder {self.name}, which newsift lacks.")
        return CHECKPOINTS.get(self.name, SMALL)


def prepared_graph(spec: EncoderSpec, settings: Settings) -> Path:
    """Give an encoder's graph, beside its tokenizer and word vectors, making them if need be."""
    folder = prepared_checkpoint(spec.checkpoint, settings)
    layers, name = model_path(folder, "layers"), "layers"
    if spec.name not in CHECKPOINTS:
        layers, name = model_path(STUDENTS, spec.name), student_version(spec.name)

    def build(draft: Path) -> None:
        from newsift_shared.ml.encoders.graph import build_graph

        draft.write_bytes(build_graph(load_model(layers), spec.layers))

    return _made_once(folder / f"{name}-{'-'.join(map(str, spec.layers))}.onnx", build)


@cache
def student_version(name: str) -> str:
    return model_version(model_path(STUDENTS, name))


def prepared_checkpoint(checkpoint: Checkpoint, settings: Settings) -> Path:
    """Give the folder of a quantised checkpoint. Its download is deleted once this exists."""
    given, source = _given_folder(checkpoint, settings), checkpoint.revision
    if given:
        status = (given / WEIGHTS).stat()
        source = f"{given.resolve()} {status.st_size} {status.st_mtime:.0f}"
    key = hashlib.sha256(f"{CONVERSION_VERSION} {source}".encode()).hexdigest()[:12]
    folder = settings.cache_dir / "encoders" / f"{Path(checkpoint.name).name}-{key}"

    def convert(draft: Path) -> None:
        from newsift_shared.ml.encoders.quantize import quantize_checkpoint

        print(f"Preparing the encoder {checkpoint.name} (first use only)...", file=sys.stderr)
        downloads = folder.with_name(f"{folder.name}.download")
        file = given.joinpath if given else partial(fetch_file, checkpoint, folder=downloads)
        draft.mkdir(exist_ok=True)
        try:
            quantize_checkpoint(checkpoint, file, draft)
        except (FileNotFoundError, SafetensorError, KeyError, ValueError) as error:
            raise NewsiftError(f"{given} is no whole copy of {checkpoint.name}: {error}") from None
        shutil.rmtree(downloads, ignore_errors=True)

    return _made_once(folder, convert)


def _given_folder(checkpoint: Checkpoint, settings: Settings) -> Path | None:
    if settings.encoders is None:
        return None
    for name in (checkpoint.name, Path(checkpoint.name).name):
        if (settings.encoders / name / WEIGHTS).is_file():
            return settings.encoders / name
    raise NewsiftError(f"The encoder {checkpoint.name} is not in the folder {settings.encoders}.")


def _made_once(path: Path, make: Callable[[Path], None]) -> Path:
    """Make a file or folder whole or not at all, while other processes wait."""
    if path.exists():
        return path
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists():
                make(draft := path.with_name(f"{path.name}.draft"))
                draft.rename(path)
    except OSError as error:
        raise NewsiftError(
            f"{path} cannot be written ({error.strerror}). Name another --cache-dir, or fill "
            "this one beforehand with `newsift download`."
        ) from None
    return path

"""The cache of converted encoders, on disk."""

import hashlib
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from newsift_shared.errors import NewsiftError
from newsift_shared.settings import Settings

# Raise the first when conversion changes the vectors, and the second when it changes the files.
CONVERSION_VERSION = 1
LAYOUT_VERSION = 2


@dataclass(frozen=True)
class EncoderSpec:
    name: str
    """A Hugging Face name, or a folder."""
    layers: tuple[int, ...]
    """The layers to output, counted from 1. Deeper ones are never run."""
    smoothed: bool = False
    """Apply SmoothQuant before quantising."""


def prepared_folder(spec: EncoderSpec, settings: Settings) -> Path:
    """Give the folder that holds this encoder's graph and tokenizer, making it if need be."""
    # The wording is fixed: another would make every user convert the encoders again.
    recipe = (
        f"{CONVERSION_VERSION}.{LAYOUT_VERSION} {spec.name} {spec.layers}{' tamed' * spec.smoothed}"
    )
    key = hashlib.sha256(recipe.encode()).hexdigest()
    folder = settings.cache_dir / "encoders" / f"{Path(spec.name).name}-{key[:12]}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                _convert(spec, _source(spec, settings), folder)
    return folder


def _source(spec: EncoderSpec, settings: Settings) -> str:
    if settings.encoders is None:
        return spec.name
    for candidate in (settings.encoders / spec.name, settings.encoders / Path(spec.name).name):
        if candidate.is_dir():
            return str(candidate)
    raise NewsiftError(f"The encoder {spec.name} is not in the folder {settings.encoders}.")


def _convert(spec: EncoderSpec, source: str, folder: Path) -> None:
    print(f"Preparing the encoder {spec.name} (first use only)...", file=sys.stderr)
    draft = folder.with_name(f"{folder.name}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    # A process of its own, so that a service never holds torch in memory.
    command = [sys.executable, "-P", "-m", "newsift_shared.ml.encoders.convert"]
    arguments = [source, str(draft), *["smoothed"] * spec.smoothed, *map(str, spec.layers)]
    if subprocess.run([*command, *arguments], stdout=2, check=False).returncode:
        raise NewsiftError(
            f"The encoder {spec.name} could not be loaded. If this machine cannot reach "
            "huggingface.co, download the model elsewhere and name the folder above it "
            "with --encoders."
        )
    draft.rename(folder)

"""Finding an enrichment's weights: the user's own, and those that come with newsift."""

from functools import cache
from pathlib import Path

from newsift_shared.ml.model_files import ModelFile, find_model, load_model, model_path
from newsift_shared.settings import Settings

SHIPPED = Path(__file__).parent / "models"


@cache
def shipped_model(kind: str) -> ModelFile:
    return load_model(model_path(SHIPPED, kind))


def own_model(kind: str, settings: Settings) -> ModelFile | None:
    path = find_model(kind, settings.models)
    return load_model(path) if path else None


def models_of(kind: str, settings: Settings) -> list[ModelFile]:
    """Give the user's model, if any, and then the shipped one, for the other languages."""
    return [file for file in (own_model(kind, settings), shipped_model(kind)) if file]

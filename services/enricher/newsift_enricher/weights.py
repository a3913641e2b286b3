"""Finding an enrichment's weights: the user's own, else those that come with newsift."""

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


def chosen_model(kind: str, settings: Settings) -> ModelFile:
    return own_model(kind, settings) or shipped_model(kind)

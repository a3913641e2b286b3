"""The one settings object. A flag wins over NEWSIFT_*, which wins over newsift.toml."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from newsift_shared.errors import NewsiftError
from newsift_shared.settings.classifier import ClassifierSettings
from newsift_shared.settings.crawler import CrawlerSettings
from newsift_shared.settings.enricher import EnricherSettings
from newsift_shared.settings.extractor import ExtractorSettings
from newsift_shared.settings.general import GeneralSettings
from newsift_shared.settings.review import ReviewSettings
from newsift_shared.settings.servers import ServerSettings


class Settings(
    BaseSettings,
    GeneralSettings,
    CrawlerSettings,
    ExtractorSettings,
    ClassifierSettings,
    EnricherSettings,
    ServerSettings,
    ReviewSettings,
):
    model_config = SettingsConfigDict(
        env_prefix="NEWSIFT_",
        env_ignore_empty=True,
        enable_decoding=False,
        frozen=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, InitSettingsSource(settings_cls, _file_settings())


def _file_settings() -> dict[str, Any]:
    path = Path("newsift.toml")
    written = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.is_file() else {}
    return {name.lower().replace("-", "_"): value for name, value in written.items()}


def load_settings(**flags: Any) -> Settings:
    """Read the settings, or say in plain words which one is wrong."""
    try:
        return Settings(**flags)
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise NewsiftError(f"newsift.toml is not valid UTF-8 TOML: {error}") from None
    except ValidationError as error:
        problems = [
            f"{problem['loc'][0] if problem['loc'] else 'settings'}: "
            + ("no such setting" if problem["type"] == "extra_forbidden" else problem["msg"])
            for problem in error.errors()
        ]
        raise NewsiftError("Bad setting. " + "; ".join(problems)) from None

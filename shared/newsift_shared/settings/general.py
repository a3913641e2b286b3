"""Settings that several stages share."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, DirectoryPath, Field

from newsift_shared.dates import DAY


def _split(value: object) -> object:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        return value
    return [part.strip() for item in items for part in str(item).split(",") if part.strip()]


CommaSeparated = BeforeValidator(_split)


DISCOVERED_MAX_AGE_DAYS = 7.0


def _user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "newsift"


def _text_encoding(name: str) -> str:
    try:
        b"a".decode(name, "replace")
    except (LookupError, UnicodeError):
        raise ValueError(f"{name!r} is no known encoding; try cp1252 or utf-16") from None
    return name


class GeneralSettings(BaseModel):
    data_dir: Path = Field(Path(".newsift"), description="Where one machine keeps its work.")
    models: DirectoryPath | None = Field(
        None, description="Folder of trained models, which replace the shipped ones."
    )
    encoders: DirectoryPath | None = Field(
        None, description="Folder of downloaded encoders, used in place of Hugging Face."
    )
    cache_dir: Path = Field(
        default_factory=_user_cache,
        description="Where converted encoders are kept; ~/.cache/newsift by default.",
    )
    encoding: Annotated[str, AfterValidator(_text_encoding)] | None = Field(
        None, description="Encoding of tables and URL lists that are not UTF-8, such as cp1252."
    )
    max_age: float | None = Field(
        None,
        ge=0,
        description="Reject articles older than this many days; 0 for no limit. "
        "Unset, discovered links get 7 days and direct inputs no limit.",
    )
    remember: float = Field(
        30, gt=0, le=36_500, description="Days for which an id stays seen after its last sighting."
    )
    copy_window: float | None = Field(
        None,
        gt=0,
        le=36_500,
        description="Days for which copies of a forwarded text are recognised. Unset, as remember.",
    )
    retention: float = Field(
        14, gt=0, le=36_500, description="Days for which feed and rejected records are kept."
    )
    max_failure_rate: float = Field(
        0.5,
        gt=0,
        le=1,
        description="A stage halts when it fails on more than this share of recent messages.",
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "info", description="The least that a service logs."
    )

    def max_age_seconds(self, discovered: bool) -> float | None:
        """Give the age past which an article is stale, or None where there is no limit."""
        default = DISCOVERED_MAX_AGE_DAYS if discovered else 0
        return (default if self.max_age is None else self.max_age) * DAY or None

"""What the benchmarks of watches share."""

import random
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from newsift_enricher.reading import Reading
from newsift_shared.messages import Content

T = TypeVar("T")
Fields = dict[str, Any]


def written(name: str) -> Fields:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))


def sample(rows: Sequence[T], count: int) -> list[T]:
    return random.Random(0).sample(rows, min(count, len(rows)))


def reading_of(row: Fields) -> Reading:
    text, language = row.get("text") or "", row.get("lang", "en")
    return Reading(Content(id="", title=row.get("title"), text=text, language=language))

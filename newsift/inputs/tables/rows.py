"""The Row and BadRow that a table reader gives."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Row:
    line: int
    """Where the row starts; in SQLite, its number."""
    place: str
    """The file and the line, for messages: `news.csv, line 7`."""
    values: dict[str, Any]
    """The row as it stands in the file."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The column that was found for each role."""

    def get(self, role: str) -> Any:
        """Give the value of a role's column unchanged, or None without such a column."""
        return self.values[self.columns[role]] if role in self.columns else None

    def text(self, role: str) -> str | None:
        """Give the value as trimmed text, or None if it is empty or not text."""
        return as_text(self.get(role))


@dataclass(frozen=True)
class BadRow:
    line: int
    place: str
    problem: str

    def __str__(self) -> str:
        return f"{self.place} {self.problem}."


def as_text(value: object) -> str | None:
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = "\n\n".join(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if not isinstance(value, str | int | float):
        return None
    # JSON can spell half of a surrogate pair, which UTF-8 cannot carry.
    return str(value).encode(errors="replace").decode().strip() or None


def at_line(name: str, line: int) -> str:
    return f"{name}, line {line}"

"""The Row and BadRow that a table reader gives."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date, time
from typing import Any

from newsift.inputs.decoding import line_problem

# Lines between the rows that are none: comments, and the fence of a table pasted from Markdown.
REMARK_STARTS = ("#", "//", "```")


@dataclass(frozen=True)
class Row:
    line: int
    """Where the row starts; in a file without lines, its number."""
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
    if isinstance(value, str) and value.isascii():
        return value.strip() or None
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        value = "\n\n".join(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if not isinstance(value, str | int | float):
        return None
    # JSON can spell half of a surrogate pair, which UTF-8 cannot carry.
    return str(value).encode(errors="replace").decode().strip() or None


def plain_value(value: object) -> object:
    """Give a typed cell as JSON would hold it."""
    if isinstance(value, bytes):
        # One that is no text, such as a thumbnail, must not spoil its row.
        return value.decode(errors="replace")
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, dict):
        return {str(key): plain_value(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain_value, value))
    return value.isoformat() if isinstance(value, date | time) else str(value)


def numbered_row(
    name: str, number: int, values: dict[str, Any], roles: Mapping[str, str]
) -> Row | BadRow:
    """Make a row of typed cells, from a file that has no lines."""
    place, values = f"{name}, row {number}", {k: plain_value(v) for k, v in values.items()}
    problem = line_problem("".join(cell for cell in values.values() if type(cell) is str))
    return BadRow(number, place, problem) if problem else Row(number, place, values, roles)


def at_line(name: str, line: int) -> str:
    return f"{name}, line {line}"

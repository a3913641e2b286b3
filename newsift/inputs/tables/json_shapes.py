"""Finding the rows in a JSON object: under a wrapper's key, or laid out as a data frame."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

from newsift.inputs.tables.columns import USUAL_NAMES, Columns, plain_name

# Keys under which exports and APIs keep their rows.
WRAPPERS = {
    "articles", "data", "docs", "documents", "entries", "items", "news", "posts", "records",
    "response", "results", "rows", "stories", "urls",
}  # fmt: skip
TEXT_KEYS = frozenset(map(plain_name, ("text", "headline", "html", *USUAL_NAMES["text"])))
MAX_WRAPPER_DEPTH = 4


def has_text(value: object) -> bool:
    return isinstance(value, dict) and any(
        isinstance(inner, str) and plain_name(key) in TEXT_KEYS for key, inner in value.items()
    )


def rows_in(value: object, columns: Columns, depth: int = 0) -> Iterable[Any] | None:
    """Give the rows of an object, or None if it is a row itself."""
    if not isinstance(value, dict) or depth > MAX_WRAPPER_DEPTH or has_text(value):
        return None
    for key, inner in value.items():
        if plain_name(key) in WRAPPERS:
            if rows := inner if isinstance(inner, list) else rows_in(inner, columns, depth + 1):
                return rows
        elif isinstance(inner, list) and inner and has_text(inner[0]) and "url" not in value:
            return inner
    return _frame_rows(value, columns)


def _frame_rows(frame: dict[str, Any], columns: Columns) -> Iterable[Any] | None:
    """Read columns that are lists or objects, as pandas writes by default, or rows by their ids."""
    parts = list(frame.values())
    if len(parts) > 1 and all(isinstance(p, list) and len(p) == len(parts[0]) for p in parts):
        return (dict(zip(frame, cells, strict=True)) for cells in zip(*parts, strict=True))
    if not parts or not all(isinstance(part, dict) for part in parts):
        return None
    # A frame has few columns and may have many rows, so the first names are enough to tell.
    outer, inner = list(frame)[:200], list(parts[0])[:200]
    if outer[0].isdigit() or columns.fit(inner) > columns.fit(outer):
        return (_indexed(index, row) for index, row in frame.items())
    indexes = dict.fromkeys(chain(max(parts, key=len), *parts))
    return (_indexed(index, {name: frame[name].get(index) for name in frame}) for index in indexes)


def _indexed(index: str, row: dict[str, Any]) -> dict[str, Any]:
    """Keep an index that says more than the row's number."""
    return row if index.isdigit() else {"url" if index.startswith("http") else "id": index, **row}

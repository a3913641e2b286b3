"""JSON Lines, and JSON documents that hold an array of rows, both read a row at a time."""

import json
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import ijson

from newsift.inputs.files import (
    MAX_ROW_CHARACTERS,
    TOO_LONG,
    OpenFile,
    line_problem,
)
from newsift.inputs.tables.columns import USUAL_NAMES, plain_name
from newsift.inputs.tables.json_events import Event, JsonError, json_events
from newsift.inputs.tables.rows import BadRow, Row, at_line

# Keys under which exports and APIs keep their rows.
WRAPPERS = {
    "articles", "data", "docs", "documents", "entries", "items", "news", "posts", "records",
    "response", "results", "rows", "stories", "urls",
}  # fmt: skip
TEXT_KEYS = frozenset(map(plain_name, ("text", "headline", *USUAL_NAMES["text"])))
MAX_WRAPPER_DEPTH = 4
MAX_NESTING = 500
TOO_DEEP = "is nested too deeply"
DECODER = json.JSONDecoder(strict=False)


def is_json_lines(file: OpenFile) -> bool:
    first, _, rest = file.start.partition(b"\n")
    if first.startswith(b"[") or first.rstrip().endswith((b"{", b"[")):
        return False
    if file.suffix in (".jsonl", ".ndjson") or rest.lstrip(b"\r\n").startswith(b"{"):
        return True
    try:
        return not _wrapped_rows(json.loads(first)) and not rest.strip()
    except (ValueError, RecursionError):
        return False


def read_json_lines(file: OpenFile) -> Iterator[Row | BadRow]:
    for line, text in enumerate(file.lines(), 1):
        place = at_line(file.name, line)
        if problem := line_problem(text):
            yield BadRow(line, place, problem)
        elif text := text.strip().removeprefix("\ufeff"):
            try:
                value = text if text.startswith("http") else DECODER.decode(text.removesuffix(","))
            except (ValueError, RecursionError) as error:
                yield BadRow(line, place, _invalid(error))
            else:
                yield _row(line, place, value)


def read_json(file: OpenFile) -> Iterator[Row | BadRow]:
    """Stream the rows of each top-level array or wrapper. Any other object is one row."""
    document = _Document(file.name, json_events(file.text()))
    try:
        for first in document.events:
            document.problem = None
            if first.kind == "start_array":
                yield from document.array()
            elif first.kind != "start_map":
                raise JsonError(first.line, f"is not valid JSON (unexpected {first.kind})")
            elif (whole := (yield from document.wrapper())) is not None:
                for value in _wrapped_rows(whole) or [whole]:
                    yield document.row(first.line, value, document.problem)
    except JsonError as error:
        problem = f"{error}, so nothing after it can be read"
        yield BadRow(error.line, at_line(file.name, error.line), problem)


def _invalid(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return TOO_DEEP
    cause = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else error
    return f"is not valid JSON ({cause})"


def _row(line: int, place: str, value: object) -> Row | BadRow:
    if isinstance(value, dict):
        return Row(line, place, value)
    if isinstance(value, str) and value.lstrip().lower().startswith("http"):
        return Row(line, place, {"url": value})
    return BadRow(line, place, "is not a JSON object")


def _wrapped_rows(value: object, depth: int = 0) -> list[Any] | None:
    """Find the rows in an object that is no row itself."""
    if not isinstance(value, dict) or depth > MAX_WRAPPER_DEPTH or _has_text(value):
        return None
    for key, inner in value.items():
        if plain_name(key) in WRAPPERS:
            if rows := inner if isinstance(inner, list) else _wrapped_rows(inner, depth + 1):
                return rows
        elif isinstance(inner, list) and inner and _has_text(inner[0]) and "url" not in value:
            return inner
    return None


def _has_text(value: object) -> bool:
    return isinstance(value, dict) and any(
        isinstance(inner, str) and plain_name(key) in TEXT_KEYS for key, inner in value.items()
    )


@dataclass
class _Document:
    """Walks the outer levels of a document, and builds one row at a time."""

    name: str
    events: Iterator[Event]
    rows: int = 0
    problem: str | None = None
    """What is wrong with the object that was last read whole."""

    def row(self, line: int, value: object, problem: str | None) -> Row | BadRow:
        self.rows += 1
        place = f"{at_line(self.name, line)} (row {self.rows})"
        return BadRow(line, place, problem) if problem else _row(line, place, value)

    def array(self) -> Iterator[Row | BadRow]:
        while (first := next(self.events)).kind != "end_array":
            yield self.row(first.line, *self._value(first))

    def wrapper(self, depth: int = 0) -> Generator[Row | BadRow, None, dict[str, Any] | None]:
        """Stream the rows under a usual key. Without any, return the object whole."""
        whole: dict[str, Any] = {}
        streamed = is_row = False
        while (event := next(self.events)).kind != "end_map":
            key, first = event.value, next(self.events)
            wraps = plain_name(key) in WRAPPERS and depth < MAX_WRAPPER_DEPTH and not is_row
            if wraps and first.kind == "start_array":
                streamed = True
                yield from self.array()
            elif wraps and first.kind == "start_map":
                whole[key] = yield from self.wrapper(depth + 1)
                streamed = streamed or whole[key] is None
            else:
                whole[key], problem = self._value(first)
                self.problem = self.problem or problem
                is_row = is_row or _has_text({key: whole[key]})
        return None if streamed else whole

    def _value(self, first: Event) -> tuple[Any, str | None]:
        """Build the value that starts with this event, and say what is wrong with its text."""
        builder, size, problem = ijson.ObjectBuilder(), 0, None
        for event in chain([first], self.events):
            builder.event(event.kind, event.value)
            size, problem = size + event.size, problem or event.problem
            if size > MAX_ROW_CHARACTERS or event.depth > MAX_NESTING:
                raise JsonError(first.line, TOO_LONG if size > MAX_ROW_CHARACTERS else TOO_DEEP)
            if event.depth == first.depth - first.kind.startswith("start"):
                break
        return builder.value, problem

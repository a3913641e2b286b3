"""JSON Lines, and JSON documents that hold an array of rows, both read a row at a time."""

import io
import json
import re
from collections.abc import Generator, Iterator
from typing import Any

from newsift.inputs.files import (
    HEAD_BYTES,
    MAX_ROW_CHARACTERS,
    TOO_LONG,
    OpenFile,
    line_problem,
)
from newsift.inputs.tables.columns import USUAL_NAMES, plain_name
from newsift.inputs.tables.rows import BadRow, Row, at_line

# Keys under which exports and APIs keep their rows.
WRAPPERS = {
    "articles", "data", "docs", "documents", "entries", "items", "news", "posts", "records",
    "response", "results", "rows", "stories", "urls",
}  # fmt: skip
TEXT_KEYS = frozenset(map(plain_name, ("text", "headline", *USUAL_NAMES["text"])))
MAX_WRAPPER_DEPTH = 4
SPACE = re.compile(r"\s*")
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
    document = _Document(file.name, file.text())
    try:
        while first := document.peek():
            line, document.problem = document.line, None
            if first == "[":
                yield from document.array()
            elif first != "{":
                raise ValueError(f"unexpected {first!r}")
            elif (whole := (yield from document.wrapper())) is not None:
                for value in _wrapped_rows(whole) or [whole]:
                    yield document.row(line, value, document.problem)
    except (ValueError, RecursionError) as error:
        line = document.line
        problem = f"{_invalid(error)}, so nothing after it can be read"
        yield BadRow(line, at_line(file.name, line), problem)


def _invalid(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "is nested too deeply"
    cause = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else error
    return TOO_LONG if str(error) == TOO_LONG else f"is not valid JSON ({cause})"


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


class _Document:
    """Walks the outer levels of a document and leaves each row to the json module."""

    def __init__(self, name: str, text: io.TextIOWrapper) -> None:
        self.name, self.text = name, text
        self.buffer, self.position = "", 0
        self.line, self.rows = 1, 0
        self.problem: str | None = None
        """What is wrong with the object that was last read whole."""

    def _fill(self) -> bool:
        rest = self.buffer[self.position :]
        if len(rest) > MAX_ROW_CHARACTERS:
            raise ValueError(TOO_LONG)
        # Doubling keeps the cost of a long row linear.
        more = self.text.read(max(HEAD_BYTES, len(rest)))
        self.buffer, self.position = rest + more, 0
        return bool(more)

    def _advance(self, end: int) -> str:
        passed = self.buffer[self.position : end]
        self.line += passed.count("\n")
        self.position = end
        return passed

    def peek(self) -> str:
        """Move to the next character that is not space, and give it; "" at the end."""
        while True:
            space = SPACE.match(self.buffer, self.position)
            self._advance(space.end() if space else self.position)
            if self.position < len(self.buffer) or not self._fill():
                return self.buffer[self.position : self.position + 1]

    def _skip(self, character: str) -> bool:
        found = self.peek() == character
        self.position += found
        return found

    def _value(self) -> tuple[Any, str | None]:
        if not self.peek():
            raise ValueError("the file is cut off")
        while True:
            try:
                value, end = DECODER.raw_decode(self.buffer, self.position)
            except json.JSONDecodeError as error:
                unfinished = "Unterminated" in error.msg or error.pos > len(self.buffer) - 16
                if not unfinished:
                    raise
                if not self._fill():
                    raise ValueError("the file is cut off") from None
                continue
            # A number at the buffer's end may go on in the next piece.
            length = end - self.position
            if end < len(self.buffer) - 2 or not self._fill():
                return value, line_problem(self._advance(self.position + length))

    def row(self, line: int, value: object, problem: str | None) -> Row | BadRow:
        self.rows += 1
        place = f"{at_line(self.name, line)} (row {self.rows})"
        return BadRow(line, place, problem) if problem else _row(line, place, value)

    def array(self) -> Iterator[Row | BadRow]:
        self._skip("[")
        while not self._skip("]"):
            line = self.line
            yield self.row(line, *self._value())
            self._skip(",")

    def wrapper(self, depth: int = 0) -> Generator[Row | BadRow, None, dict[str, Any] | None]:
        """Stream the rows under a usual key. Without any, return the object whole."""
        self._skip("{")
        whole: dict[str, Any] = {}
        streamed = is_row = False
        while not self._skip("}"):
            key = self._value()[0]
            if not isinstance(key, str) or not self._skip(":"):
                raise ValueError("expected a key and a colon")
            wraps = plain_name(key) in WRAPPERS and depth < MAX_WRAPPER_DEPTH and not is_row
            if wraps and self.peek() == "[":
                streamed = True
                yield from self.array()
            elif wraps and self.peek() == "{":
                whole[key] = yield from self.wrapper(depth + 1)
                streamed = streamed or whole[key] is None
            else:
                whole[key], problem = self._value()
                self.problem = self.problem or problem
                is_row = is_row or _has_text({key: whole[key]})
            self._skip(",")
        return None if streamed else whole

"""JSON Lines, and JSON documents that hold an array of rows, both read a row at a time."""

import json
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

from newsift.inputs.decoding import line_problem, open_text, read_lines, text_start
from newsift.inputs.files import OpenFile
from newsift.inputs.tables.columns import Columns, plain_name
from newsift.inputs.tables.json_shapes import MAX_WRAPPER_DEPTH, WRAPPERS, has_text, rows_in
from newsift.inputs.tables.json_stream import JsonError, JsonStream, decode_line
from newsift.inputs.tables.rows import REMARK_STARTS, BadRow, Row, at_line
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MEGABYTE

# An object that is no wrapper of an array, such as a data frame by columns, is held whole.
MAX_OBJECT_CHARACTERS = 256 * MEGABYTE
DATA_FRAME = re.compile(r'\{"[^"]*":\s*\{"\d+":')
MAX_SYNTAX_ERRORS = 1_000


def read_json(file: OpenFile, columns: Columns) -> Iterator[Row | BadRow]:
    if _is_json_lines(file, columns):
        return _read_json_lines(file, columns.encoding)
    return _Document(file.name, JsonStream(open_text(file, columns.encoding)), columns).read()


def _is_json_lines(file: OpenFile, columns: Columns) -> bool:
    first, _, rest = text_start(file, columns.encoding).partition("\n")
    if first.startswith("[") or first.rstrip().endswith(("{", "[")):
        return False
    try:
        value = decode_line(first)
    except JsonError:
        return file.suffix in (".jsonl", ".ndjson") and not DATA_FRAME.match(first)
    return rows_in(value, columns) is None or (rest.startswith("{") and columns.fit(value)[0])


def _read_json_lines(file: OpenFile, encoding: str | None) -> Iterator[Row | BadRow]:
    for line, text in enumerate(read_lines(file, encoding), 1):
        place = at_line(file.name, line)
        if problem := line_problem(text):
            yield BadRow(line, place, problem)
        elif (text := text.strip().removeprefix("\ufeff")) and not text.startswith(REMARK_STARTS):
            try:
                value = text if text.startswith("http") else decode_line(text.removesuffix(","))
            except JsonError as error:
                yield BadRow(line, place, str(error))
            else:
                yield _row(line, place, value)


def _row(line: int, place: str, value: object) -> Row | BadRow:
    if isinstance(value, dict):
        return Row(line, place, value)
    if isinstance(value, str) and value.lstrip().lower().startswith("http"):
        return Row(line, place, {"url": value})
    return BadRow(line, place, "is not a JSON object")


@dataclass
class _Document:
    """Walks the outer levels of a document, and decodes one row at a time."""

    name: str
    stream: JsonStream
    columns: Columns
    rows: int = 0
    errors: int = 0
    usual_key: str | None = None
    """The first key of the last row, by which the next is found after an error."""
    given_up: bool = False

    def read(self) -> Iterator[Row | BadRow]:
        """Stream the rows of each top-level array or wrapper. Any other object is one row."""
        while not self.given_up and self.stream.peek():
            line = self.stream.line
            try:
                if self.stream.skip("["):
                    yield from self._array()
                elif not self.stream.skip("{"):
                    yield self._row(line, *self.stream.value())
                elif whole := (yield from self._object()):
                    for value in rows_in(whole[0], self.columns) or whole[:1]:
                        yield self._row(line, value, whole[1] and line_problem(_as_written(value)))
            except JsonError as error:
                yield self._recover(error)

    def _array(self, names: object = None) -> Iterator[Row | BadRow]:
        while not self.given_up:
            try:
                if self.stream.skip("]"):
                    return
                line = self.stream.line
                value, problem = self.stream.value()
            except JsonError as error:
                yield self._recover(error)
                continue
            # pandas' "split" layout names the columns once.
            if isinstance(value, list) and isinstance(names, list) and len(value) == len(names):
                value = dict(zip(map(str, names), value, strict=True))
            yield self._row(line, value, problem)

    def _object(
        self, depth: int = 0
    ) -> Generator[Row | BadRow, None, tuple[dict[str, Any], str | None] | None]:
        """Stream the rows under a usual key. Without any, return the object and its problem."""
        whole: dict[str, Any] = {}
        stream, start, problem = self.stream, self.stream.passed, None
        streamed = is_row = False
        while not self.given_up and not stream.skip("}"):
            key, _ = stream.value()
            if not isinstance(key, str) or not stream.skip(":"):
                raise JsonError("is not valid JSON (expecting a key and a colon)")
            wraps = plain_name(key) in WRAPPERS and depth < MAX_WRAPPER_DEPTH and not is_row
            if wraps and stream.skip("["):
                yield from self._array(whole.get("columns"))
                member = None
            elif wraps and stream.skip("{"):
                member = yield from self._object(depth + 1)
            else:
                member = self._member(stream.passed - start)
            if member is None:
                streamed, start = True, stream.passed
            else:
                whole[key], problem = member[0], problem or member[1]
                is_row = is_row or has_text({key: whole[key]})
        return None if streamed and not is_row else (whole, problem)

    def _member(self, held: int) -> tuple[Any, str | None]:
        try:
            if held < MAX_OBJECT_CHARACTERS:
                return self.stream.value(MAX_OBJECT_CHARACTERS - held)
        except JsonError as error:
            if not str(error).startswith("is longer"):
                raise
        raise NewsiftError(
            f"{self.name} is one JSON object of more than {MAX_OBJECT_CHARACTERS:,} characters. "
            'Save it as JSON Lines; in pandas, with to_json(orient="records", lines=True).'
        )

    def _row(self, line: int, value: object, problem: str | None) -> Row | BadRow:
        self.rows += 1
        if isinstance(value, dict):
            self.usual_key = next(iter(value), self.usual_key)
        place = f"{at_line(self.name, line)} (row {self.rows})"
        return BadRow(line, place, problem) if problem else _row(line, place, value)

    def _recover(self, error: JsonError) -> Row | BadRow:
        line, self.errors = self.stream.line, self.errors + 1
        if self.errors < MAX_SYNTAX_ERRORS and self.stream.skip_to_row(self.usual_key):
            return self._row(line, None, f"{error}; reading goes on at line {self.stream.line}")
        self.given_up = True
        return self._row(line, None, f"{error}, and nothing after it can be read")


def _as_written(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

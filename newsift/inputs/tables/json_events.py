"""A JSON document as a stream of ijson events, each with its line.

ijson reports no lines, and refuses what Python's json module and people write: NaN, a trailing
comma, a raw line break in a string. So it is fed one repaired member at a time.
"""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import ijson

from newsift.inputs.files import HEAD_BYTES, MAX_ROW_CHARACTERS, TOO_LONG, line_problem

# The C backends refuse integers past 64 bits and half of a surrogate pair.
BACKEND = ijson.get_backend("python")
STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
# Up to the next bracket or comma outside a string. A comma before a closing bracket is dropped.
MEMBER = re.compile(
    rf'(\s*+)((?:{STRING}|[^"\[\]{{}},]++)*+)(?:(?:,\s*+)?([\]}}])|([\[{{]|,(?=\s*+\S)))', re.DOTALL
)
LOOSE = re.compile(r"NaN|Infinity|[\x00-\x1f]")
STRING_OR_CONSTANT = re.compile(rf"({STRING})|NaN|-?Infinity", re.DOTALL)


class Event(NamedTuple):
    kind: str
    value: Any
    line: int
    depth: int
    """The arrays and objects that are open after it."""
    size: int
    """The characters of the document that were read for it."""
    problem: str | None


class JsonError(ValueError):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(problem)
        self.line = line


def json_events(text: io.TextIOWrapper) -> Iterator[Event]:
    """Raise JsonError where nothing more can be read."""
    parsed = ijson.sendable_list()
    parser = BACKEND.basic_parse_coro(parsed, use_float=True, multiple_values=True)
    line, depth = 1, 0
    try:
        for whole, space, member in _members(text):
            start = line + space.count("\n")
            if LOOSE.search(member):
                member = STRING_OR_CONSTANT.sub(_repaired, member)
            parser.send(member.encode(errors="replace"))
            size, problem = len(whole), line_problem(whole)
            for kind, value in parsed:
                depth += kind.startswith("start") - kind.startswith("end")
                yield Event(kind, value, start, depth, size, problem)
                size = 0
            parsed.clear()
            line += whole.count("\n")
        if depth:
            raise ValueError("the file is cut off")
    except (ijson.JSONError, ValueError) as error:
        cause = re.sub(r"(?: at|: line) .*", "", str(error))[:100]
        raise JsonError(
            line, cause if cause == TOO_LONG else f"is not valid JSON ({cause})"
        ) from None
    finally:
        # Closing makes the parser complain of an unfinished document.
        with suppress(ijson.JSONError, ValueError):
            parser.close()


def _members(text: io.TextIOWrapper) -> Iterator[tuple[str, str, str]]:
    """Give each member as it was written, the space before it, and what to parse of it."""
    rest = ""
    # Doubling keeps the cost of a long string linear.
    while more := text.read(max(HEAD_BYTES, len(rest))):
        rest, position = rest + more, 0
        while found := MEMBER.match(rest, position):
            yield found[0], found[1], found[2] + (found[3] or found[4])
            position = found.end()
        rest = rest[position:]
        if len(rest) > MAX_ROW_CHARACTERS:
            raise ValueError(TOO_LONG)
    if rest.strip():
        raise ValueError("the file is cut off")


def _repaired(found: re.Match[str]) -> str:
    return json.dumps(json.loads(found[1], strict=False)) if found[1] else "null"

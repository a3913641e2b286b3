"""A JSON document too large to hold, read a value at a time by the json module's decoder."""

import io
import json
import re
from typing import Any

from newsift.inputs.decoding import MARK, MAX_ROW_CHARACTERS, UNDECODABLE
from newsift.inputs.streams import HEAD_BYTES
from newsift.inputs.tables.rows import REMARK_STARTS

# It takes what Python and people write: NaN, and a raw line break in a string.
DECODER = json.JSONDecoder(strict=False)
CUT_OFF = "is not valid JSON (the file is cut off)"
# Between rows, commas carry no meaning.
NEXT = re.compile(r"[^\s,\ufeff]")
LINE_END = re.compile(r"[\r\n]")
STRING_OR_LAST_COMMA = re.compile(r'("[^"\\]*+(?:\\.[^"\\]*+)*+"?)|,(?=\s*+[\]}])', re.DOTALL)
FIRST_KEY = re.compile(r'\{\s*"([^"\\]{0,200})"\s*:')
# A number, a constant or an escape that starts this near the end of what was read may go on.
MARGIN = 16


class JsonError(Exception):
    """Says what is wrong, in words that follow a row's place."""


def decode_line(text: str) -> Any:
    try:
        try:
            return DECODER.decode(text)
        except json.JSONDecodeError:
            return DECODER.decode(_without_last_commas(text))
    except (ValueError, RecursionError) as error:
        raise _invalid(error) from None


class JsonStream:
    def __init__(self, text: io.TextIOWrapper) -> None:
        self._text, self._buffer, self._at, self._ended = text, "", 0, False
        self.line = 1
        self.passed = 0
        """The characters so far."""

    def peek(self) -> str:
        """Give the next character that counts, or "" at the end."""
        while found := self._find(NEXT, keep=0):
            if not self._buffer.startswith(REMARK_STARTS, self._at):
                return found[0]
            self._find(LINE_END, keep=0)
        return ""

    def skip(self, character: str) -> bool:
        """Pass this character, if it is next."""
        if not (found := self.peek()):
            raise JsonError(CUT_OFF)
        self._move(self._at + (found == character))
        return found == character

    def value(self, limit: int = MAX_ROW_CHARACTERS) -> tuple[Any, str | None]:
        """Give the next value, and what is wrong with its text. An error passes nothing."""
        self.peek()
        while not (decoded := self._decode()):
            if len(self._buffer) - self._at > limit:
                raise JsonError(f"is longer than {limit:,} characters")
            self._fill()
        value, end = decoded
        problem = UNDECODABLE if self._buffer.find(MARK, self._at, end) >= 0 else None
        self._move(end)
        return value, problem

    def skip_to_row(self, usual_key: str | None) -> bool:
        """After an error, go to the next object whose first key is this one's, or the usual one."""
        own = FIRST_KEY.match(self._buffer, self._at)
        keys = "|".join(re.escape(key) for key in (usual_key, own and own[1]) if key is not None)
        self._move(min(self._at + 1, len(self._buffer)))
        return bool(self._find(re.compile(rf'\{{\s*"(?:{keys or ".+?"})"\s*:'), keep=1_000))

    def _decode(self) -> tuple[Any, int] | None:
        """Give the next value and its end, or None if more must be read first."""
        try:
            value, end = DECODER.raw_decode(self._buffer, self._at)
        except json.JSONDecodeError as error:
            if self._buffer.startswith(("]", "}", ","), error.pos) and self._mend():
                return self._decode()
            if error.pos + MARGIN < len(self._buffer) and "Unterminated" not in error.msg:
                raise _invalid(error) from None
            if self._ended:
                closed = self._buffer.rstrip().endswith(("]", "}"))
                raise (_invalid(error) if closed else JsonError(CUT_OFF)) from None
            return None
        except (ValueError, RecursionError) as error:
            raise _invalid(error) from None
        may_go_on = self._buffer[end - 1].isdigit() and end + MARGIN > len(self._buffer)
        return None if may_go_on and not self._ended else (value, end)

    def _mend(self) -> bool:
        rest = self._buffer[self._at :]
        self._buffer, self._at = _without_last_commas(rest), 0
        return self._buffer != rest

    def _find(self, pattern: re.Pattern[str], keep: int) -> re.Match[str] | None:
        while not (found := pattern.search(self._buffer, self._at)):
            self._move(max(self._at, len(self._buffer) - keep))
            if not self._fill():
                return None
        self._move(found.start())
        return found

    def _move(self, to: int) -> None:
        self.line += self._buffer.count("\n", self._at, to)
        self._at, self.passed = to, self.passed + to - self._at

    def _fill(self) -> bool:
        rest = self._buffer[self._at :]
        # Doubling keeps the cost of a long value linear.
        more = self._text.read(max(HEAD_BYTES, len(rest)))
        self._buffer, self._at, self._ended = rest + more, 0, not more
        return bool(more)


def _without_last_commas(text: str) -> str:
    """Blank each comma before a closing bracket."""
    return STRING_OR_LAST_COMMA.sub(lambda found: found[1] or " ", text)


def _invalid(error: Exception) -> JsonError:
    if isinstance(error, RecursionError):
        return JsonError("is nested too deeply")
    cause = error.msg.removesuffix(" at") if isinstance(error, json.JSONDecodeError) else error
    return JsonError(f"is not valid JSON ({cause})")

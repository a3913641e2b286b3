"""A file as text, in UTF-8 unless the user names another encoding."""

import codecs
import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from newsift.inputs.files import OpenFile
from newsift.inputs.streams import HEAD_BYTES, Read, buffered
from newsift_shared.errors import NewsiftError
from newsift_shared.gzip_reader import DamagedError
from newsift_shared.limits import MEGABYTE

# The largest page, with room for its escapes and the other columns.
MAX_ROW_CHARACTERS = 32 * MEGABYTE
TOO_LONG = f"is longer than {MAX_ROW_CHARACTERS:,} characters"
UNDECODABLE = "is not UTF-8 text, or not in the --encoding given"
# No decoder gives half of a surrogate pair, so it can stand for bytes that are no text.
MARK, MARK_ERRORS = "\udc80", "newsift.mark"
LOOK_AHEAD_BYTES = 16 * MEGABYTE

codecs.register_error(MARK_ERRORS, lambda error: (MARK, error.end))


def text_start(file: OpenFile, encoding: str | None) -> str:
    """Give how the text starts, to tell its format by."""
    return file.head.decode(encoding or "utf-8", "replace").lstrip("\ufeff").lstrip()


def open_text(file: OpenFile, encoding: str | None) -> io.TextIOWrapper:
    """Bytes that are no text spoil only their own row, unless the whole encoding is wrong."""
    encoding = encoding and codecs.lookup(encoding).name
    try:
        start = codecs.getincrementaldecoder(encoding or "utf-8")("replace").decode(file.head[:16])
    except UnicodeError:
        raise NewsiftError(f"{file.name} cannot be read with --encoding {encoding}.") from None
    if "\0" in start:
        raise _wrong_encoding(file.name, 1, "utf-16")
    stream = file.stream if encoding else _held_to_utf8(file)
    codec = "utf-8-sig" if encoding in (None, "utf-8") else encoding
    return io.TextIOWrapper(stream, codec, MARK_ERRORS, newline="")  # type: ignore[arg-type]


def read_lines(file: OpenFile, encoding: str | None) -> Iterator[str]:
    """Give each line as it arrives. One past MAX_ROW_CHARACTERS is cut just past it."""
    text = open_text(file, encoding)
    while line := text.readline(MAX_ROW_CHARACTERS + 1):
        yield line
        while len(line) > MAX_ROW_CHARACTERS and not line.endswith(("\n", "\r")):
            line = text.readline(MAX_ROW_CHARACTERS + 1)


def line_problem(line: str) -> str | None:
    if len(line) > MAX_ROW_CHARACTERS:
        return TOO_LONG
    return UNDECODABLE if MARK in line else None


def _held_to_utf8(file: OpenFile) -> io.BufferedIOBase:
    """Look ahead, so that a file in another encoding is refused before its first row is used."""
    if file.reopen:
        with file.reopen() as again, suppress(DamagedError):
            ahead = _Utf8Check(file.name, again.stream.read1)
            while not ahead.passed and ahead.size < LOOK_AHEAD_BYTES and ahead.read(HEAD_BYTES):
                pass
            if ahead.passed:
                return file.stream
    return buffered(_Utf8Check(file.name, file.stream.read1).read)


@dataclass
class _Utf8Check:
    """Judges a stream by its first block beyond ASCII: most of that must be valid."""

    name: str
    source: Read
    size: int = 0
    line: int = 1
    passed: bool = False
    rest: bytes = b""
    """The start of a character that the last block ended in."""

    def read(self, size: int) -> bytes:
        data = self.source(size)
        if not self.passed:
            block = self.rest + data
            text, used = codecs.utf_8_decode(block, MARK_ERRORS, False)
            beyond, invalid = len(text) - len(text.encode("ascii", "ignore")), text.count(MARK)
            if 2 * invalid > beyond:
                line = self.line + text.count("\n", 0, text.index(MARK))
                raise _wrong_encoding(self.name, line, "cp1252")
            self.size, self.line = self.size + len(data), self.line + text.count("\n")
            self.passed, self.rest = beyond > 0, block[used:]
        return data


def _wrong_encoding(name: str, line: int, example: str) -> NewsiftError:
    return NewsiftError(
        f"{name}, line {line} is not UTF-8 text. Name the file's encoding, "
        f"as in --encoding {example}."
    )

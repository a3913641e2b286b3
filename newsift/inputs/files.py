"""Opening a file or standard input as a stream whose start can be looked at first."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from newsift_shared.errors import NewsiftError
from newsift_shared.gzip_reader import GZIP_START, DamagedError, GzipReader
from newsift_shared.limits import MEGABYTE

STDIN = "-"
HEAD_BYTES = 65_536
# The largest page, with room for its escapes and the other columns.
MAX_ROW_CHARACTERS = 32 * MEGABYTE
TOO_LONG = f"is longer than {MAX_ROW_CHARACTERS:,} characters"
NOT_UTF8 = "is not UTF-8 text; save the file as UTF-8"

UNDECODED = re.compile("[\udc80-\udcff]")
UNREADABLE = {
    b"PK\x03\x04": "is a zip archive or a workbook. Unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "is an Office file. Save it as CSV",
    b"PAR1": "is a Parquet file. Export it as JSON Lines",
    b"%PDF-": "is a PDF file, which newsift does not read",
    b"\x28\xb5\x2f\xfd": "is packed with zstd. Unpack it, or pipe it in through zstdcat",
    b"\xfd7zXZ": "is packed with xz. Unpack it, or pipe it in through xzcat",
    b"BZh9": "is packed with bzip2. Unpack it, or pipe it in through bzcat",
}


@dataclass(frozen=True)
class OpenFile:
    name: str
    """The file's name without its folders, fit to show and to publish."""
    stream: io.BufferedIOBase
    """The whole content, unpacked."""
    head: bytes
    """How the content starts. From a pipe, this may be a single line."""
    path: Path | None
    """Where it can be read again; None for a pipe."""
    packed: bool

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @property
    def start(self) -> bytes:
        return _content(self.head)

    def with_whole_head(self) -> "OpenFile":
        """Wait for more of a pipe, where its first line shows that it holds one document."""
        head, stream = _peek(self.stream, whole=True)
        return replace(self, head=head, stream=stream)

    def text(self) -> io.TextIOWrapper:
        """Read as UTF-8. Other bytes match UNDECODED, so that they spoil only their own row."""
        if b"\0" in self.head[:16]:
            raise NewsiftError(f"{self.name} {NOT_UTF8}.")
        return io.TextIOWrapper(self.stream, "utf-8-sig", "surrogateescape", newline="")  # type: ignore[arg-type]

    def lines(self) -> Iterator[str]:
        """Give each line as it arrives. One past MAX_ROW_CHARACTERS is cut just past it."""
        text = self.text()
        while line := text.readline(MAX_ROW_CHARACTERS + 1):
            yield line
            while len(line) > MAX_ROW_CHARACTERS and not line.endswith(("\n", "\r")):
                line = text.readline(MAX_ROW_CHARACTERS + 1)


def line_problem(line: str) -> str | None:
    if len(line) > MAX_ROW_CHARACTERS:
        return TOO_LONG
    return NOT_UTF8 if UNDECODED.search(line) else None


def shown_name(path: Path) -> str:
    return path.name.encode(errors="replace").decode()


@contextmanager
def open_file(name: str | Path) -> Iterator[OpenFile]:
    """Open a file, or standard input for `-`, and unpack it if it is gzip."""
    path = Path(name)
    with ExitStack() as stack:
        if str(name) == STDIN:
            # A reader of its own: a thread that waits on sys.stdin would block Python's exit.
            shown, regular = "stdin", False
            source = stack.enter_context(open(sys.stdin.fileno(), "rb", closefd=False))
        else:
            shown, regular = shown_name(path), path.is_file()
            try:
                source = stack.enter_context(path.open("rb"))
            except OSError as error:
                raise NewsiftError(f"{name} cannot be read: {error.strerror}.") from None
        head, stream = _peek(source, whole=regular)
        if packed := head.startswith(GZIP_START):
            head, stream = _peek(io.BufferedReader(GzipReader(stream.read1)), whole=regular)
        for start, advice in UNREADABLE.items():
            if head.startswith(start):
                raise NewsiftError(f"{shown} {advice}.")
        yield OpenFile(shown, stream, head, path if regular else None, packed)


def _content(head: bytes) -> bytes:
    return head.removeprefix(b"\xef\xbb\xbf").lstrip()


class _Rewound(io.RawIOBase):
    """A stream that gives the bytes that were peeked at, and then the rest."""

    def __init__(self, head: bytes, rest: io.BufferedIOBase, damage: DamagedError | None) -> None:
        self.head, self.rest, self.damage = io.BytesIO(head), rest, damage

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if count := self.head.readinto(buffer):
            return count
        if damage := self.damage:
            self.damage = None
            raise damage
        data = self.rest.read1(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _peek(source: io.BufferedIOBase, whole: bool) -> tuple[bytes, io.BufferedIOBase]:
    head, damage = b"", None
    try:
        while len(head) < HEAD_BYTES and (more := source.read1(4096)):
            head += more
            if not whole and b"\n" in _content(head):
                break
    except DamagedError as error:
        # What came before the damage is still good.
        damage = error
    return head, io.BufferedReader(_Rewound(head, source, damage), HEAD_BYTES)

"""Byte streams whose start can be looked at first, and the limit on how far they may unpack."""

import io
from collections.abc import Callable
from dataclasses import dataclass

from newsift_shared.gzip_reader import DamagedError
from newsift_shared.limits import MEGABYTE

HEAD_BYTES = 65_536
# Real archives and tables unpack to between 3 and 30 times their size.
MAX_EXPANSION = 1_000
ALWAYS_UNPACKED_BYTES = 256 * MEGABYTE

Read = Callable[[int], bytes]
"""Gives up to this many bytes, as soon as there are any, and none at the end."""


class RawStream(io.RawIOBase):
    def __init__(self, read: Read) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def buffered(read: Read) -> io.BufferedIOBase:
    return io.BufferedReader(RawStream(read), HEAD_BYTES)


def content_start(head: bytes) -> bytes:
    return head.removeprefix(b"\xef\xbb\xbf").lstrip()


def peek(read: Read, whole: bool) -> tuple[bytes, io.BufferedIOBase]:
    """Give the start, and a stream of everything. Unless `whole`, one line is start enough."""
    head, damage = b"", []
    try:
        while len(head) < HEAD_BYTES and (more := read(4096)):
            head += more
            if not whole and b"\n" in content_start(head):
                break
    except DamagedError as error:
        # What came before the damage is still good.
        damage.append(error)
    unread = io.BytesIO(head)

    def read_again(size: int) -> bytes:
        if data := unread.read(size):
            return data
        if damage:
            raise damage.pop()
        return read(size)

    return head, buffered(read_again)


@dataclass
class UnpackLimit:
    """Counts one input's bytes through all its layers, to stop a decompression bomb."""

    packed: int = 0
    unpacked: int = 0

    def check(self, more: int = 0) -> None:
        if self.unpacked + more > max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * self.packed):
            raise DamagedError(f"packed more than {MAX_EXPANSION:,}-fold, which is the limit")

    def of_pipe(self, read: Read) -> Read:
        """A pipe has no size, so what has come through it stands for one."""

        def counted(size: int) -> bytes:
            data = read(size)
            self.packed += len(data)
            return data

        return counted

    def limited(self, read: Read) -> Read:
        """Raise DamagedError once at the limit, where the stream then ends."""
        ended = False

        def counted(size: int) -> bytes:
            nonlocal ended
            data = b"" if ended else read(size)
            self.unpacked += len(data)
            if data:
                ended = True
                self.check()
                ended = False
            return data

        return counted

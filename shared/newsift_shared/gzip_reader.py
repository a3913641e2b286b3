"""Streaming gzip that can resume after damage and ignore a trailer, as the gzip module cannot."""

import io
from collections.abc import Callable
from math import inf

from isal import isal_zlib

GZIP_START = b"\x1f\x8b\x08"
BLOCK_BYTES = 65_536


class DamagedError(Exception):
    """A file or a compressed stream is cut off or broken here."""

    def __str__(self) -> str:
        return f"is {self.args[0]}"


class TooManyMembersError(DamagedError):
    """Too many gzip members. Empty ones give no output, so a size limit does not bound them."""


class GzipReader(io.RawIOBase):
    """A readable stream of decompressed data.

    It raises DamagedError once for a broken member, and reading again starts at the next one. A
    WARC file packs each record as a member, so one bad block costs one page. With `allow_trailer`,
    whatever follows the last member, such as a cache's comment, ends the stream.
    """

    def __init__(
        self, read: Callable[[int], bytes], allow_trailer: bool = False, max_members: float = inf
    ) -> None:
        self.read_packed, self.allow_trailer, self.max_members = read, allow_trailer, max_members
        self.members = 0
        self.pending = b""
        self.member: isal_zlib.Decompress | None = None
        self.lost = False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        while self.member or self._begin_member():
            if data := self._inflate(len(buffer)):
                self.lost = False
                buffer[: len(data)] = data
                return len(data)
        return 0

    def _fill(self) -> bool:
        more = self.read_packed(BLOCK_BYTES)
        self.pending += more
        return bool(more)

    def _begin_member(self) -> bool:
        while self.lost and GZIP_START not in self.pending:
            self.pending = self.pending[-2:]
            if not self._fill():
                return False
        if self.lost:
            self.pending = self.pending[self.pending.index(GZIP_START) :]
        while not (rest := self.pending.lstrip(b"\0\r\n ")):
            self.pending = b""
            if not self._fill():
                return False
        self.pending = rest
        while len(self.pending) < len(GZIP_START) and self._fill():
            pass
        if self.allow_trailer and self.members and not self.pending.startswith(GZIP_START):
            return False
        self.members += 1
        if self.members > self.max_members:
            raise TooManyMembersError(f"made of more than {self.max_members:,} members")
        self.member = isal_zlib.decompressobj(isal_zlib.MAX_WBITS + 16)
        return True

    def _inflate(self, size: int) -> bytes:
        assert self.member is not None
        try:
            data: bytes = self.member.decompress(self.pending, size)
        except isal_zlib.error:
            self.pending = self.pending[1:]
            self._give_up_member("damaged")
            return b""
        if self.member.eof:
            self.pending, self.member = self.member.unused_data, None
        else:
            self.pending = self.member.unconsumed_tail
            if not data and not self._fill():
                self._give_up_member("cut off")
        return data

    def _give_up_member(self, cause: str) -> None:
        # While searching, bytes may look like a member's start by chance.
        searching, self.lost, self.member = self.lost, True, None
        if not searching:
            raise DamagedError(cause)

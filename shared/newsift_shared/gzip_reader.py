"""Unpacking gzip in a way that can go on after damage, which the gzip module cannot."""

import io
import zlib

GZIP_START = b"\x1f\x8b\x08"
BLOCK_BYTES = 65_536


class DamagedError(Exception):
    """Packed data is cut off or broken here."""

    def __str__(self) -> str:
        return f"is {self.args[0]}"


class GzipReader(io.RawIOBase):
    """Raises Damage once for a broken member; reading again starts at the next one.

    A WARC file packs each record as a member, so one bad block costs one page.
    """

    def __init__(self, packed: io.BufferedIOBase) -> None:
        self.packed = packed
        self.pending = b""
        self.member: zlib._Decompress | None = None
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
        more = self.packed.read1(BLOCK_BYTES)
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
        self.pending, self.member = rest, zlib.decompressobj(zlib.MAX_WBITS + 16)
        return True

    def _inflate(self, size: int) -> bytes:
        assert self.member is not None
        try:
            data = self.member.decompress(self.pending, size)
        except zlib.error:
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

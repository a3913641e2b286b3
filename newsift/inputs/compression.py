"""gzip, zstd, bzip2 and xz: read by what a file holds, and written by its name."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from collections.abc import Callable
from functools import partial
from io import BufferedIOBase
from typing import Any, NamedTuple
from zipfile import BadZipFile

from newsift.inputs.streams import Read
from newsift_shared.gzip_reader import BLOCK_BYTES, GZIP_START, DamagedError, GzipReader
from newsift_shared.limits import MAX_PAGE_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["ZSTD_START", "Compression", "by_content", "by_name", "until_damage", "zstd"]

ZSTD_START = b"\x28\xb5\x2f\xfd"
BZIP2_START = re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P)")
XZ_START = re.compile(rb"\xfd7zXZ\0")
LONGEST_START = 10
# A .warc.zst file may begin with its dictionary, in this kind of skippable frame.
DICTIONARY_START = b"\x5d\x2a\x4d\x18"
# Large dumps are made with `zstd --long=31`.
ZSTD_OPTIONS: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, BadZipFile)


def until_damage(read: Read) -> Read:
    """Turn a library's error into one DamagedError, after which the stream is at its end."""
    ended = False

    def guarded(size: int) -> bytes:
        nonlocal ended
        try:
            return b"" if ended else read(size)
        except ERRORS as error:
            ended = True
            raise _damage(error) from None

    return guarded


def _damage(error: Exception) -> DamagedError:
    return DamagedError("cut off" if isinstance(error, EOFError) else "damaged")


class _Frames:
    """Reads a file of one or more frames. As with gzip, damage costs only its own frame.

    The libraries' own file objects end at the first damage, or take it for the end of the file.
    """

    def __init__(
        self, source: BufferedIOBase, start: re.Pattern[bytes], decompressor: Callable[[], Any]
    ) -> None:
        self.source, self.start, self.decompressor = source, start, decompressor
        self.frame: Any = None
        self.block = b""
        """What is to begin the next frame, or else what this one was given last."""
        self.lost = False

    def read(self, size: int) -> bytes:
        while self.frame or self._find_frame():
            try:
                if data := self._unpack(size):
                    self.lost = False
                    return data
            except ERRORS as error:
                searching, self.lost, self.frame, self.block = self.lost, True, None, self.block[1:]
                # While searching, bytes may look like a frame's start by chance.
                if not searching:
                    raise _damage(error) from None
        return b""

    def _unpack(self, size: int) -> bytes:
        if self.frame is None:
            self.frame, packed = self.decompressor(), self.block
        elif self.frame.needs_input:
            self.block = packed = self.source.read1(BLOCK_BYTES)
            if not packed:
                raise EOFError
        else:
            packed = b""
        data: bytes = self.frame.decompress(packed, size)
        if self.frame.eof:
            self.frame, self.block = None, self.frame.unused_data
        return data

    def _find_frame(self) -> bool:
        while True:
            if not self.lost:
                # xz allows zeros between its streams.
                self.block = self.block.lstrip(b"\0")
                if self.block:
                    return True
            elif found := self.start.search(self.block):
                self.block = self.block[found.start() :]
                return True
            if not (more := self.source.read1(BLOCK_BYTES)):
                return False
            self.block = self.block[-LONGEST_START:] + more


def _unpack_zstd(source: BufferedIOBase, head: bytes) -> Read:
    dictionary = None
    if head.startswith(DICTIONARY_START):
        size = int.from_bytes(source.read(8)[4:], "little")
        stored = source.read(min(size, MAX_PAGE_BYTES))
        try:
            if stored.startswith(ZSTD_START):
                stored = zstd.ZstdDecompressor().decompress(stored, MAX_PAGE_BYTES)
            dictionary = zstd.ZstdDict(stored)
        except (ValueError, zstd.ZstdError):
            raise DamagedError("damaged") from None
    decompressor = partial(zstd.ZstdDecompressor, dictionary, ZSTD_OPTIONS)
    return _Frames(source, re.compile(re.escape(ZSTD_START)), decompressor).read


class Compression(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    start: re.Pattern[bytes]
    unpack: Callable[[BufferedIOBase, bytes], Read]
    """From the packed stream and its start."""
    pack: Callable[[bytes], bytes]
    """Every reader of the format takes such pieces, one after another, as one file."""


COMPRESSIONS = (
    Compression(
        "gzip",
        (".gz", ".gzip"),
        re.compile(GZIP_START),
        lambda source, _: GzipReader(source.read1).read,
        partial(gzip.compress, compresslevel=6, mtime=0),
    ),
    Compression(
        "zstd",
        (".zst", ".zstd"),
        re.compile(re.escape(ZSTD_START) + rb"|[\x50-\x5f]\x2a\x4d\x18"),
        _unpack_zstd,
        partial(zstd.compress, options={zstd.CompressionParameter.checksum_flag: 1}),
    ),
    Compression(
        "bzip2",
        (".bz2",),
        BZIP2_START,
        lambda source, _: _Frames(source, BZIP2_START, bz2.BZ2Decompressor).read,
        bz2.compress,
    ),
    Compression(
        "xz",
        (".xz",),
        XZ_START,
        lambda source, _: _Frames(source, XZ_START, lzma.LZMADecompressor).read,
        partial(lzma.compress, preset=1),
    ),
)


def by_content(head: bytes) -> Compression | None:
    return next((each for each in COMPRESSIONS if each.start.match(head)), None)


def by_name(name: str) -> Compression | None:
    return next((each for each in COMPRESSIONS if name.lower().endswith(each.suffixes)), None)

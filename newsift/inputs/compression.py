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

from newsift.inputs.streams import RawStream, Read
from newsift_shared.gzip_reader import GZIP_START, DamagedError, GzipReader
from newsift_shared.limits import MAX_PAGE_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["ZSTD_START", "Compression", "by_content", "by_name", "until_damage", "zstd"]

ZSTD_START = b"\x28\xb5\x2f\xfd"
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
            raise DamagedError("cut off" if isinstance(error, EOFError) else "damaged") from None

    return guarded


def _unpack_with(opener: Callable[[Any], BufferedIOBase], source: BufferedIOBase) -> Read:
    # A raw stream, since a buffered one would wait on a pipe for a whole block.
    file = opener(RawStream(source.read1))

    def read(size: int) -> bytes:
        data = file.read1(size)
        # bz2 and lzma take a damaged later stream for the end of the file.
        if not data and source.read1(1):
            raise OSError
        return data

    return until_damage(read)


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
    return _unpack_with(partial(zstd.ZstdFile, options=ZSTD_OPTIONS, zstd_dict=dictionary), source)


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
        re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P)"),
        lambda source, _: _unpack_with(bz2.BZ2File, source),
        bz2.compress,
    ),
    Compression(
        "xz",
        (".xz",),
        re.compile(rb"\xfd7zXZ\0"),
        lambda source, _: _unpack_with(lzma.LZMAFile, source),
        partial(lzma.compress, preset=1),
    ),
)


def by_content(head: bytes) -> Compression | None:
    return next((each for each in COMPRESSIONS if each.start.match(head)), None)


def by_name(name: str) -> Compression | None:
    return next((each for each in COMPRESSIONS if name.lower().endswith(each.suffixes)), None)

"""Spooling and decompressing response bodies in a small, fixed amount of memory."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_shared.gzip_reader import GZIP_START, DamagedError, GzipReader, TooManyMembersError
from newsift_shared.limits import MEGABYTE

MAX_SITEMAP_BYTES = 50 * MEGABYTE
SPOOL_BYTES = MEGABYTE // 2
BLOCK_BYTES = 65_536
# A .gz file that its server compresses once more.
MAX_GZIP_LAYERS = 2
MAX_GZIP_MEMBERS = 50_000


def too_large(limit: int) -> FetchError:
    return FetchError("too_large", f"It is larger than {limit // MEGABYTE} MB.")


@contextmanager
def spool() -> Iterator[IO[bytes]]:
    with SpooledTemporaryFile(SPOOL_BYTES) as file:
        yield file


def size_of(file: IO[bytes]) -> int:
    return file.seek(0, io.SEEK_END)


def start_of(file: IO[bytes], size: int = -1) -> bytes:
    file.seek(0)
    return file.read(size)


def unpack(file: IO[bytes], limit: int) -> None:
    """Replace gzip data by its content, going by the bytes since headers often lie about it."""
    for _ in range(MAX_GZIP_LAYERS):
        if start_of(file, len(GZIP_START)) != GZIP_START:
            return
        with spool() as plain:
            for block in _inflate(file):
                plain.write(block)
                if plain.tell() > limit:
                    raise too_large(limit)
            plain.seek(0)
            file.seek(0)
            file.truncate()
            while block := plain.read(BLOCK_BYTES):
                file.write(block)


def _inflate(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    reader = GzipReader(file.read, allow_trailer=True, max_members=MAX_GZIP_MEMBERS)
    try:
        while block := reader.read(BLOCK_BYTES):
            yield block
    except TooManyMembersError as error:
        raise FetchError("too_large", f"Its gzip data {error}.") from None
    except DamagedError as error:
        raise FetchError("unreadable", f"Its gzip data {error}.", ErrorKind.TRANSIENT) from None

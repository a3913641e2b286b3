"""Undoing the chunking and compression of an archived HTTP answer, in bounded memory."""

import io
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import brotli
from isal import isal_zlib
from warcio.bufferedreaders import ChunkedDataReader

from newsift.inputs.compression import ZSTD_START, zstd
from newsift.inputs.streams import content_start
from newsift_shared.gzip_reader import GZIP_START
from newsift_shared.limits import MAX_PAGE_BYTES

MAX_LAYERS = 3
MAX_MEMBERS = 256
FIRST_CHUNK = re.compile(rb"[0-9a-fA-F]+(?:;.*)?\r\n")
LAST_CHUNK = re.compile(rb"(?:\A|\n)0+(?:;.*)?\r\n(?:[\w-]+:.*\n)*\s*\Z")
# These two are known by their bytes, since a header may be missing or left over.
SELF_NAMED: dict[bytes, Callable[[], Any]] = {
    GZIP_START: partial(isal_zlib.decompressobj, 31),
    ZSTD_START: zstd.ZstdDecompressor,
}


class Body(NamedTuple):
    data: bytes
    """Past the size limit, only enough to show that it is."""
    whole: bool


def decode_body(sent: bytes, header: Callable[[str], str]) -> Body | None:
    """Give None for a body of which nothing can be trusted."""
    stated = f"{header('Content-Encoding')},{header('Transfer-Encoding')}".lower()
    encodings = re.findall(r"[\w-]+", stated)
    if "chunked" in encodings and FIRST_CHUNK.match(sent):
        body = Body(
            ChunkedDataReader(io.BytesIO(sent)).read(), bool(LAST_CHUNK.search(sent[-999:]))
        )
    else:
        length = re.fullmatch(r"[0-9]{1,15}", header("Content-Length"))
        body = Body(sent, length is None or len(sent) >= int(length[0]))
    pending = [name for name in encodings if name in ("br", "deflate", "gzip", "x-gzip", "zstd")]
    for _ in range(MAX_LAYERS):
        # Some archivers unpack the body and leave the header.
        is_markup = content_start(body.data[:999]).startswith(b"<")
        if is_markup or not 0 < len(body.data) <= MAX_PAGE_BYTES:
            break
        try:
            # Compressed data shows its own end, whatever the headers say.
            body = _unpack(body.data, pending.pop() if pending else None) or body
        except (isal_zlib.error, zstd.ZstdError, brotli.error):
            return None
    return body if body.data or body.whole else None


def _unpack(data: bytes, encoding: str | None) -> Body | None:
    """Take off one layer, or give None if there is none."""
    for start, decompressor in SELF_NAMED.items():
        if data.startswith(start):
            return _members(data, decompressor, start)
    if encoding == "br":
        reader = brotli.Decompressor()
        plain = reader.process(data, output_buffer_limit=MAX_PAGE_BYTES + 1)
        return Body(plain, reader.is_finished())
    if encoding == "deflate":
        # Servers send it with and without zlib's header.
        return _members(data, partial(isal_zlib.decompressobj, 15 if data[:1] == b"x" else -15))
    return None


def _members(data: bytes, decompressor: Callable[[], Any], start: bytes | None = None) -> Body:
    """Unpack one member after another, and ignore what else follows, such as a cache's comment."""
    plain = b""
    for _ in range(MAX_MEMBERS):
        member = decompressor()
        plain += member.decompress(data, MAX_PAGE_BYTES + 1 - len(plain))
        data = member.unused_data
        if len(plain) > MAX_PAGE_BYTES or not (member.eof and start and data.startswith(start)):
            return Body(plain, member.eof)
    return Body(plain, False)

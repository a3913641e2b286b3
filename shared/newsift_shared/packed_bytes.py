"""A bytes field that travels in JSON deflated and in base64."""

import base64
import zlib
from typing import Annotated

from pydantic import BeforeValidator, PlainSerializer

from newsift_shared.limits import MAX_DEAD_LETTER_BYTES


def _pack(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 1)).decode()


def _unpack(value: object) -> object:
    if not isinstance(value, str):
        return value
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(base64.b64decode(value), MAX_DEAD_LETTER_BYTES)
    except zlib.error as error:
        raise ValueError(f"not deflated data: {error}") from None
    if not inflater.eof:
        raise ValueError("cut off, or too large once inflated")
    return data


PackedBytes = Annotated[bytes, BeforeValidator(_unpack), PlainSerializer(_pack, when_used="json")]

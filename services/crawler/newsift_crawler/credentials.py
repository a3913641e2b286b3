"""Logins, headers and keys. They are kept in State, and never travel on a topic."""

import re
from base64 import b64encode
from collections.abc import Sequence
from typing import Literal
from urllib.parse import unquote_to_bytes, urlsplit

from newsift_shared.dates import DAY
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import UrlRequest, Value
from newsift_shared.redaction import redact_url
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State
from newsift_shared.urls import origin_of, without_login

MAX_HEADER_CHARACTERS = 8_192
HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+) *:([\t -~]*)", re.ASCII)
# These describe the connection and the body, which are the client's business.
RESERVED = re.compile(
    r"host|connection|upgrade|te|range|(?:transfer|accept)-encoding|(?:content|proxy|if)-.*"
)


class Access(Value):
    """Headers, by their names in lower case, and the one origin that may see them."""

    origin: str
    headers: dict[str, str]

    def headers_for(self, url: str) -> dict[str, str]:
        return self.headers if origin_of(url) == self.origin else {}


class Secrets(Value):
    """What a sealed request lacks."""

    version: Literal[1] = 1
    url: str
    access: Access | None = None

    def put(self, request_id: str, ttl: float | None = None) -> Put:
        return Put(_secrets_key(request_id), self.model_dump_json().encode(), ttl)


def split_login(url: str, access: Access | None = None) -> tuple[str, Access | None]:
    """Move `user:password@` out of a URL and into a header for Basic authentication."""
    if "@" not in url or (bare := without_login(url)) == url:
        return url, access
    parts = urlsplit(url)
    login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}".encode(errors="replace"))
    basic = {"authorization": f"Basic {b64encode(login).decode()}"}
    others = access.headers_for(bare) if access else {}
    return bare, Access(origin=origin_of(bare), headers=others | basic)


def parse_headers(lines: Sequence[str]) -> dict[str, str]:
    """Read lines of `Name: value`. No error quotes a value."""
    headers = {}
    for line in lines:
        if not (found := HEADER.fullmatch(line.strip())):
            raise NewsiftError('A header is written "Name: value", in ASCII and on one line.')
        if RESERVED.fullmatch(name := found[1].lower()):
            raise NewsiftError(f"The header {found[1]} is newsift's own to set.")
        headers[name] = found[2].strip()
    if sum(map(len, lines)) > MAX_HEADER_CHARACTERS:
        raise NewsiftError(f"A source's headers may have {MAX_HEADER_CHARACTERS:,} characters.")
    return headers


def seal(
    request: UrlRequest, request_id: str, access: Access | None = None, ttl: float | None = None
) -> tuple[UrlRequest, list[Put]]:
    """Give a request that may be published, and the write that keeps what was taken out of it."""
    shown = redact_url(request.url)
    if shown == request.url and access is None:
        return request, []
    secrets = Secrets(url=request.url, access=access)
    return request.replace(url=shown, sealed=request_id), [secrets.put(request_id, ttl)]


def secrets_ttl(settings: Settings) -> float:
    """Give the seconds for which secrets outlive their request, for the sake of a replay."""
    return (settings.retention + settings.remember) * DAY


async def find_secrets(state: State, ids: Sequence[str]) -> dict[str, Secrets]:
    values = zip(ids, await state.get([*map(_secrets_key, ids)]), strict=True)
    return {each: Secrets.model_validate_json(value) for each, value in values if value}


def _secrets_key(request_id: str) -> str:
    return f"secrets:{request_id}"

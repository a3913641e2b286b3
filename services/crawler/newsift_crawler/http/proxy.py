"""Fetching through an HTTP proxy, which looks names up and connects in our place."""

import asyncio
import logging
import os
import re
import ssl
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

import httpx2

from newsift_crawler.http import address_guard
from newsift_crawler.http.address_guard import Network, is_allowed, not_public
from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_shared.settings import Settings

VARIABLES = ("HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy")
LOOK_UP_SECONDS = 3
# A name of one label, one that ends in a number, or one under a domain that is never public.
LOCAL_NAME = re.compile(
    r"[^.]*|.*\.(?:\d+|0x[\da-f]*|localhost|local|localdomain|internal|intranet|corp|home|lan|arpa|svc)"
)

log = logging.getLogger(__name__)


def find_proxy(settings: Settings, trust: ssl.SSLContext | None) -> httpx2.Proxy | None:
    """Give the proxy that was asked for. The usual variables only lend it their login."""
    usual = {name: os.environ[name] for name in VARIABLES if os.environ.get(name)}
    if settings.proxy is None:
        if usual:
            name = next(iter(usual))
            warn_once(f'{name} is set but not used. To fetch through it, pass --proxy "${name}".')
        return None
    url = httpx2.URL(settings.proxy.get_secret_value())
    for value in usual.values():
        with suppress(httpx2.InvalidURL):
            other = httpx2.URL(value if "://" in value else f"http://{value}")
            if not url.userinfo and other.netloc == url.netloc:
                url = url.copy_with(userinfo=other.userinfo)
    return httpx2.Proxy(url, ssl_context=trust if url.scheme == "https" else None)


async def check_target(host: str, allowed: Sequence[Network]) -> None:
    """Refuse a host if any address of it is not public, since the proxy may choose any."""
    try:
        async with asyncio.timeout(LOOK_UP_SECONDS):
            addresses = await address_guard.resolve(host)
    except (FetchError, TimeoutError):
        # In many companies only the proxy can look up outside names.
        if LOCAL_NAME.fullmatch(host.rstrip(".")):
            detail = f"{host} is a local name, and cannot be looked up here."
            raise FetchError("private_address", detail, ErrorKind.FOR_NOW) from None
        return
    for address in addresses:
        if not is_allowed(address, allowed):
            raise not_public(host, address)


def asks_for_login(response: httpx2.Response) -> bool:
    """Tell whether an answer is the proxy's own demand. tinyproxy makes it with a site's status."""
    realm = response.headers.get("www-authenticate", "").lower()
    return response.status_code == 407 or (response.status_code == 401 and "proxy" in realm)


def proxy_fault(cause: str) -> FetchError:
    warn_once(detail := f"The proxy {cause}. URLs wait until it works.")
    return FetchError("proxy", detail, ErrorKind.OURS)


def refusal_error(status: int) -> FetchError:
    """Read the status with which the proxy has refused a request or a tunnel."""
    if status in (401, 407):
        return proxy_fault("asks for a login, or refuses ours (NEWSIFT_PROXY)")
    if status >= 500:
        detail = f"The proxy cannot reach it (status {status})."
        return FetchError("unreachable", detail, ErrorKind.UNREACHABLE)
    return FetchError(
        "proxy_refused", f"The proxy refuses it (status {status}).", ErrorKind.FOR_NOW
    )


@cache
def warn_once(message: str) -> None:
    log.warning("%s", message)

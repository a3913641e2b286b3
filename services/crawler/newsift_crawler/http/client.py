"""One guarded HTTP request, within limits of time and size. The caller follows redirects."""

import asyncio
import re
import resource
import ssl
import sys
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import IO
from urllib.parse import quote_from_bytes, urljoin

import httpx2

from newsift_crawler.http.address_guard import EVERYWHERE, GuardedNetwork
from newsift_crawler.http.bodies import MAX_SITEMAP_BYTES, spool, start_of, too_large, unpack
from newsift_crawler.http.errors import ErrorKind, FetchError, lack_of_files, status_error
from newsift_crawler.http.proxy import (
    asks_for_login,
    check_target,
    find_proxy,
    proxy_fault,
    refusal_error,
)
from newsift_shared.limits import MAX_PAGE_BYTES
from newsift_shared.ops import metrics
from newsift_shared.settings import Settings
from newsift_shared.urls import host_of, is_web_url, without_login

BOT_NAME = "newsift"
MAX_REDIRECTS = 10
REDIRECTS = (301, 302, 303, 307, 308)
NOT_MODIFIED = 304
IDLE_CONNECTIONS = 200
IDLE_SECONDS = 15
# For the bus, State, the models and the extraction workers.
RESERVED_FILES = 96
STALL_SECONDS = 1
ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
MEDIA = re.compile(r"(image|audio|video|font)/|application/(pdf|zip|msword|vnd\.(ms-|openxml))")
PRINTABLE = bytes(range(0x21, 0x7F))


def user_agent(settings: Settings) -> str:
    contact = f"; +{settings.contact}" if settings.contact else ""
    return f"{BOT_NAME}/{version('newsift')} (news crawler{contact})"


def connection_limits() -> tuple[int, int]:
    """Give the requests and the idle connections that the limit of open files leaves room for."""
    files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    files = sys.maxsize if files == resource.RLIM_INFINITY else files
    ours = files - max(RESERVED_FILES, files // 4)
    idle = max(0, min(IDLE_CONNECTIONS, ours // 4))
    # A request holds a socket, and perhaps a spooled body.
    return max(1, (ours - idle) // 2), idle


def check_redirects(hops: int) -> None:
    if hops > MAX_REDIRECTS:
        raise FetchError("too_many_redirects", f"It redirects more than {MAX_REDIRECTS} times.")


@dataclass(frozen=True)
class HttpResponse:
    url: str
    status: int
    headers: httpx2.Headers
    body: IO[bytes]
    """Decoded, and open for as long as the reply is."""
    location: str | None = None


class Client:
    """The HTTP client. It sends the headers that it is given, and keeps no cookies."""

    def __init__(self, settings: Settings) -> None:
        self.timeout = settings.fetch_timeout
        self.allowed = settings.allowed_networks
        self.proxy = find_proxy(settings, self.trust if settings.proxy else None)
        # With a proxy nothing else is dialled, and `check_target` guards what it is asked for.
        self.network = GuardedNetwork(EVERYWHERE if self.proxy else self.allowed, self.timeout)
        self.max_requests, self.max_idle = connection_limits()
        self.headers = {
            "user-agent": user_agent(settings),
            "accept": ACCEPT,
            "accept-encoding": "gzip",
        }
        # A shared pool looks at every connection on every request, so each host has its own.
        self.idle: dict[str, tuple[httpx2.AsyncHTTPTransport, float]] = {}
        self.started: dict[object, float] = {}

    @cached_property
    def trust(self) -> ssl.SSLContext:
        # On Linux the library's default reads all certificates again for each handshake.
        linux = sys.platform == "linux"
        return ssl.create_default_context() if linux else httpx2.create_ssl_context()

    def stalled(self) -> int:
        """Count the requests that wait for a slow server."""
        before = time.monotonic() - STALL_SECONDS
        return sum(started < before for started in self.started.values())

    async def pause(self, seconds: float) -> None:
        """Wait for a host's turn. That counts as waiting for a slow server."""
        self.started[task := asyncio.current_task()] = time.monotonic()
        try:
            await asyncio.sleep(seconds)
        finally:
            del self.started[task]

    @asynccontextmanager
    async def get(
        self,
        url: str,
        headers: Mapping[str, str] | None = None,
        listing: bool = False,
        first_bytes: int | None = None,
        seconds: float | None = None,
    ) -> AsyncIterator[HttpResponse]:
        """Give a success, a redirect or a 304; raise FetchError for anything else."""
        seconds, headers = min(seconds or self.timeout, self.timeout), headers or {}
        conditional = any(name.startswith("If-") for name in headers)
        with spool() as body:
            self.started[body] = time.monotonic()
            try:
                async with _translated(seconds), self._response(url, headers) as response:
                    location = _check_status(url, response, conditional)
                    limit = _size_limit(response, listing)
                    if response.is_success:
                        await _download(response, body, limit, first_bytes)
                if start_of(body, 1) == b"\x1f":
                    await asyncio.to_thread(unpack, body, limit)
            except FetchError as error:
                metrics.FETCHES.labels(re.sub(r"(?<=http_[^4])..", "xx", error.reason)).inc()
                raise
            finally:
                del self.started[body]
            result = "ok" if response.is_success else "redirect" if location else "not_modified"
            metrics.FETCHES.labels(result).inc()
            yield HttpResponse(url, response.status_code, response.headers, body, location)

    async def close_idle(self, keep: int | None = None) -> None:
        keep = self.max_idle if keep is None else keep
        while self.idle:
            host, (transport, since) = next(iter(self.idle.items()))
            if len(self.idle) <= keep and since > time.monotonic() - IDLE_SECONDS:
                return
            del self.idle[host]
            await transport.aclose()

    async def aclose(self) -> None:
        await self.close_idle(keep=0)

    @asynccontextmanager
    async def _response(
        self, url: str, headers: Mapping[str, str]
    ) -> AsyncIterator[httpx2.Response]:
        request = httpx2.Request("GET", url, headers={**self.headers, **headers})
        if self.proxy:
            await check_target(request.url.raw_host.decode(), self.allowed)
        host = host_of(url)
        transport = self.idle.pop(host)[0] if host in self.idle else self._transport()
        try:
            async with aclosing(await self._send(transport, request)) as response:
                yield response
        except BaseException:
            await transport.aclose()
            raise
        if host in self.idle:
            await transport.aclose()
        else:
            self.idle[host] = transport, time.monotonic()
        await self.close_idle()

    async def _send(
        self, transport: httpx2.AsyncHTTPTransport, request: httpx2.Request
    ) -> httpx2.Response:
        try:
            response = await transport.handle_async_request(request)
        except httpx2.ProxyError as error:
            raise refusal_error(int(str(error)[:3])) from None
        except FetchError as error:
            if self.proxy and error.kind is not ErrorKind.OURS:
                raise proxy_fault(f"cannot be reached: {error.detail.rstrip('.')}") from None
            raise
        if self.proxy and request.url.scheme == "http" and asks_for_login(response):
            await response.aclose()
            raise refusal_error(response.status_code)
        return response

    def _transport(self) -> httpx2.AsyncHTTPTransport:
        limits = httpx2.Limits(max_connections=1, keepalive_expiry=IDLE_SECONDS)
        transport = httpx2.AsyncHTTPTransport(
            self.trust, trust_env=False, limits=limits, proxy=self.proxy
        )
        # There is no public way to set this. The version is pinned, and tests hold the guard to it.
        transport._pool._network_backend = self.network
        return transport


@asynccontextmanager
async def _translated(seconds: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(seconds):
            yield
    except (TimeoutError, httpx2.TimeoutException):
        raise FetchError(
            "timeout", f"No whole answer in {seconds:g} s.", ErrorKind.TRANSIENT
        ) from None
    except (httpx2.InvalidURL, httpx2.LocalProtocolError, UnicodeError) as error:
        raise FetchError("bad_url", f"It cannot be requested: {error}") from None
    except httpx2.ConnectError as error:
        # The guard reports its own failures, so this one came from the TLS handshake.
        if "certificate" in str(error).lower():
            raise FetchError("bad_certificate", str(error), ErrorKind.FOR_NOW) from None
        raise FetchError(
            "tls", f"The TLS handshake failed. {error}", ErrorKind.UNREACHABLE
        ) from None
    except (httpx2.HTTPError, OSError) as error:
        detail = f"The answer broke off. {type(error).__name__}: {error}"
        broken = FetchError("broken_answer", detail, ErrorKind.TRANSIENT)
        raise lack_of_files(error) or broken from None


def _check_status(url: str, response: httpx2.Response, conditional: bool) -> str | None:
    """Give the target of a redirect, and raise for a status that is of no use."""
    status = response.status_code
    if response.is_success or (status == NOT_MODIFIED and conditional):
        return None
    locations = [value for name, value in response.headers.raw if name.lower() == b"location"]
    if status not in REDIRECTS or not locations:
        raise status_error(status, response.headers.get("retry-after"))
    # The server must get back the very bytes that it sent, whatever their encoding.
    location = quote_from_bytes(locations[0], safe=PRINTABLE)
    try:
        target = urljoin(url, location)
    except ValueError:
        target = ""
    if not is_web_url(target):
        raise FetchError("bad_redirect", f"It redirects to {location}, no http or https URL.")
    return without_login(target)


def _size_limit(response: httpx2.Response, listing: bool) -> int:
    html = "html" in response.headers.get("content-type", "").lower()
    return MAX_PAGE_BYTES if html and not listing else MAX_SITEMAP_BYTES


async def _download(
    response: httpx2.Response, body: IO[bytes], limit: int, first_bytes: int | None
) -> None:
    if first_bytes is None:
        content_type = response.headers.get("content-type", "").lower()
        if MEDIA.match(content_type):
            raise FetchError("not_html", f"It is {content_type}.")
        length = response.headers.get("content-length", "")
        if length.isdecimal() and int(length) > limit:
            raise too_large(limit)
    # The library refuses junk after gzip data, so that is unpacked later.
    gzip = "gzip" in response.headers.get("content-encoding", "").lower()
    async with aclosing(response.aiter_raw() if gzip else response.aiter_bytes()) as blocks:
        async for block in blocks:
            body.write(block)
            if first_bytes and not gzip and body.tell() > first_bytes:
                return
            if body.tell() > limit:
                raise too_large(limit)

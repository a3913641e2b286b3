"""The guard against SSRF. It checks addresses where connections are made, so none bypasses it."""

import asyncio
import socket
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

import httpcore2

from newsift_crawler.http.errors import ErrorKind, FetchError, lack_of_files

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

CONNECT_SECONDS = 10
MAX_ADDRESSES = 4
EVERYWHERE = (ip_network("0.0.0.0/0"), ip_network("::/0"))
NAT64 = ip_network("64:ff9b::/96")
GLOBAL_UNICAST = ip_network("2000::/3")
# Python calls some of these global: protocol assignments (with Teredo), relays, documentation,
# and Azure's host agent.
NOT_PUBLIC = tuple(
    map(ip_network, ("192.0.0.0/24", "192.88.99.0/24", "168.63.129.16", "2001::/23", "3fff::/20"))
)

# The loop's own pool is small and shared, and a dead name server holds a thread for many seconds.
_resolvers = ThreadPoolExecutor(128, "dns")


def is_allowed(address: Address, allowed: Sequence[Network] = ()) -> bool:
    """Allow what is public or named. An IPv4 address wrapped in IPv6 is judged as itself."""
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in network for network in allowed):
        return True
    if address.version == 6 and address not in GLOBAL_UNICAST:
        return False
    special = address.is_multicast or any(address in network for network in NOT_PUBLIC)
    return address.is_global and not special


def not_public(host: str, address: Address) -> FetchError:
    detail = f"{host} is not public. To fetch it, pass --allow-network {address}."
    return FetchError("private_address", detail, ErrorKind.FOR_NOW)


async def resolve(host: str) -> list[Address]:
    with suppress(ValueError):
        return [ip_address(host)]
    try:
        answers = await asyncio.get_running_loop().run_in_executor(
            _resolvers, lambda: socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        )
    except (OSError, UnicodeError) as error:
        raise lack_of_files(error) or FetchError(
            "dns", f"{host} cannot be looked up: {error}", ErrorKind.UNREACHABLE
        ) from None
    return list(dict.fromkeys(ip_address(answer[4][0]) for answer in answers))


class GuardedNetwork(httpcore2.AsyncNetworkBackend):
    """A network backend that resolves a name once and dials that address: no DNS rebinding."""

    def __init__(self, allowed: Sequence[Network], fetch_timeout: float) -> None:
        self.allowed = allowed
        self.seconds = min(CONNECT_SECONDS, fetch_timeout * 0.9)
        self.network: httpcore2.AsyncNetworkBackend = httpcore2.AnyIOBackend()

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore2.SOCKET_OPTION] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        found = await resolve(host)
        vetted = [address for address in found if is_allowed(address, self.allowed)]
        if not vetted:
            raise not_public(host, found[0])
        # IPv4 first: an IPv6 route that leads nowhere is the commoner fault.
        choices = sorted(vetted, key=lambda address: address.version)
        choices[MAX_ADDRESSES - 1 : -1] = []
        for address in choices:
            try:
                return await self.network.connect_tcp(
                    str(address), port, self.seconds / len(choices)
                )
            except httpcore2.ConnectTimeout:
                cause = "does not answer"
            except httpcore2.ConnectError as error:
                if ours := lack_of_files(error):
                    raise ours from None
                cause = "refuses the connection, or has no route"
        raise FetchError("unreachable", f"{host} port {port} {cause}.", ErrorKind.UNREACHABLE)

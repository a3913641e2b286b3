"""Where the Redis primary is: in the URL, or wherever its Sentinels say."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from redis import exceptions
from redis.asyncio import ConnectionPool, Redis
from redis.asyncio.connection import parse_url

from newsift_shared.errors import NewsiftError
from newsift_shared.settings import Settings

SENTINEL_URL = re.compile(r"(rediss?)\+sentinel://(.*@)?([^/]+)/([^/?]+)(.*)")
SENTINEL_PORT = 26379
SENTINEL_SECONDS = 2


class Location(NamedTuple):
    options: dict[str, Any]
    """For a connection pool."""
    may_fail_over: bool = False
    """Whether Sentinel has a replica that it might promote."""
    epoch: int = 0
    """Sentinel's count of failovers."""


@dataclass(frozen=True)
class RedisAddress:
    options: dict[str, Any]
    sentinels: tuple[dict[str, Any], ...] = ()
    name: str = ""

    @classmethod
    def of(cls, settings: Settings) -> "RedisAddress":
        try:
            return cls._parse(settings)
        except ValueError:
            # The library's message may quote the password.
            raise NewsiftError(
                "NEWSIFT_REDIS is not a URL like redis://host:6379 or "
                "redis+sentinel://host:26379,other:26379/name."
            ) from None

    @classmethod
    def _parse(cls, settings: Settings) -> "RedisAddress":
        url = settings.redis.get_secret_value()
        hosts, name = [], ""
        if found := SENTINEL_URL.fullmatch(url):
            scheme, login, listed, name, rest = found.groups("")
            hosts = [urlsplit(f"//{each.strip()}") for each in listed.split(",")]
            url = f"{scheme}://{login}primary{rest}"
        options: dict[str, Any] = {"socket_timeout": 10, "socket_connect_timeout": 5}
        if settings.redis_password:
            options["password"] = settings.redis_password.get_secret_value()
        if settings.redis_ca_file:
            if not url.startswith("rediss://"):
                raise NewsiftError("NEWSIFT_REDIS_CA_FILE needs a rediss:// URL in NEWSIFT_REDIS.")
            options["ssl_ca_certs"] = str(settings.redis_ca_file)
        options.update(parse_url(url if "://" in url else f"redis://{url}"))
        # The pool's own: a call waits for a free connection however long that takes.
        options.pop("timeout", None)
        if not all(host.hostname for host in hosts):
            raise ValueError
        password = settings.redis_sentinel_password
        sentinel = options | {"db": 0, "username": None}
        sentinel["password"] = password and password.get_secret_value()
        sentinels = (
            sentinel | {"host": h.hostname, "port": h.port or SENTINEL_PORT} for h in hosts
        )
        return cls(options, tuple(sentinels), unquote(name))

    async def locate(self) -> Location:
        """Ask every Sentinel and believe the newest word, since one may not have heard yet."""
        if not self.sentinels:
            return Location(self.options)
        answers = await asyncio.gather(*map(self._ask, self.sentinels), return_exceptions=True)
        locations = [each for each in answers if isinstance(each, Location)]
        if None in answers:
            raise exceptions.ConnectionError("a failover is under way")
        if locations:
            return max(locations, key=lambda each: (each.epoch, each.may_fail_over))
        if any(isinstance(each, exceptions.AuthenticationError) for each in answers):
            raise NewsiftError("Sentinel refused the password (NEWSIFT_REDIS_SENTINEL_PASSWORD).")
        raise exceptions.ConnectionError(f"no Sentinel tells of {self.name}: {answers[0]}")

    async def _ask(self, options: dict[str, Any]) -> Location | None:
        """Give one Sentinel's view, or None while it is failing over."""
        sentinel: Any = Redis.from_pool(ConnectionPool(**options))
        async with sentinel, asyncio.timeout(SENTINEL_SECONDS):
            primary = await sentinel.sentinel_master(self.name, return_responses=True)
            if "failover_in_progress" in primary["flags"]:
                return None
            replicas = await sentinel.sentinel_slaves(self.name)
            # A Sentinel that is cut off from the others takes live replicas for dead.
            with suppress(exceptions.ResponseError):
                await sentinel.sentinel_ckquorum(self.name)
                replicas = [each for each in replicas if not each["is_sdown"]]
        place = {"host": primary["ip"], "port": primary["port"]}
        return Location(self.options | place, bool(replicas), primary["config-epoch"])

"""State in Redis."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from math import ceil, inf
from typing import Any, TypeVar

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis

from newsift_shared.errors import NewsiftError
from newsift_shared.ops.retry import retry
from newsift_shared.settings import Settings
from newsift_shared.state import (
    STATE_VERSION,
    Delete,
    Dequeue,
    Enqueue,
    Entry,
    Expected,
    Put,
    State,
    Write,
)

T = TypeVar("T")

TRANSIENT = (
    exceptions.ConnectionError,
    exceptions.TimeoutError,
    exceptions.ReadOnlyError,
    exceptions.OutOfMemoryError,
    exceptions.MasterDownError,
    OSError,
)

# KEYS are the expected keys. ARGV holds their values, then commands, each led by its length.
# The first line makes a full Redis refuse the script whole, rather than stop halfway.
APPLY = """#!lua
for i, key in ipairs(KEYS) do
  local value = redis.call('GET', key)
  if (value and '=' .. value or '') ~= ARGV[i] then return 0 end
end
local i = #KEYS + 1
while i <= #ARGV do
  local length = tonumber(ARGV[i])
  redis.call(unpack(ARGV, i + 1, i + length))
  i = i + length + 1
end
return 1
"""


@dataclass(frozen=True)
class RedisState(State):
    in_memory = networked = True

    client: Redis
    prefix: str
    max_wait: float | None = None

    async def get(self, keys: Sequence[str]) -> list[bytes | None]:
        names = [self._key(key) for key in keys]
        return list(await self.call("MGET", *names)) if names else []

    async def peek(
        self, queue: str, limit: int, low: float = -inf, high: float = inf
    ) -> list[Entry]:
        rows: Any = await self._patiently(
            lambda: self.client.zrangebyscore(
                self._queue(queue), low, high, start=0, num=limit, withscores=True
            )
        )
        return [Entry(member.decode(), score) for member, score in rows]

    async def size(self, queue: str) -> int:
        return int(await self.call("ZCARD", self._queue(queue)))

    async def apply(self, writes: Sequence[Write], expect: Expected | None = None) -> bool:
        expect = expect or {}
        arguments: list[object] = [b"" if v is None else b"=" + v for v in expect.values()]
        for command in map(self._command, writes):
            arguments += [len(command), *command]
        keys = map(self._key, expect)
        return bool(await self.call("EVAL", APPLY, len(expect), *keys, *arguments))

    async def call(self, *command: object) -> Any:
        execute: Callable[..., Awaitable[Any]] = self.client.execute_command
        return await self._patiently(lambda: execute(*command))

    async def _patiently(self, call: Callable[[], Awaitable[T]]) -> T:
        async def attempt() -> T:
            try:
                return await call()
            except exceptions.AuthenticationError:
                raise NewsiftError("Redis refused the password (NEWSIFT_REDIS_PASSWORD).") from None
            except exceptions.ResponseError as error:
                # A full disk or a long script is an outage too, but has no class of its own.
                if str(error).startswith(("MISCONF", "BUSY")):
                    raise exceptions.ConnectionError(str(error)) from None
                raise

        return await retry("Redis", TRANSIENT, attempt, self.max_wait)

    def _key(self, key: str) -> str:
        return f"{self.prefix}:k:{key}"

    def _queue(self, queue: str) -> str:
        return f"{self.prefix}:q:{queue}"

    def _command(self, write: Write) -> list[object]:
        match write:
            case Put(key, value, ttl):
                expiry = [] if ttl is None else ["PX", max(1, ceil(ttl * 1000))]
                return ["SET", self._key(key), value, *expiry]
            case Delete(key):
                return ["DEL", self._key(key)]
            case Enqueue(queue, member, score):
                return ["ZADD", self._queue(queue), score, member]
            case Dequeue(queue, member):
                return ["ZREM", self._queue(queue), member]


@asynccontextmanager
async def open_redis(
    settings: Settings, max_wait: float | None = None
) -> AsyncIterator[RedisState]:
    client = Redis.from_pool(_pool(settings))
    try:
        state = RedisState(client, settings.prefix, max_wait)
        await _check_version(state)
        if not settings.allow_unsafe_redis:
            await _check_durability(state)
        yield state
    finally:
        await client.aclose()


def _pool(settings: Settings) -> BlockingConnectionPool:
    url = settings.redis.get_secret_value()
    url = url if "://" in url else f"redis://{url}"
    options: dict[str, Any] = {"socket_timeout": 30, "socket_connect_timeout": 5, "timeout": None}
    if settings.redis_password:
        options["password"] = settings.redis_password.get_secret_value()
    if settings.redis_ca_file:
        if not url.startswith("rediss://"):
            raise NewsiftError("NEWSIFT_REDIS_CA_FILE needs a rediss:// URL in NEWSIFT_REDIS.")
        options["ssl_ca_certs"] = str(settings.redis_ca_file)
    try:
        return BlockingConnectionPool.from_url(url, **options)
    except ValueError:
        # The library's message may quote the password.
        raise NewsiftError("NEWSIFT_REDIS is not a URL like redis://host:6379.") from None


async def _check_version(state: RedisState) -> None:
    await state.apply([Put("version", b"%d" % STATE_VERSION)], {"version": None})
    (version,) = await state.get(["version"])
    if int(version or 0) > STATE_VERSION:
        raise NewsiftError("This Redis was written by a newer newsift. Upgrade to use it.")


async def _check_durability(state: RedisState) -> None:
    # INFO answers on hosted servers too, where CONFIG is often withheld.
    info = await state.call("INFO")
    faults = []
    if info.get("maxmemory_policy") != "noeviction":
        faults.append("may evict keys (set maxmemory-policy noeviction)")
    if not info.get("aof_enabled"):
        faults.append("does not log its writes (set appendonly yes and appendfsync always)")
    if faults:
        raise NewsiftError(
            f"Redis holds the only copy of the frontier, but this one {' and '.join(faults)}. "
            "To accept the risk, pass --allow-unsafe-redis."
        )

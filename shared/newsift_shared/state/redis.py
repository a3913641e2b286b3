"""State in Redis."""

import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass, field
from math import ceil, inf
from typing import Any

from newsift_shared.errors import NewsiftError
from newsift_shared.settings import Settings
from newsift_shared.state import (
    STATE_VERSION,
    Delete,
    Dequeue,
    Enqueue,
    Entry,
    Expected,
    LostStateError,
    Put,
    State,
    Write,
)
from newsift_shared.state.redis_checks import check_server
from newsift_shared.state.redis_primary import Primary

VERSION_KEY = "version"
LOST = (
    "Redis has lost its data: the sources, the waiting URLs and the record of what was forwarded. "
    "Restore it, or correct NEWSIFT_REDIS. To go on without, and let articles come again, "
    "start one service once with --skip-lost."
)

# KEYS are the version, a receipt and the expected keys. ARGV holds this call's token, the expected
# values, then commands, each led by its length. The receipt gives a repeated call its first answer.
# It is written whatever the answer, so that a WAIT also covers all that the answer rests on.
# The first line makes a full Redis refuse the script whole, rather than stop halfway.
APPLY = """#!lua
local function answer(result)
  redis.call('SET', KEYS[2], result == 1 and ARGV[1] or '', 'EX', 3600)
  return result
end
if redis.call('EXISTS', KEYS[1]) == 0 then return -1 end
if redis.call('GET', KEYS[2]) == ARGV[1] then return answer(1) end
for i = 3, #KEYS do
  local value = redis.call('GET', KEYS[i])
  if (value and '=' .. value or '') ~= ARGV[i - 1] then return answer(0) end
end
local i = #KEYS
while i <= #ARGV do
  local length = tonumber(ARGV[i])
  redis.call(unpack(ARGV, i + 1, i + length))
  i = i + length + 1
end
return answer(1)
"""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RedisState(State):
    in_memory = networked = True

    primary: Primary
    prefix: str
    free_receipts: list[str] = field(default_factory=list)
    """Keys that no running call uses. Used again, they stay as few as the calls made at once."""

    async def get(self, keys: Sequence[str]) -> list[bytes | None]:
        names = [self._key(key) for key in keys]
        return list(await self.call("MGET", *names)) if names else []

    async def peek(
        self, queue: str, limit: int, low: float = -inf, high: float = inf
    ) -> list[Entry]:
        rows: Any = await self.primary.read(
            lambda client: client.zrangebyscore(
                self._queue(queue), low, high, start=0, num=limit, withscores=True
            )
        )
        return [Entry(member.decode(), score) for member, score in rows]

    async def size(self, queue: str) -> int:
        return int(await self.call("ZCARD", self._queue(queue)))

    async def fullness(self) -> float:
        info = await self.call("INFO", "memory")
        room = info.get("maxmemory") or info.get("total_system_memory") or inf
        return float(info["used_memory"] / room)

    async def apply(self, writes: Sequence[Write], expect: Expected | None = None) -> bool:
        expect, token = expect or {}, os.urandom(8).hex()
        receipt = self.free_receipts.pop() if self.free_receipts else self._key(f"receipt:{token}")
        keys = [self._key(VERSION_KEY), receipt, *map(self._key, expect)]
        arguments: list[object] = [b"" if v is None else b"=" + v for v in expect.values()]
        for command in map(self._command, writes):
            arguments += [len(command), *command]
        answer = await self.primary.write("EVAL", APPLY, len(keys), *keys, token, *arguments)
        self.free_receipts.append(receipt)
        if answer < 0:
            raise LostStateError(LOST)
        return bool(answer)

    async def call(self, *command: object) -> Any:
        return await self.primary.read(lambda client: client.execute_command(*command))

    async def scan(self, start: str) -> AsyncIterator[list[str]]:
        """Give the keys that begin so, some at a time."""
        cursor, pattern, skipped = None, self._key(f"{start}*"), len(self._key(""))
        while cursor != 0:
            cursor, names = await self.call("SCAN", cursor or 0, "MATCH", pattern, "COUNT", 1000)
            yield [name.decode()[skipped:] for name in names]

    async def check_version(self, was_used: Callable[[], Awaitable[bool]] | None) -> None:
        """Refuse a newer format, and mark an empty Redis as ours. Only a loss removes the mark."""
        (version,) = await self.get([VERSION_KEY])
        if version is None:
            # Read again, as another service may have begun the first work meanwhile.
            if was_used and await was_used() and await self.get([VERSION_KEY]) == [None]:
                raise LostStateError(LOST)
            await self.primary.write("SET", self._key(VERSION_KEY), STATE_VERSION, "NX")
        elif int(version) > STATE_VERSION:
            raise NewsiftError("This Redis was written by a newer newsift. Upgrade to use it.")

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
    settings: Settings,
    max_wait: float | None = None,
    was_used: Callable[[], Awaitable[bool]] | None = None,
) -> AsyncIterator[RedisState]:
    """Open the state. `was_used` tells whether the cluster has worked, and so cannot have none."""
    async with aclosing(Primary(settings, max_wait)) as primary:
        await primary.read(lambda client: check_server(client, settings))
        state = RedisState(primary, settings.prefix)
        try:
            await state.check_version(was_used)
        except LostStateError:
            if not settings.skip_lost:
                raise
            log.error("Redis has lost its data. Going on without it.")
            await state.check_version(None)
        yield state

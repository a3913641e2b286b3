"""Calls to the Redis primary that follow a failover, and writes that survive one.

Replication is asynchronous, so a write counts only once WAIT says that the replicas have it. Any
change among them may be part of a failover, so the primary is then looked for anew. A replica that
has gone may have been promoted, so it is awaited for a while longer.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from math import inf
from typing import Any, NamedTuple, TypeVar

from redis import exceptions
from redis.asyncio import BlockingConnectionPool, Redis

from newsift_shared.errors import NewsiftError
from newsift_shared.ops.retry import retry
from newsift_shared.settings import Settings
from newsift_shared.state.redis_address import RedisAddress
from newsift_shared.state.redis_checks import TOO_OLD, check_kind

T = TypeVar("T")

CONFIRM_SECONDS = 2.0
# How often a primary without replicas is asked whether it has any.
RECHECK_SECONDS = 1.0
MISSED_SECONDS = 30.0


class Replication(NamedTuple):
    """What INFO says of a primary's replicas."""

    history: str
    """The replication id, which a promotion or a restart changes."""
    online: int
    joined: int
    """How often one has connected. It also shows a replica that came and went unseen."""

    @classmethod
    def of(cls, info: dict[str, Any]) -> "Replication":
        if info.get("role") == "slave":
            raise ConnectionError("the server is a replica, not the primary")
        replicas = [info.get(f"slave{n}", {}) for n in range(info.get("connected_slaves", 0))]
        online = sum(each.get("state") == "online" for each in replicas)
        joined = info.get("sync_full", 0) + info.get("sync_partial_ok", 0)
        return cls(info.get("master_replid", ""), online, joined)


@dataclass
class RedisClient:
    """A pool of connections to one server. It is replaced after any error."""

    redis: Redis
    replication: Replication
    confirmations: int
    """How many replicas must have a write."""
    checked_at: float = -inf
    calls: int = 0


@dataclass
class ReplicaCount:
    """The most replicas that the primary has had lately."""

    history: str = ""
    last_had: dict[int, float] = field(default_factory=dict)

    def update(self, replication: Replication) -> int:
        if replication.history != self.history:
            self.history, self.last_had = replication.history, {}
        now = self.last_had[replication.online] = time.monotonic()
        return max(count for count, at in self.last_had.items() if now - at <= MISSED_SECONDS)


class Primary:
    def __init__(self, settings: Settings, max_wait: float | None) -> None:
        self.address, self.max_wait = RedisAddress.of(settings), max_wait
        self.client: RedisClient | None = None
        self.replica_count = ReplicaCount()
        self.connecting = asyncio.Lock()

    async def read(self, call: Callable[[Any], Awaitable[T]]) -> T:
        return await self._patiently(lambda client: call(client.redis))

    async def write(self, *command: object) -> Any:
        """Run a command until the replicas confirm it. It must be safe to repeat."""

        async def confirmed(client: RedisClient) -> Any:
            # A pipeline, since WAIT only covers the writes of its own connection.
            pipeline: Any = client.redis.pipeline(transaction=False)
            pipeline.execute_command(*command)
            if wanted := client.confirmations:
                pipeline.execute_command("WAIT", wanted, round(CONFIRM_SECONDS * 1000))
            if checks := wanted or time.monotonic() - client.checked_at > RECHECK_SECONDS:
                pipeline.info("replication", "stats")
            # Its own exception would quote the command, with all its values.
            answers = await pipeline.execute(raise_on_error=False)
            for answer in answers:
                if isinstance(answer, Exception):
                    raise answer
            if wanted and answers[1] < wanted:
                raise ConnectionError(f"{answers[1]} of {wanted} replicas confirm a write")
            if checks:
                self.replica_count.update(replication := Replication.of(answers[-1]))
                if replication != client.replication:
                    raise ConnectionError("its replicas have changed")
                client.checked_at = time.monotonic()
            return answers[0]

        return await self._patiently(confirmed)

    async def aclose(self) -> None:
        if self.client:
            await self.client.redis.aclose()

    async def _patiently(self, call: Callable[[RedisClient], Awaitable[T]]) -> T:
        async def attempt() -> T:
            try:
                return await self._call(call)
            except exceptions.RedisError as error:
                raise _translated(error) from None

        return await retry("Redis", (OSError,), attempt, self.max_wait)

    async def _call(self, call: Callable[[RedisClient], Awaitable[T]]) -> T:
        async with self.connecting:
            client = self.client = self.client or await self._connect()
        client.calls += 1
        try:
            return await call(client)
        except Exception:
            # The name may lead to another server by now, which only a new connection would find.
            if self.client is client:
                self.client = None
            raise
        finally:
            client.calls -= 1
            if client is not self.client and not client.calls:
                await client.redis.aclose()

    async def _connect(self) -> RedisClient:
        location = await self.address.locate()
        pool = BlockingConnectionPool(timeout=None, **location.options)
        redis = Redis.from_pool(pool)
        try:
            check_kind(info := await redis.info())
            replication = Replication.of(info)
            # Asked again, since a failover may have begun before the replicas were counted.
            if await self.address.locate() != location:
                raise ConnectionError("a failover is under way")
        except BaseException:
            await redis.aclose()
            raise
        wanted = max(self.replica_count.update(replication), int(location.may_fail_over))
        return RedisClient(redis, replication, wanted)


def _translated(error: exceptions.RedisError) -> Exception:
    """Give NewsiftError for what the user must mend, and ConnectionError for an outage.

    Outages have too many codes to list: OOM, READONLY, NOREPLICAS, MISCONF, BUSY, UNBLOCKED.
    """
    if isinstance(error, exceptions.AuthenticationError):
        return NewsiftError("Redis refused the password (NEWSIFT_REDIS_PASSWORD).")
    if isinstance(error, exceptions.NoPermissionError):
        return NewsiftError(f"Redis refuses: {error}")
    if isinstance(error, exceptions.DataError) or "user_script" in str(error):
        # The command itself is at fault, and would be again.
        return error
    if "unknown command" in str(error):
        # What follows may quote the password.
        return NewsiftError(f"{TOO_OLD}. This one says: {str(error).partition(',')[0]}.")
    return ConnectionError(str(error))

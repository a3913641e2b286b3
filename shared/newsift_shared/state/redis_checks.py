"""Refusing a Redis that newsift cannot use, or that would lose what it is given."""

import logging
from contextlib import suppress
from typing import Any

from redis import exceptions
from redis.asyncio import Redis

from newsift_shared.errors import NewsiftError
from newsift_shared.settings import Settings

# Scripts have flags from this version on. Valkey calls itself 7.2.
LEAST_MAJOR_VERSION = 7
TOO_OLD = f"newsift needs Redis {LEAST_MAJOR_VERSION}.0 or later, or Valkey"

log = logging.getLogger(__name__)


def check_kind(info: dict[str, Any]) -> None:
    """Refuse, from its INFO, a server that could not run our commands."""
    version = str(info["redis_version"])
    if int(version.partition(".")[0]) < LEAST_MAJOR_VERSION:
        raise NewsiftError(f"{TOO_OLD}, and this is Redis {version}.")
    if "sentinel_masters" in info:
        raise NewsiftError("NEWSIFT_REDIS names a Sentinel. Write redis+sentinel://host:port/name.")
    if info.get("cluster_enabled"):
        raise NewsiftError("Redis Cluster is not supported. Use one primary, with any replicas.")


async def check_server(client: Redis, settings: Settings) -> None:
    # INFO answers on hosted servers too, where CONFIG is often withheld.
    info, config = await client.info(), {}
    if info.get("loading"):
        # Until it has read its append-only file, it reports having none.
        raise exceptions.BusyLoadingError("it is loading its data")
    with suppress(exceptions.ResponseError):
        config = await client.config_get("appendfsync")
    faults = []
    if info.get("maxmemory_policy") != "noeviction" and not settings.allow_redis_eviction:
        faults.append(
            "This Redis may evict keys, and articles would then repeat. Set maxmemory-policy "
            "noeviction, or accept the risk with --allow-redis-eviction."
        )
    if not info.get("aof_enabled") and not settings.allow_unsafe_redis:
        faults.append(
            "This Redis can lose writes in a crash, and holds the only copy of the frontier. Set "
            "appendonly yes and appendfsync always, or accept the risk with --allow-unsafe-redis."
        )
    if faults:
        raise NewsiftError(" ".join(faults))
    if config.get("appendfsync", "always") != "always" and not settings.allow_unsafe_redis:
        log.warning(
            "This Redis has appendfsync %s, so a crash of its machine can lose the last writes. "
            "Set appendfsync always, or accept the risk with --allow-unsafe-redis.",
            config["appendfsync"],
        )

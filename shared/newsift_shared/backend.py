"""Choosing between the data folder and the cluster."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from newsift_shared.bus import Bus
from newsift_shared.bus.sqlite import SqliteBus
from newsift_shared.database import open_database
from newsift_shared.settings import Settings
from newsift_shared.stage import ROUTES
from newsift_shared.state import State
from newsift_shared.state.sqlite import SqliteState

COMMAND_PATIENCE_SECONDS = 15


@dataclass(frozen=True)
class Backend:
    bus: Bus
    state: State

    async def backlog(self) -> int:
        """Count the messages that wait for the extractor, the classifier and the enricher."""
        stages = [stage for stage in ROUTES if stage != "crawler"]
        return sum([await self.bus.lag(ROUTES[stage][0], stage) for stage in stages])


@asynccontextmanager
async def open_backend(
    settings: Settings, patience: float | None = COMMAND_PATIENCE_SECONDS
) -> AsyncIterator[Backend]:
    """Open the cluster if `kafka` is set, else the data folder.

    A server that is down is an error after `patience` seconds. Services pass None, and wait.
    """
    if settings.kafka is None:
        with open_database(settings.data_dir) as db:
            yield Backend(SqliteBus(db), SqliteState(db))
        return

    from newsift_shared.bus.kafka import open_kafka
    from newsift_shared.state.redis import open_redis

    async with open_redis(settings, patience) as state, open_kafka(settings, patience) as bus:
        yield Backend(bus, state)

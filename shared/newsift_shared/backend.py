"""The Backend: a Bus and a State, on Kafka and Redis or in a data folder's SQLite file."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from newsift_shared.bus import Bus
from newsift_shared.bus.sqlite import SqliteBus
from newsift_shared.database import DATABASE_NAME, open_database
from newsift_shared.errors import NewsiftError
from newsift_shared.runner.stage import ROUTES
from newsift_shared.settings import Settings
from newsift_shared.state import State
from newsift_shared.state.sqlite import SqliteState

COMMAND_MAX_WAIT_SECONDS = 15


@dataclass(frozen=True)
class Backend:
    bus: Bus
    state: State
    keep_topics: Callable[[], Awaitable[None]] | None = None

    async def check(self) -> None:
        """Return once every topic is there. One that was deleted and made anew is an error."""
        await self.bus.check()
        if self.keep_topics:
            await self.keep_topics()

    async def backlog(self) -> int:
        """Count the messages that wait for the extractor, the classifier and the enricher."""
        stages = [stage for stage in ROUTES if stage != "crawler"]
        return sum([await self.bus.lag(ROUTES[stage][0], stage) for stage in stages])


@asynccontextmanager
async def open_backend(
    settings: Settings, max_wait: float | None = COMMAND_MAX_WAIT_SECONDS
) -> AsyncIterator[Backend]:
    """Open the cluster if `kafka` is set, else the data folder.

    A server that is down is an error after `max_wait` seconds. Services pass None, and wait.
    """
    if settings.kafka is None:
        with open_database(settings.data_dir) as db:
            yield Backend(SqliteBus(db), SqliteState(db))
        return

    from newsift_shared.bus.kafka import open_kafka
    from newsift_shared.runner.losses import keep_topics, reopen_unfinished
    from newsift_shared.state.redis import open_redis

    async def was_used() -> bool:
        there = await bus.topic_ids()
        read = [(topic, stage) for stage, (topic, _) in ROUTES.items() if topic in there]
        return any([await bus.committed(*each) for each in read])

    async with (
        open_kafka(settings, max_wait, create=False) as bus,
        open_redis(settings, max_wait, was_used) as state,
    ):
        bus.on_loss = partial(reopen_unfinished, state, settings)
        await keep_topics(bus, state, settings)
        await bus.check()
        yield Backend(bus, state, partial(keep_topics, bus, state, settings))


def open_existing_backend(settings: Settings) -> AbstractAsyncContextManager[Backend]:
    """Like `open_backend`, for read-only commands: a missing data folder is an error."""
    _require_folder(settings)
    return open_backend(settings)


@asynccontextmanager
async def open_bus(settings: Settings, waits: bool) -> AsyncIterator[Bus]:
    """Open the bus alone, for a reader that has no access to Redis and may not create topics."""
    if settings.kafka is None:
        if not waits:
            _require_folder(settings)
        with open_database(settings.data_dir) as db:
            yield SqliteBus(db)
        return

    from newsift_shared.bus.kafka import open_kafka

    max_wait = None if waits else COMMAND_MAX_WAIT_SECONDS
    async with open_kafka(settings, max_wait, create=False) as bus:
        yield bus


def _require_folder(settings: Settings) -> None:
    if settings.kafka is None and not (settings.data_dir / DATABASE_NAME).exists():
        raise NewsiftError(
            f"Nothing has run in {settings.data_dir} yet. Name another --data-dir, "
            "or set NEWSIFT_KAFKA for a cluster."
        )

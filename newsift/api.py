"""Reading the feed and its updates from Python."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path
from typing import Any

from newsift_shared.backend import open_bus
from newsift_shared.bus.outputs import M, read_output
from newsift_shared.messages import FeedRecord, Topic, Update
from newsift_shared.settings import load_settings


async def feed(
    kafka: str | None = None,
    *,
    data_dir: str | Path | None = None,
    group: str | None = None,
    follow: bool = True,
    **settings: Any,
) -> AsyncGenerator[FeedRecord, None]:
    """Give the feed's articles, oldest first, from the cluster or from a data folder.

    With a `group`, reading goes on where that group left off. An article counts as read when the
    loop asks for the next, so the one in hand at a crash or a `break` comes again. With `follow`
    it waits for more. What is not given here comes from NEWSIFT_* and newsift.toml.
    A message that is no article is passed over, with a warning in the log.
    """
    async with aclosing(
        _read(Topic.FEED, FeedRecord, kafka, data_dir, group, follow, settings)
    ) as records:
        async for record in records:
            yield record


def updates(
    kafka: str | None = None,
    *,
    data_dir: str | Path | None = None,
    group: str | None = None,
    follow: bool = True,
    **settings: Any,
) -> AsyncGenerator[Update, None]:
    """Give the revisions and further sources of the feed's articles. It works as `feed` does."""
    return _read(Topic.UPDATES, Update, kafka, data_dir, group, follow, settings)


async def _read(
    topic: Topic,
    kind: type[M],
    kafka: str | None,
    data_dir: str | Path | None,
    group: str | None,
    follow: bool,
    settings: dict[str, Any],
) -> AsyncGenerator[M, None]:
    if data_dir is not None:
        settings.update(data_dir=data_dir, kafka=None)
    elif kafka is not None:
        settings.update(kafka=kafka)
    async with open_bus(load_settings(**settings), waits=follow) as bus:
        start = await bus.bookmarks(topic, group) if group else None
        async with aclosing(bus.read(topic, start, follow)) as deliveries:
            async for delivery in deliveries:
                if record := read_output(kind, delivery):
                    yield record
                if group:
                    await bus.set_bookmark(topic, group, delivery)

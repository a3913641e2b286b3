"""Reading the stored feed, with what the updates have added to each article."""

import heapq
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from datetime import UTC, datetime
from typing import NamedTuple

from newsift_shared.bus import Bus, Delivery
from newsift_shared.bus.outputs import read_output
from newsift_shared.messages import FeedRecord, Origin, Rejected, Topic, Update
from newsift_shared.state import Enqueue, Put, State
from newsift_shared.state.sqlite import temporary_state

MAX_ORIGINS = 1_000


class StoredArticle(NamedTuple):
    record: FeedRecord
    """The latest revision."""
    revision: int
    forwarded_at: datetime
    """When the first revision reached the feed."""
    also_listed: list[Origin]


async def stored_articles(bus: Bus, since: datetime | None) -> AsyncGenerator[StoredArticle, None]:
    """Give the articles that have reached the feed since then. The updates wait on disk."""
    with temporary_state() as updates:
        async for delivery in _deliveries(bus, Topic.UPDATES, since):
            await _note(updates, delivery)
        async for delivery in _deliveries(bus, Topic.FEED, since):
            if record := read_output(FeedRecord, delivery):
                latest = await _latest(updates, record.id)
                listed = await updates.peek(record.id, MAX_ORIGINS)
                yield StoredArticle(
                    (latest and latest.article) or record,
                    (latest and latest.revision) or 1,
                    datetime.fromtimestamp(delivery.sent_at, UTC),
                    [Origin.model_validate_json(entry.member) for entry in listed],
                )


async def stored_copies(bus: Bus, since: datetime | None) -> AsyncIterator[Rejected]:
    """Give the pages that were kept off the feed as copies of one of its articles."""
    async for delivery in _deliveries(bus, Topic.REJECTED, since):
        # Most rejections are for other reasons, and need not be parsed.
        if b'"duplicate_of":"' in delivery.value and (copy := read_output(Rejected, delivery)):
            yield copy


async def newest_records(bus: Bus, count: int) -> tuple[list[FeedRecord], int]:
    """Give the last records of the feed, newest first, and the number that it holds."""
    kept: list[tuple[float, int, Delivery]] = []
    total = 0
    async for delivery in _deliveries(bus, Topic.FEED, None):
        total += 1
        keep = heapq.heappush if len(kept) < count else heapq.heappushpop
        keep(kept, (delivery.sent_at, total, delivery))
    records = (read_output(FeedRecord, delivery) for *_, delivery in sorted(kept, reverse=True))
    return [record for record in records if record], total


async def _deliveries(bus: Bus, topic: Topic, since: datetime | None) -> AsyncIterator[Delivery]:
    earliest = since.timestamp() if since else float("-inf")
    async with aclosing(bus.read(topic)) as deliveries:
        async for delivery in deliveries:
            if delivery.sent_at >= earliest:
                yield delivery


async def _note(updates: State, delivery: Delivery) -> None:
    if (update := read_output(Update, delivery)) is None:
        return
    if update.origin:
        await updates.apply([Enqueue(update.id, update.origin.model_dump_json(), delivery.sent_at)])
    elif update.article and update.revision:
        known = await _latest(updates, update.id)
        if update.revision > ((known and known.revision) or 1):
            await updates.apply([Put(update.id, delivery.value)])


async def _latest(updates: State, article_id: str) -> Update | None:
    (value,) = await updates.get([article_id])
    return Update.model_validate_json(value) if value else None

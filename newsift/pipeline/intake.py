"""Putting a user's inputs on the bus: what is new, at a pace that leaves room for live news."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from newsift.inputs import Item, read_input
from newsift.pipeline.earlier_rows import earlier_outcomes
from newsift_crawler.credentials import seal
from newsift_shared.backend import Backend
from newsift_shared.bus import Bus, Record, TooLargeError, check_sizes
from newsift_shared.limits import BACKFILL_BACKLOG
from newsift_shared.messages import Page, Rejected, Topic, UrlRequest, rejection
from newsift_shared.ops.concurrency import batches_from_thread
from newsift_shared.runner import marks
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.old_ids import substitute_ids
from newsift_shared.runner.stage import SEEN, Outcome, Reject
from newsift_shared.runner.tally import INPUT_STAGE, Result
from newsift_shared.state import State, Write
from newsift_shared.urls import url_id

BATCH_ITEMS = 16
URL_BACKLOG = 2_000
# Services that have not started yet hold up no live news, so a modest file may wait for them.
STALL_SECONDS = 10
STALLED_BACKLOG = 1_000
SUBMITTED = Result(INPUT_STAGE, "forwarded")

log = logging.getLogger(__name__)


async def submit_inputs(
    names: Sequence[str], columns: Mapping[str, str], context: StageContext, again: bool = False
) -> None:
    """Submit what the inputs hold. With `again`, it goes past the seen marks."""
    items = (item for name in names for item in read_input(name, columns))
    pace = Pace(context.backend)
    async for batch in batches_from_thread(items, BATCH_ITEMS):
        # First, as it tells a row from a page by the id that it was read with.
        earlier = await earlier_outcomes(batch, context.state, context.settings)
        batch = await _prepared(batch, context.state, again)
        records: list[Record] = []
        others: list[Outcome] = []
        known = await _already_seen(batch, context, again)
        for item, seen, ending in zip(batch, known, earlier, strict=True):
            routed = SEEN if seen else ending or _route(item, context.backend.bus)
            if isinstance(routed, Record):
                records.append(routed)
            else:
                others.append(routed)
        await pace.wait_for_room({record.topic for record in records})
        await context.backend.bus.publish(records)
        await context.add(Counter({SUBMITTED: len(records)}))
        await context.emit(others)


def _route(item: Item, bus: Bus) -> Record | Reject:
    if isinstance(item, Rejected):
        log.warning("%s", item.detail)
        return Reject(item)
    if isinstance(item, UrlRequest):
        return Record(Topic.URLS, item.sealed or url_id(item.url), item.encode())
    record = Record(Topic.PAGES, item.id, item.encode())
    try:
        check_sizes([record], bus.size_limit)
    except TooLargeError as error:
        return Reject(rejection(item, INPUT_STAGE, "too_large", detail=str(error)), permanent=False)
    return record


async def _prepared(batch: Sequence[Item], state: State, again: bool) -> list[Item]:
    """Seal the requests, and give each page an id that it may use."""
    substitutes = await substitute_ids(state, [item.id for item in batch if isinstance(item, Page)])
    items: list[Item] = []
    secrets: list[Write] = []
    for item in batch:
        if isinstance(item, UrlRequest):
            item, writes = seal(item.replace(replay=again), url_id(item.url))
            secrets += writes
        elif isinstance(item, Page):
            item = item.replace(id=substitutes.get(item.id, item.id), replay=again)
        items.append(item)
    if secrets:
        await state.apply(secrets)
    return items


async def _already_seen(batch: Sequence[Item], context: StageContext, again: bool) -> list[bool]:
    """Look up and renew marks. URLs are left to the crawler, which knows feeds from articles."""

    def ids(item: Item) -> Sequence[str]:
        if isinstance(item, Page):
            return marks.page_ids(item)
        return [item.id] if isinstance(item, Rejected) and not again else []

    wanted = [ids(item) for item in batch]
    changes = [(each, marks.renewed) for group in wanted for each in group]
    found = iter(await marks.change_marks(context.state, context.settings, changes))
    return [
        marks.is_seen(item, group[1], next(found), next(found))
        if isinstance(item, Page)
        else bool(group and next(found))
        for item, group in zip(batch, wanted, strict=True)
    ]


@dataclass
class Pace:
    backend: Backend
    last_backlog: int = 0
    began: float = field(default_factory=time.monotonic)
    moving: bool = False
    warned: bool = False

    async def wait_for_room(self, topics: set[Topic]) -> None:
        while not await self._has_room(topics):
            await asyncio.sleep(0.25)

    async def _has_room(self, topics: set[Topic]) -> bool:
        if Topic.PAGES in topics:
            backlog, limit = await self.backend.backlog(), BACKFILL_BACKLOG
        elif Topic.URLS in topics:
            backlog, limit = await self.backend.bus.lag(Topic.URLS, "crawler"), URL_BACKLOG
        else:
            return True
        self.moving = self.moving or backlog < self.last_backlog
        self.last_backlog = backlog
        if self.moving or time.monotonic() - self.began < STALL_SECONDS:
            return backlog < limit
        limit = max(limit, STALLED_BACKLOG)
        if backlog >= limit and not self.warned:
            log.warning("%d messages wait and none move. Is newsift running?", backlog)
            self.warned = True
        return backlog < limit

"""Replay: dead letters go back to their stage, and kept rejects to the classifier."""

import json
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from datetime import datetime, timedelta

from pydantic import ValidationError

from newsift_shared.backend import Backend
from newsift_shared.bus import Delivery, Record
from newsift_shared.messages import Article, DeadLetter, Page, Rejected, Topic, UrlRequest, now
from newsift_shared.runner.marks import claim_key, claim_ttl
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State

REPLAYED_KEY = "dead-letters:replayed"


async def dead_letter_offsets(state: State) -> dict[int, int]:
    """Give, for each partition, the offset of the first letter that was never replayed."""
    (value,) = await state.get([REPLAYED_KEY])
    return dict(json.loads(value or "[]"))


async def dead_letters(backend: Backend) -> AsyncIterator[tuple[Delivery, DeadLetter]]:
    start = await dead_letter_offsets(backend.state)
    async for delivery in backend.bus.read(Topic.DEAD_LETTER, start):
        yield delivery, DeadLetter.model_validate_json(delivery.value)


async def replay_dead_letters(backend: Backend) -> int:
    """Replay all new dead letters. A crash can repeat one; claims keep it off the feed."""
    offsets, count = await dead_letter_offsets(backend.state), 0
    async for delivery, letter in dead_letters(backend):
        await backend.bus.publish([Record(letter.topic, letter.id, _past_the_mark(letter))])
        offsets[delivery.partition] = delivery.offset + 1
        await backend.state.apply([Put(REPLAYED_KEY, json.dumps([*offsets.items()]).encode())])
        count += 1
    return count


def _past_the_mark(letter: DeadLetter) -> bytes:
    if letter.topic in (Topic.URLS, Topic.PAGES):
        kind = UrlRequest if letter.topic is Topic.URLS else Page
        # What cannot be read goes back as it is: a newer release may read it.
        with suppress(ValidationError):
            message = kind.model_validate_json(letter.payload)
            return message.model_copy(update={"replay": True}).encode()
    return letter.payload


async def rejects(
    backend: Backend, since: datetime | None, reasons: Collection[str]
) -> AsyncIterator[Rejected]:
    async for delivery in backend.bus.read(Topic.REJECTED):
        record = Rejected.model_validate_json(delivery.value)
        if (not since or record.rejected_at >= since) and (not reasons or record.reason in reasons):
            yield record


async def replayable_rejects(
    backend: Backend, settings: Settings, since: datetime | None, reasons: Collection[str]
) -> AsyncIterator[tuple[Rejected, Article]]:
    """Give each kept article once, unless it has reached the feed since."""
    if ttl := claim_ttl(backend.state, settings):
        # Further back, the claim that would prevent a repeat may have expired.
        remembered = now() - timedelta(seconds=ttl)
        since = max(since or remembered, remembered)
    given: set[str] = set()
    async for record in rejects(backend, since, reasons):
        if record.article and record.id not in given:
            given.add(record.id)
            if await backend.state.get([claim_key(record.id)]) == [None]:
                yield record, record.article

"""Replay: dead letters go back to their stage, and rejects to the classifier or the crawler."""

import json
import logging
from collections.abc import AsyncIterator, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pydantic import ValidationError

from newsift_crawler.credentials import Access, find_secrets, seal
from newsift_crawler.sources.registry import source_reports
from newsift_shared.backend import Backend
from newsift_shared.bus import Delivery, Record, TooLargeError
from newsift_shared.bus.outputs import read_output
from newsift_shared.messages import DeadLetter, Hints, Page, Rejected, Topic, UrlRequest, now
from newsift_shared.runner.marks import claim_key, claim_ttl
from newsift_shared.runner.stage import OFFSET_KEYS, ROUTES
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State
from newsift_shared.urls import is_web_url, url_id

REPLAYED_KEY = OFFSET_KEYS[Topic.DEAD_LETTER]
STAGE_TOPICS = [topic for topic, _ in ROUTES.values()]

log = logging.getLogger(__name__)


async def dead_letter_offsets(state: State) -> dict[int, int]:
    """Give, for each partition, the offset of the first letter that was never replayed."""
    (value,) = await state.get([REPLAYED_KEY])
    return dict(json.loads(value or "[]"))


async def dead_letters(backend: Backend) -> AsyncIterator[tuple[Delivery, DeadLetter]]:
    start = await dead_letter_offsets(backend.state)
    async for delivery in backend.bus.read(Topic.DEAD_LETTER, start):
        if letter := read_output(DeadLetter, delivery):
            yield delivery, letter


async def replay_dead_letters(backend: Backend) -> int:
    """Replay all new dead letters. A crash can repeat one; claims keep it off the feed."""
    offsets, count = await dead_letter_offsets(backend.state), 0
    async for delivery, letter in dead_letters(backend):
        count += await _send_back(backend, letter)
        offsets[delivery.partition] = delivery.offset + 1
        await backend.state.apply([Put(REPLAYED_KEY, json.dumps([*offsets.items()]).encode())])
    return count


async def _send_back(backend: Backend, letter: DeadLetter) -> bool:
    cause = f"No stage reads {letter.topic}."
    if letter.topic in STAGE_TOPICS:
        try:
            await backend.bus.publish([Record(letter.topic, letter.id, _past_the_mark(letter))])
            return True
        except TooLargeError as error:
            cause = str(error)
    log.warning("Passed over the dead letter %s. %s", letter.id, cause)
    return False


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
        if (record := read_output(Rejected, delivery)) is None:
            continue
        if (not since or record.rejected_at >= since) and (not reasons or record.reason in reasons):
            yield record


async def replayable_rejects(
    backend: Backend, settings: Settings, since: datetime | None, reasons: Collection[str]
) -> AsyncIterator[Rejected]:
    """Give each rejected id once, unless it has reached the feed since.

    A replay goes past the age limit, so `stale` has to be asked for.
    """
    if ttl := claim_ttl(backend.state, settings):
        # Further back, the claim that would prevent a repeat may have expired.
        remembered = now() - timedelta(seconds=ttl)
        since = max(since or remembered, remembered)
    given: set[tuple[str, bool]] = set()
    async for record in rejects(backend, since, reasons):
        # A link that failed at first may have given an article later.
        key = record.id, record.article is None
        if key not in given and (reasons or record.reason != "stale"):
            given.add(key)
            if await backend.state.get([claim_key(record.id)]) == [None]:
                yield record


def can_be_fetched(record: Rejected) -> bool:
    """Tell whether the input was a URL. A file's page is never fetched behind its owner's back."""
    source = record.origin.source
    # Release 0.1.0 did not write `fetched`.
    from_web = record.fetched or record.stage == "crawler" or not source or is_web_url(source)
    return from_web and record.stage != "input" and is_web_url(record.url or "")


@dataclass
class RejectReplay:
    """Sends a kept article to the classifier, and a URL to the crawler."""

    backend: Backend
    access: dict[str | None, Access | None] = field(default_factory=dict)
    """Each source's present headers, by its name in records."""

    @classmethod
    async def open(cls, backend: Backend) -> "RejectReplay":
        sources = [report.source async for report in source_reports(backend.state)]
        return cls(backend, {source.shown: source.access for source in sources})

    async def send(self, record: Rejected) -> None:
        if record.article:
            message = Record(Topic.ARTICLES, record.id, record.article.encode())
        else:
            message = Record(Topic.URLS, record.id, (await self._request(record)).encode())
        await self.backend.bus.publish([message])

    async def _request(self, record: Rejected) -> UrlRequest:
        state, origin = self.backend.state, record.origin
        secrets = (await find_secrets(state, [record.id])).get(record.id)
        # The id is that of the URL before any redirect.
        known = (secrets and secrets.url, origin.submitted_url, record.url)
        url = next(each for each in known if each and is_web_url(each))
        listed = is_web_url(origin.source or "") and url_id(url) == record.id
        request = UrlRequest(
            url=url,
            origin=origin,
            hints=Hints(title=record.title if record.stage == "crawler" else None),
            discovered=listed and record.reason != "stale",
            backfill=True,
            replay=True,
        )
        access = self.access.get(origin.source) or (secrets.access if secrets else None)
        request, writes = seal(request, record.id, access)
        if writes:
            await state.apply(writes)
        return request

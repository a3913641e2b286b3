"""The last step before the feed: one atomic write claims the id and the text, and joins the story.

A claim names the position of the message that made it. That message may come again after a crash
and gets the same answer. Any other with that id or text is kept off the feed, and goes to `updates`
if it changes the article or comes from a further source.
"""

import json
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from newsift_enricher.dedup import sketch_v1
from newsift_enricher.dedup.comparison import Relation, compare
from newsift_enricher.dedup.fingerprint import Fingerprint, Sketch
from newsift_enricher.dedup.history import Claim, FeedEntry, Revision, Times
from newsift_enricher.dedup.index import search, stored_sketch
from newsift_enricher.pipeline import resolve, with_fields
from newsift_enricher.step import Pending, Suppressed
from newsift_shared.dates import DAY
from newsift_shared.messages import Article, FeedRecord, Origin, Update, rejection
from newsift_shared.messages.enrichment import Enrichment
from newsift_shared.runner.marks import MAX_LISTERS, claim_key, claim_ttl
from newsift_shared.runner.stage import SEEN, Absorb, Forward, Outcome, Reject
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State, Transaction
from newsift_shared.urls import url_id

STAGE = "enricher"
REVISED, SIGHTING = Absorb("revised"), Absorb("sighting")
ORIGINS = TypeAdapter(list[Origin])


@dataclass(frozen=True)
class Candidate(Forward):
    """An enriched record that has yet to be claimed."""

    message: FeedRecord
    fingerprint: Fingerprint
    pending: Mapping[str, Pending]


@dataclass(frozen=True)
class Unenriched(Absorb):
    """An article that looks like nothing new, and is enriched only if its claim shows otherwise."""

    fingerprint: Fingerprint
    enrich: Callable[[], Awaitable[Candidate]]


class RecordNeededError(Exception):
    """The article is to be sent, and has not been enriched."""


def feed_record(article: Article, enrichment: Enrichment) -> FeedRecord:
    return FeedRecord(**dict(article.formatted()), enrichment=enrichment)


@dataclass(frozen=True)
class Claims:
    state: State
    settings: Settings
    v1_expiry: float = 0
    """Until this time, State may hold sketches of release 0.1.0."""

    @property
    def ttl(self) -> float | None:
        return claim_ttl(self.state, self.settings)

    async def preview(self, article: Article, fingerprint: Fingerprint) -> Outcome | None:
        """Give the outcome as things stand, or None if a record would be sent. Write nothing."""
        try:
            return await Claiming(self, Transaction(self.state), article, fingerprint).decide()
        except RecordNeededError:
            return None

    async def claim(self, message: Article | Update, outcome: Outcome, position: str) -> Outcome:
        if isinstance(message, Update):
            return await self.state.update(lambda each: self._sighted(message, position, each))
        fingerprint = outcome.fingerprint if isinstance(outcome, Candidate | Unenriched) else None
        try:
            return await self.state.update(
                lambda each: Claiming(self, each, message, fingerprint, outcome, position).decide()
            )
        except RecordNeededError:
            if not isinstance(outcome, Unenriched):
                return outcome
            return await self.claim(message, await outcome.enrich(), position)
        except Suppressed as suppressed:
            return _reject(message, suppressed.reason, detail=suppressed.detail)

    async def _sighted(self, sighting: Update, position: str, transaction: Transaction) -> Outcome:
        """Announce a further source, or park it until its page has been claimed."""
        assert sighting.origin
        own, copy, parked = await transaction.get(_keys(sighting.id))
        if own or copy:
            feed_id = sighting.id if own else json.loads(copy or "")[0]
            entry = await FeedEntry.read(feed_id, transaction)
            listed = entry.announce(sighting.id, [sighting.origin], position)
            entry.save(transaction, self.ttl)
            return replace(SIGHTING, updates=listed)
        waiting = {each.key: each for each in [*_origins(parked), sighting.origin]}
        value = ORIGINS.dump_json([*waiting.values()][:MAX_LISTERS], exclude_defaults=True)
        transaction.writes.append(Put(_keys(sighting.id)[2], value, self.settings.remember * DAY))
        return SIGHTING


@dataclass(frozen=True)
class Claiming:
    """One attempt to claim an article."""

    claims: Claims
    transaction: Transaction
    article: Article
    fingerprint: Fingerprint | None
    """None if the stage has failed on the article."""
    outcome: Outcome | None = None
    position: str = "preview"

    async def decide(self) -> Outcome:
        article, transaction = self.article, self.transaction
        own, copy, parked = await transaction.get(_keys(article.id))
        original, wording = json.loads(copy or "[null, 0]")
        # A copy that comes again keeps its original, though that may have been revised since.
        is_known = not self.fingerprint or self.fingerprint.sketch.wording == wording
        if own or (original and (article.revises or is_known)):
            entry = await FeedEntry.read(article.id if own else original, transaction)
            outcome = await self._again(entry, bool(own) or article.revises)
        elif article.revises:
            # Its claim has expired, but its mark says that it was forwarded.
            return SEEN
        else:
            entry, outcome = await self._first_time()
        listed = entry.announce(article.id, [article.origin, *_origins(parked)], self.position)
        entry.save(transaction, self.claims.ttl)
        return replace(outcome, updates=(*outcome.updates, *listed))

    async def _first_time(self) -> tuple[FeedEntry, Outcome]:
        article, transaction, new = self.article, self.transaction, self._fingerprint()
        found = await search(new, _named_original(article), transaction)
        if original := found.closest.old_id if found.closest else await self._v1_original():
            entry = await FeedEntry.read(original, transaction)
            note = json.dumps([original, new.sketch.wording]).encode()
            transaction.writes.append(Put(_keys(article.id)[1], note, self._window))
            revision = entry.history.revision_at(self.position)
            if not revision and found.closest and found.closest.relation == Relation.REVISED:
                revision = await self._revise(entry)
            return entry, self._sent(entry, revision, is_own=False)
        candidate = self._candidate()
        fields = await resolve(candidate.pending, article.id, transaction)
        known = {
            "position": self.position,
            "times": Times.of(article),
            "lister": article.origin.key,
        }
        transaction.writes.extend(found.writes(self._window))
        entry = FeedEntry(article.id, Claim(**known, **fields), changed=True)
        return entry, Forward(self._record(entry))

    async def _again(self, entry: FeedEntry, is_own: bool) -> Outcome:
        """Judge a page that is known as this article's own, or else as a copy of it."""
        if entry.claim.position == self.position:
            return Forward(self._record(entry))
        revision = entry.history.revision_at(self.position)
        if not revision and is_own and await self._has_changed(entry):
            revision = await self._revise(entry)
        return self._sent(entry, revision, is_own)

    async def _has_changed(self, entry: FeedEntry) -> bool:
        new, old = self._fingerprint(entry.id), await stored_sketch(entry.id, self.transaction)
        if old is None:
            return False
        relation, relevance = compare(new, old).relation, self.article.relevance
        if relation == Relation.OTHER:
            # All is rewritten. That may as well be an error page as the latest news.
            return bool(relevance and relevance.score >= relevance.threshold)
        return relation == Relation.REVISED or old.truncated > new.sketch.truncated

    async def _revise(self, entry: FeedEntry) -> Revision | None:
        """Make this the article's present version, unless it is an earlier one."""
        new, old = self._fingerprint(entry.id), await stored_sketch(entry.id, self.transaction)
        first = Revision(1, entry.claim.position, entry.id, entry.claim.times)
        if old is None or not entry.history.is_later(self.article, new.sketch, old, first):
            return None
        self._candidate()
        self.transaction.writes.extend(
            (await search(new, None, self.transaction)).writes(self._window)
        )
        entry.changed = True
        return entry.history.revise(self.article, old, self.position)

    def _sent(self, entry: FeedEntry, revision: Revision | None, is_own: bool) -> Outcome:
        """Give the outcome of a page that does not go to the feed."""
        if revision is None:
            return SEEN if is_own else _reject(self.article, "duplicate", duplicate_of=entry.id)
        record, number = self._record(entry), revision.number
        update = Update(kind="revised", id=entry.id, revision=number, article=record)
        detail = f"It went to `updates` as revision {number} of that article."
        copy = _reject(self.article, "duplicate", duplicate_of=entry.id, detail=detail)
        return replace(REVISED if is_own else copy, updates=(update,))

    def _record(self, entry: FeedEntry) -> FeedRecord:
        if self.fingerprint:
            record = self._candidate().message
        else:
            # Its copies have been turned away, so it goes out even if enriching it now fails.
            record = feed_record(self.article, Enrichment())
        fields: Mapping[str, Any] = entry.claim.model_extra or {}
        return record.replace(id=entry.id, enrichment=with_fields(record.enrichment, fields))

    def _candidate(self) -> Candidate:
        if not isinstance(self.outcome, Candidate):
            raise RecordNeededError
        return self.outcome

    def _fingerprint(self, feed_id: str | None = None) -> Fingerprint:
        """Give the article's fingerprint, under its own id or the one that it has on the feed."""
        if (new := self.fingerprint) is None:
            raise RecordNeededError
        sketch: Sketch = new.sketch._replace(id=feed_id or new.sketch.id)
        return new if sketch == new.sketch else replace(new, sketch=sketch)

    async def _v1_original(self) -> str | None:
        # No more of these are written, so what was enriched after a preview has none.
        if isinstance(self.outcome, Candidate) or time.time() >= self.claims.v1_expiry:
            return None
        return await sketch_v1.find_original(self.article, self.claims.state)

    @property
    def _window(self) -> float:
        return _copy_window(self.claims.settings)


async def open_claims(state: State, settings: Settings) -> Claims:
    return Claims(state, settings, await sketch_v1.expiry(state, _copy_window(settings)))


def _keys(page_id: str) -> tuple[str, str, str]:
    """Give the keys of an id's claim, its original if it is a copy, and its parked origins."""
    return claim_key(page_id), f"copy:{page_id}", f"parked:{page_id}"


def _origins(parked: bytes | None) -> list[Origin]:
    return ORIGINS.validate_json(parked or "[]")


def _copy_window(settings: Settings) -> float:
    return (settings.copy_window or settings.remember) * DAY


def _named_original(article: Article) -> str | None:
    """Give the id of its canonical link, or else of its URL, which a row does not have itself."""
    return article.canonical_id or (url_id(article.url) if article.url else None)


def _reject(article: Article, reason: str, **more: str) -> Reject:
    score = article.relevance and article.relevance.score
    return Reject(rejection(article, STAGE, reason, score=score, **more))

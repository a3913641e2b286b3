"""The last step before the feed: one atomic write claims the id and the text, and joins the story.

A claim names the position of the message that made it. That message may come again after a crash
and gets the same answer; any other message with that id or text is turned away.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from newsift_enricher.dedup import sketch_v1
from newsift_enricher.dedup.comparison import Comparison, Relation
from newsift_enricher.dedup.copies import SOME
from newsift_enricher.dedup.fingerprint import Fingerprint
from newsift_enricher.dedup.index import search
from newsift_enricher.pipeline import resolve, with_fields
from newsift_enricher.step import Pending, Suppressed
from newsift_shared.dates import DAY
from newsift_shared.messages import Article, FeedRecord, rejection
from newsift_shared.messages.enrichment import Enrichment
from newsift_shared.runner.marks import claim_key, claim_ttl
from newsift_shared.runner.stage import SEEN, Forward, Outcome, Reject
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State, Transaction
from newsift_shared.urls import url_id

STAGE = "enricher"


class Claim(BaseModel):
    """A stored claim. Extra fields hold the resolved pending ones, for a repeat to reuse."""

    model_config = ConfigDict(extra="allow")

    version: Literal[1] = 1
    """The first is not written, to save room."""
    position: str


@dataclass(frozen=True)
class Candidate(Forward):
    """An enriched record that has yet to be claimed."""

    message: FeedRecord
    fingerprint: Fingerprint
    pending: Mapping[str, Pending]


def feed_record(article: Article, enrichment: Enrichment) -> FeedRecord:
    return FeedRecord(**dict(article.formatted()), enrichment=enrichment)


@dataclass(frozen=True)
class Claims:
    state: State
    settings: Settings
    v1_expiry: float = 0
    """Until this time, State may hold sketches of release 0.1.0."""

    async def known_copy(self, article: Article, fingerprint: Fingerprint) -> Reject | None:
        """Check for a duplicate early, to spare enriching it. Only `claim` can clear an article."""
        if await self.state.get([claim_key(article.id)]) != [None]:
            return None
        found = await search(fingerprint, _named_original(article), Transaction(self.state))
        if copy := _duplicate(article, found.closest):
            return copy
        # No more of these are written, so `claim` need not look again.
        if time.time() < self.v1_expiry and (
            original := await sketch_v1.find_original(article, self.state)
        ):
            return _reject(article, "duplicate", duplicate_of=original)
        return None

    async def claim(self, article: Article, outcome: Outcome, position: str) -> Outcome:
        key = claim_key(article.id)

        async def attempt(transaction: Transaction) -> Outcome:
            (value,) = await transaction.get([key])
            if value is not None:
                return _repeat(Claim.model_validate_json(value), article, outcome, position)
            if not isinstance(outcome, Candidate):
                return outcome
            found = await search(outcome.fingerprint, _named_original(article), transaction)
            if copy := _duplicate(article, found.closest):
                return copy
            fields = await resolve(outcome.pending, article.id, transaction)
            claim = Claim(position=position, **fields).model_dump_json(exclude_unset=True).encode()
            transaction.writes += found.writes(_copy_window(self.settings))
            transaction.writes.append(Put(key, claim, claim_ttl(self.state, self.settings)))
            return _forward(outcome.message, fields)

        try:
            return await self.state.update(attempt)
        except Suppressed as suppressed:
            return _reject(article, suppressed.reason, detail=suppressed.detail)


async def open_claims(state: State, settings: Settings) -> Claims:
    return Claims(state, settings, await sketch_v1.expiry(state, _copy_window(settings)))


def _copy_window(settings: Settings) -> float:
    return (settings.copy_window or settings.remember) * DAY


def _named_original(article: Article) -> str | None:
    """Give the id of its canonical link, or else of its URL, which a row does not have itself."""
    return article.canonical_id or (url_id(article.url) if article.url else None)


def _duplicate(article: Article, match: Comparison | None) -> Reject | None:
    if match is None:
        return None
    # The feed is the only way out for a revision with several new facts, or mostly new text.
    if match.relation == Relation.REVISED and (match.facts_changed > 1 or match.share < SOME):
        return None
    return _reject(article, "duplicate", duplicate_of=match.old_id)


def _repeat(claim: Claim, article: Article, outcome: Outcome, position: str) -> Outcome:
    if claim.position != position:
        return SEEN
    # Its copies have been turned away, so it goes out even if enriching it now fails.
    record = (
        outcome.message if isinstance(outcome, Candidate) else feed_record(article, Enrichment())
    )
    return _forward(record, claim.model_extra or {})


def _forward(record: FeedRecord, fields: Mapping[str, Any]) -> Forward:
    return Forward(record.replace(enrichment=with_fields(record.enrichment, fields)))


def _reject(article: Article, reason: str, **more: str) -> Reject:
    score = article.relevance and article.relevance.score
    return Reject(rejection(article, STAGE, reason, score=score, **more))

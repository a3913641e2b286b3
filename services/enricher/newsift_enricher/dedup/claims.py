"""The last step before the feed: one atomic write claims the id and the text, and joins the story.

A claim names the position of the message that made it. That message may come again after a crash
and gets the same answer; any other message with that id or text is turned away.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from newsift_enricher.dedup.minhash import Fingerprint, Sketch, is_copy
from newsift_enricher.pipeline import resolve, with_fields
from newsift_enricher.step import Pending, Suppressed
from newsift_shared.dates import DAY
from newsift_shared.messages import Article, FeedRecord, rejection
from newsift_shared.messages.enrichment import Enrichment
from newsift_shared.runner.marks import claim_key, claim_ttl
from newsift_shared.runner.stage import SEEN, Forward, Outcome, Reject
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State, Transaction, Write
from newsift_shared.urls import url_id

STAGE = "enricher"


class Claim(BaseModel):
    """A stored claim. Extra fields hold the resolved pending ones, for a repeat to reuse."""

    model_config = ConfigDict(extra="allow")

    version: Literal[1] = 1
    position: str


@dataclass(frozen=True)
class Candidate(Forward):
    """An enriched record that has yet to be claimed."""

    message: FeedRecord
    fingerprint: Fingerprint
    pending: Mapping[str, Pending]


def feed_record(article: Article, enrichment: Enrichment) -> FeedRecord:
    return FeedRecord(**dict(article), enrichment=enrichment)


@dataclass(frozen=True)
class Claims:
    state: State
    settings: Settings

    async def known_copy(self, article: Article, fingerprint: Fingerprint) -> Reject | None:
        """Check for a duplicate early, to spare enriching it. Only `claim` can clear an article."""
        if await self.state.get([claim_key(article.id)]) != [None]:
            return None
        return await _find_original(article, fingerprint, Transaction(self.state))

    async def claim(self, article: Article, outcome: Outcome, position: str) -> Outcome:
        key = claim_key(article.id)

        async def attempt(transaction: Transaction) -> Outcome:
            (value,) = await transaction.get([key])
            if value is not None:
                return _repeat(Claim.model_validate_json(value), article, outcome, position)
            if not isinstance(outcome, Candidate):
                return outcome
            if copy := await _find_original(article, outcome.fingerprint, transaction):
                return copy
            fields = await resolve(outcome.pending, article.id, transaction)
            claim = Claim(position=position, **fields).model_dump_json().encode()
            transaction.writes += self._index(article, outcome.fingerprint)
            transaction.writes.append(Put(key, claim, claim_ttl(self.state, self.settings)))
            return _forward(outcome.message, fields)

        try:
            return await self.state.update(attempt)
        except Suppressed as suppressed:
            return _reject(article, suppressed.reason, detail=suppressed.detail)

    def _index(self, article: Article, fingerprint: Fingerprint) -> list[Write]:
        ttl = (self.settings.copy_window or self.settings.remember) * DAY
        keys = [_canonical_key(article), *(f"anchor:{each}" for each in fingerprint.stored_anchors)]
        return [
            Put(f"sketch:{article.id}", fingerprint.sketch.encode(), ttl),
            *(Put(key, article.id.encode(), ttl) for key in keys),
        ]


async def _find_original(
    article: Article, fingerprint: Fingerprint, transaction: Transaction
) -> Reject | None:
    """Reject a near-duplicate. The anchors are watched: a copy claimed meanwhile changes one."""
    anchors = (f"anchor:{anchor}" for anchor in fingerprint.sought_anchors)
    same_canonical, *others = await transaction.get([_canonical_key(article), *anchors])
    # A row has an id of its own, so what was forwarded under its URL's id is compared too.
    others.append(url_id(article.url).encode() if article.url else None)
    holders = [each.decode() for each in dict.fromkeys([same_canonical, *others]) if each]
    sketches = await transaction.state.get([f"sketch:{holder}" for holder in holders])
    for holder, sketch in zip(holders, sketches, strict=True):
        if sketch is None or holder == article.id:
            continue
        if is_copy(fingerprint, Sketch.decode(sketch), same_canonical == holder.encode()):
            return _reject(article, "duplicate", duplicate_of=holder)
    return None


def _canonical_key(article: Article) -> str:
    return f"canonical:{article.canonical_id or article.id}"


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

"""The last step before the feed: one atomic write claims the id and the text, and joins the story.

A claim names the position of the message that made it. That message may come again after a crash
and gets the same answer; any other message with that id or text is turned away.
"""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from newsift_enricher.dedup.minhash import Fingerprint, Sketch, is_copy
from newsift_enricher.dedup.stories import Stories
from newsift_shared.dates import DAY
from newsift_shared.messages import Article, FeedRecord, rejection
from newsift_shared.messages.enrichment import Enrichment, Story
from newsift_shared.runner.marks import claim_key
from newsift_shared.runner.stage import SEEN, Forward, Outcome, Reject
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State, Write

STAGE = "enricher"


class Claim(BaseModel):
    version: Literal[1] = 1
    position: str
    story: Story | None = None


@dataclass(frozen=True)
class Candidate(Forward):
    """An enriched record that has yet to be claimed."""

    message: FeedRecord
    fingerprint: Fingerprint
    story_signature: Any


def feed_record(article: Article, enrichment: Enrichment) -> FeedRecord:
    return FeedRecord(**dict(article), enrichment=enrichment)


@dataclass(frozen=True)
class Claims:
    state: State
    settings: Settings
    stories: Stories

    async def known_copy(self, article: Article, fingerprint: Fingerprint) -> Reject | None:
        """Look before enriching, which a copy does not need. Only `claim` can clear an article."""
        if await self.state.get([claim_key(article.id)]) != [None]:
            return None
        return (await self._search(article, fingerprint))[0]

    async def claim(self, article: Article, outcome: Outcome, position: str) -> Outcome:
        key = claim_key(article.id)
        while True:
            (value,) = await self.state.get([key])
            if value is not None:
                return _repeat(Claim.model_validate_json(value), article, outcome, position)
            if not isinstance(outcome, Candidate):
                return outcome
            copy, expect = await self._search(article, outcome.fingerprint)
            if copy:
                return copy
            writes, story = self._index(article, outcome.fingerprint), None
            if outcome.story_signature is not None:
                placement = await self.stories.place(article.id, outcome.story_signature)
                if placement.size > (self.settings.max_per_story or placement.size):
                    return _reject(article, "same_story", detail=f"Story {placement.story.id}.")
                expect.update(placement.expect)
                writes, story = [*writes, *placement.writes], placement.story
            claim = Claim(position=position, story=story)
            ttl = self.settings.remember * DAY if self.state.bounded else None
            writes.append(Put(key, claim.model_dump_json().encode(), ttl))
            if await self.state.apply(writes, {**expect, key: None}):
                return _with_story(outcome.message, story)

    async def _search(
        self, article: Article, fingerprint: Fingerprint
    ) -> tuple[Reject | None, dict[str, bytes | None]]:
        """Also give the anchors as they were read: a copy claimed meanwhile changes one."""
        canonical = _canonical_key(article)
        keys = [canonical, *(f"anchor:{anchor}" for anchor in fingerprint.sought_anchors)]
        anchors = dict(zip(keys, await self.state.get(keys), strict=True))
        holders = [each.decode() for each in dict.fromkeys(anchors.values()) if each]
        sketches = await self.state.get([f"sketch:{holder}" for holder in holders])
        for holder, sketch in zip(holders, sketches, strict=True):
            if sketch is None or holder == article.id:
                continue
            if is_copy(fingerprint, Sketch.decode(sketch), anchors[canonical] == holder.encode()):
                return _reject(article, "duplicate", duplicate_of=holder), anchors
        return None, anchors

    def _index(self, article: Article, fingerprint: Fingerprint) -> list[Write]:
        ttl = (self.settings.copy_window or self.settings.remember) * DAY
        keys = [_canonical_key(article), *(f"anchor:{each}" for each in fingerprint.stored_anchors)]
        return [
            Put(f"sketch:{article.id}", fingerprint.sketch.encode(), ttl),
            *(Put(key, article.id.encode(), ttl) for key in keys),
        ]


def _canonical_key(article: Article) -> str:
    return f"canonical:{article.canonical_id or article.id}"


def _repeat(claim: Claim, article: Article, outcome: Outcome, position: str) -> Outcome:
    if claim.position != position:
        return SEEN
    if isinstance(outcome, Candidate):
        return _with_story(outcome.message, claim.story)
    # Its copies have been turned away, so it goes out even if enriching it now fails.
    return _with_story(feed_record(article, Enrichment()), claim.story)


def _with_story(record: FeedRecord, story: Story | None) -> Forward:
    enrichment = record.enrichment.model_copy(update={"story": story})
    return Forward(record.model_copy(update={"enrichment": enrichment}))


def _reject(article: Article, reason: str, **more: str) -> Reject:
    score = article.relevance and article.relevance.score
    return Reject(rejection(article, STAGE, reason, score=score, **more))

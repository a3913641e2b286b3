"""Online single-pass clustering of reports into stories, in State that all replicas share.

A report joins the story with the nearest centroid, or founds a new one. It is compared with a fixed
number of stories, however many are open: an inverted index lists those last seen under its top
TF-IDF terms. Every key expires with the window.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from newsift_enricher.dedup.signature import Signature
from newsift_shared.dates import DAY
from newsift_shared.messages.enrichment import Story
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State, Transaction, Write

# The number is the version of what is stored, and so of `Signature.encode`.
KEY_PREFIX = "story1"
ID_BYTES = 8
INDEX_WORDS, PAIRED_WORDS = 12, 6
STORIES_PER_WORD = 32
STORIES_COMPARED = 12
# The bar for joining a story rises with the likeness of the next few: in a crowded subject, more
# must be shared. It rises only so far, or an event that has split once would go on splitting.
BASE_BAR, CROWDING = 0.23, 0.8
RIVALS, LEAST_RIVALRY, MOST_RIVALRY = 6, 0.1, 0.3


class Placement(NamedTuple):
    story: Story
    size: int
    """The story's reports so far, this one included."""
    expect: dict[str, bytes | None]
    """What was read. If another replica has changed any of it, place the report again."""
    writes: list[Write]

    def add_to(self, transaction: Transaction) -> Story:
        transaction.expect.update(self.expect)
        transaction.writes += self.writes
        return self.story


@dataclass(frozen=True)
class Stories:
    state: State
    settings: Settings

    async def place(self, article_id: str, signature: Signature) -> Placement:
        """Find the report's story, or found one. The caller makes the writes."""
        own = hashlib.blake2b(article_id.encode(), digest_size=ID_BYTES).hexdigest()
        words = _index_keys(signature)
        index = dict(zip(words, await self.state.get(list(words)), strict=True))
        ids = list(dict.fromkeys([own, *_likeliest(index, words)]))
        stored = dict(zip(ids, await self.state.get([_key(each) for each in ids]), strict=True))
        known = {each: Signature.decode(value) for each, value in stored.items() if value}
        if own in known:
            return Placement(Story(id=own, first=True), 1, {}, [])

        window = self.settings.story_window * DAY
        similarities = {
            each: signature.similarity(story)
            for each, story in known.items()
            if abs(signature.time - story.time) <= window
        }
        chosen = max(similarities, key=similarities.__getitem__, default=own)
        if similarities.get(chosen, 0) < _bar(similarities.values()):
            chosen = own
        story = signature if chosen == own else known[chosen].joined_by(signature)

        # A report from the window's end can reach us late, so the keys outlive it by a day.
        ttl = window + DAY
        writes: list[Write] = [Put(_key(chosen), story.encode(), ttl)]
        for key, value in index.items():
            latest = list(dict.fromkeys([chosen, *_ids(value)]))[:STORIES_PER_WORD]
            writes.append(Put(key, bytes.fromhex("".join(latest)), ttl))
        # Two reports of one new event share a word, so only one of them can found the story.
        expect = {**index, _key(chosen): stored[chosen]}
        return Placement(Story(id=chosen, first=chosen == own), story.reports, expect, writes)

    async def add(self, article_id: str, signature: Signature) -> Story:
        """Place a report and make the writes, where there is nothing else to claim with them."""

        async def place(transaction: Transaction) -> Story:
            return (await self.place(article_id, signature)).add_to(transaction)

        return await self.state.update(place)


def _bar(similarities: Iterable[float]) -> float:
    rivals = [*sorted(similarities, reverse=True)[1:], *[0.0] * RIVALS][:RIVALS]
    return BASE_BAR + CROWDING * min(
        fmean(max(each, LEAST_RIVALRY) for each in rivals), MOST_RIVALRY
    )


def _index_keys(signature: Signature) -> dict[str, float]:
    """Give index keys for the top terms, and their pairs, which stay rare in a busy stream."""
    pairs = combinations(sorted(signature.top(PAIRED_WORDS)), 2)
    weights = {f"{code:x}": weight for code, weight in signature.top(INDEX_WORDS)}
    weights |= {f"{a:x}+{b:x}": min(one, other) for (a, one), (b, other) in pairs}
    return {f"{KEY_PREFIX}:w:{name}": weight for name, weight in weights.items()}


def _key(story_id: str) -> str:
    return f"{KEY_PREFIX}:s:{story_id}"


def _ids(value: bytes | None) -> list[str]:
    return value.hex(" ", ID_BYTES).split() if value else []


def _likeliest(index: dict[str, bytes | None], weights: dict[str, float]) -> list[str]:
    votes: dict[str, float] = defaultdict(float)
    for key, value in index.items():
        for story_id in _ids(value):
            votes[story_id] += weights[key]
    return sorted(votes, key=votes.__getitem__, reverse=True)[:STORIES_COMPARED]

"""Online single-pass clustering of reports into stories, in State that all replicas share.

A report joins the story with the nearest centroid, or founds a new one. It is compared with a fixed
number of stories, however many are open. An inverted index lists those last seen under its top
TF-IDF terms and, for other languages, under its embedding's locality-sensitive hashes. Every key
expires with the window.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from itertools import islice
from statistics import fmean
from typing import NamedTuple

import numpy as np

from newsift_enricher.dedup.signature import Signature
from newsift_shared.dates import DAY
from newsift_shared.messages.enrichment import Story
from newsift_shared.ml.encoders import Vectors
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State, Transaction, Write

# The number is the version of what is stored. Keys are short, as there are several for a report.
STORY_KEY, WORD_KEY, BUCKET_KEY = "t2:", "w2:", "b2:"
V1_STORY_KEY, V1_WORD_KEY = "story1:s:", "story1:w:"
ID_BYTES, CODE_BYTES = 8, 16
# A key takes much room, so a report is filed under few, and looks under many.
WORDS_FILED, WORDS_SOUGHT = 4, 24
BUCKETS_FILED, BUCKETS_SOUGHT, DIRECTIONS = 3, 48, 2_048
STORIES_PER_KEY = 64
STORIES_COMPARED = 12
# The bar for joining a story rises with the likeness of the next few: in a crowded subject, more
# must be shared. It rises only so far, or an event that has split once would go on splitting.
BASE_BAR, CROWDING = 0.14, 0.95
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
        code, buckets = _hashes(signature)
        terms = [f"{word:x}" for word in islice(signature.words, WORDS_SOUGHT)]
        words, old_words = ([key + term for term in terms] for key in (WORD_KEY, V1_WORD_KEY))
        index = await self._read([*words, *buckets, *old_words])
        ids = [own, *_nearest(code, (index[key] for key in (*words, *buckets)))]
        ids += _most_listed(index[key] for key in old_words)
        stored = await self._read([key + each for each in ids for key in (STORY_KEY, V1_STORY_KEY)])
        known = {each: story for each in ids if (story := _decode(each, stored))}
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
        ttl, name = window + DAY, bytes.fromhex(chosen)
        writes: list[Write] = [Put(STORY_KEY + chosen, story.encode(), ttl)]
        for key in (*words[:WORDS_FILED], *buckets[:BUCKETS_FILED]):
            others = [each for each in _entries(index[key]) if not each.startswith(name)]
            writes.append(Put(key, b"".join([name + code, *others][:STORIES_PER_KEY]), ttl))
        # Of two reports of one new event, each looks where the other is filed, so only one founds.
        expect = {key: index[key] for key in (*words, *buckets)}
        expect[STORY_KEY + chosen] = stored[STORY_KEY + chosen]
        return Placement(Story(id=chosen, first=chosen == own), story.reports, expect, writes)

    async def add(self, article_id: str, signature: Signature) -> Story:
        """Place a report and make the writes, where there is nothing else to claim with them."""

        async def place(transaction: Transaction) -> Story:
            return (await self.place(article_id, signature)).add_to(transaction)

        return await self.state.update(place)

    async def _read(self, keys: list[str]) -> dict[str, bytes | None]:
        return dict(zip(keys, await self.state.get(keys), strict=True))


def _bar(similarities: Iterable[float]) -> float:
    rivals = [*sorted(similarities, reverse=True)[1:], *[0.0] * RIVALS][:RIVALS]
    return BASE_BAR + CROWDING * min(
        fmean(max(each, LEAST_RIVALRY) for each in rivals), MOST_RIVALRY
    )


def _decode(story_id: str, stored: dict[str, bytes | None]) -> Signature | None:
    if value := stored[STORY_KEY + story_id]:
        return Signature.decode(value)
    return Signature.decode_v1(value) if (value := stored[V1_STORY_KEY + story_id]) else None


@cache
def _directions(width: int) -> Vectors:
    """Give random directions that are the same in every release and on every machine."""
    bits = hashlib.shake_128(b"stories").digest(DIRECTIONS * width // 8)
    signs = np.unpackbits(np.frombuffer(bits, np.uint8)).astype(np.float32) * 2 - 1
    return signs.reshape(DIRECTIONS, width)


def _hashes(signature: Signature) -> tuple[bytes, list[str]]:
    """Give the embedding's SimHash, and its cross-polytope buckets, the nearest first."""
    assert signature.embedding is not None
    along = _directions(len(signature.embedding)) @ signature.embedding
    nearest = np.argsort(-np.abs(along))[:BUCKETS_SOUGHT].tolist()
    code = np.packbits(along[: CODE_BYTES * 8] > 0).tobytes()
    return code, [f"{BUCKET_KEY}{2 * each + (along[each] > 0):x}" for each in nearest]


def _entries(value: bytes | None, size: int = ID_BYTES + CODE_BYTES) -> list[bytes]:
    return [value[start : start + size] for start in range(0, len(value), size)] if value else []


def _nearest(code: bytes, lists: Iterable[bytes | None]) -> list[str]:
    """Rank the listed stories by the Hamming distance of their SimHash, and by their listings."""
    rows = np.frombuffer(b"".join(filter(None, lists)), np.uint64).reshape(-1, 1 + CODE_BYTES // 8)
    distances = np.bitwise_count(rows[:, 1:] ^ np.frombuffer(code, np.uint64)).sum(axis=1)
    order = np.argsort(distances, kind="stable")
    ids, best, listings = np.unique(rows[order, 0], return_index=True, return_counts=True)
    ranked = np.argsort(distances[order][best] - 6 * np.log2(listings), kind="stable")
    return [each.tobytes().hex() for each in ids[ranked[:STORIES_COMPARED]]]


def _most_listed(lists: Iterable[bytes | None]) -> list[str]:
    listed = Counter(each.hex() for value in lists for each in _entries(value, ID_BYTES))
    return [each for each, _ in listed.most_common(STORIES_COMPARED)]

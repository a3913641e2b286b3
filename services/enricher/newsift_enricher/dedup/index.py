"""The index of forwarded articles in State: a sketch for each, and the anchors that lead to it."""

from base64 import urlsafe_b64encode
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from newsift_enricher.dedup.alignment import likeness
from newsift_enricher.dedup.anchors import CODE_BYTES, Anchor, anchors_of, least_held
from newsift_enricher.dedup.comparison import Comparison, Relation, compare
from newsift_enricher.dedup.fingerprint import Fingerprint, Sketch, digest
from newsift_shared.state import Put, Transaction, Write

# The number is the version of what is stored. Keys are short, as there are several for an article.
ANCHOR_KEY, SKETCH_KEY = "a2:", "s2:"
# However many articles are alike, the work for a new one is bounded.
HOLDERS_OF_AN_ANCHOR, SKETCHES_READ, SKETCHES_COMPARED = 32, 48, 10


class Original(NamedTuple):
    id: str
    comparison: Comparison


class Search(NamedTuple):
    original: Original | None
    """The forwarded article that the new one is closest to, unless all are other articles."""
    sketch: Sketch
    """The new article's, with the slots that the others have shown it to have."""
    holders: Mapping[Anchor, Sequence[bytes]]

    def writes(self, ttl: float) -> list[Write]:
        """Give the writes by which later copies will find the new article."""
        own = _pointer(self.sketch.id)
        writes: list[Write] = [Put(_sketch_key(own), self.sketch.encode(), ttl)]
        for anchor in least_held({each: len(held) for each, held in self.holders.items()}):
            holders = [own, *self.holders[anchor]][:HOLDERS_OF_AN_ANCHOR]
            writes.append(Put(_anchor_key(anchor), b" ".join(holders), ttl))
        return writes


async def search(new: Fingerprint, canonical_id: str | None, transaction: Transaction) -> Search:
    """Look for an original. The anchors are watched: a copy claimed meanwhile changes one."""
    anchors = anchors_of(new)
    values = await transaction.get([*map(_anchor_key, anchors)])
    holders = {each: (value or b"").split() for each, value in zip(anchors, values, strict=True)}
    pointers = [_pointer(canonical_id)] if canonical_id else []
    pointers += _most_voted(holders.values())
    stored = await transaction.state.get([*map(_sketch_key, dict.fromkeys(pointers))])
    sketches = [old for old in map(Sketch.decode, filter(None, stored)) if old.id != new.sketch.id]
    # The fillings of one template get as many votes as the original, but lack its facts.
    nearest = sorted(
        sketches,
        key=lambda old: (
            -likeness(old.opening, new.sequence) - (old.headline == new.sketch.headline) / 2
        ),
    )
    half = SKETCHES_COMPARED // 2
    likeliest = list(dict.fromkeys([*nearest[:half], *sketches]))[:SKETCHES_COMPARED]

    found = {old: compare(new, old) for old in likeliest}
    slots = [each.slots for each in found.values() if each.slots is not None]
    related = [old for old, each in found.items() if each.relation != Relation.OTHER]
    if slots:
        # A template's first filling was stored before it could be known as one.
        found |= {old: compare(new, old.with_slots(())) for old in related if not old.templated}
    originals = [Original(old.id, found[old]) for old in related if found[old].relation]
    sketch = new.sketch.with_slots(frozenset().union(*slots)) if slots else new.sketch
    return Search(max(originals, key=_closeness, default=None), sketch, holders)


async def stored_sketch(article_id: str, transaction: Transaction) -> Sketch | None:
    """Give the sketch of a forwarded article, for as long as its copies are recognised."""
    (value,) = await transaction.get([_sketch_key(_pointer(article_id))])
    return Sketch.decode(value) if value else None


def _most_voted(holders: Iterable[Sequence[bytes]]) -> list[bytes]:
    votes: Counter[bytes] = Counter()
    for pointers in holders:
        # An anchor that many hold says little of each.
        votes.update(dict.fromkeys(pointers, HOLDERS_OF_AN_ANCHOR // max(1, len(pointers))))
    return [pointer for pointer, _ in votes.most_common(SKETCHES_READ)]


def _closeness(original: Original) -> tuple[float, ...]:
    comparison = original.comparison
    return -comparison.facts_changed, comparison.relation, comparison.share


def _pointer(article_id: str) -> bytes:
    """Give a short stand-in for an id. Redis keeps a decimal number in less room than text."""
    return b"%d" % digest(article_id.encode(), CODE_BYTES)


def _sketch_key(pointer: bytes) -> str:
    return _key(SKETCH_KEY, int(pointer))


def _anchor_key(anchor: Anchor) -> str:
    return _key(ANCHOR_KEY, anchor.code)


def _key(prefix: str, code: int) -> str:
    return prefix + urlsafe_b64encode(code.to_bytes(CODE_BYTES)).decode().rstrip("=")

"""The index of forwarded articles in State: a sketch for each, and the anchors that lead to it."""

from base64 import urlsafe_b64encode
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from newsift_enricher.dedup.alignment import likeness
from newsift_enricher.dedup.anchors import CODE_BYTES, Anchor, anchors_of, least_held
from newsift_enricher.dedup.comparison import Comparison, Relation, compare
from newsift_enricher.dedup.copies import differs_by_passage, slots_of
from newsift_enricher.dedup.fingerprint import Fingerprint, Sketch, digest
from newsift_shared.state import Put, Transaction, Write

# The number is the version of what is stored. Keys are short, as there are several for an article.
ANCHOR_KEY, SKETCH_KEY = "a2:", "s2:"
# However many articles are alike, the work for a new one is bounded.
HOLDERS_OF_AN_ANCHOR, SKETCHES_READ, SKETCHES_COMPARED = 32, 48, 10


class Search(NamedTuple):
    closest: Comparison | None
    """The best match among the forwarded articles, unless all are other articles."""
    sketch: Sketch
    """The new article's, with what the others have shown of it."""
    holders: Mapping[Anchor, Sequence[bytes]]

    def writes(self, ttl: float) -> list[Write]:
        """Give the writes by which later copies will find the new article."""
        own = _pointer(self.sketch.id)
        writes: list[Write] = [Put(_sketch_key(own), self.sketch.encode(), ttl)]
        for anchor in least_held({each: len(held) for each, held in self.holders.items()}):
            holders = [*dict.fromkeys([own, *self.holders[anchor]])][:HOLDERS_OF_AN_ANCHOR]
            writes.append(Put(_anchor_key(anchor), b" ".join(holders), ttl))
        return writes


async def search(new: Fingerprint, named_id: str | None, transaction: Transaction) -> Search:
    """Look for an original, among the holders of its anchors and under the id that it names.

    The anchors are watched: a copy claimed meanwhile changes one.
    """
    anchors = anchors_of(new)
    values = await transaction.get([*map(_anchor_key, anchors)])
    holders = {each: (value or b"").split() for each, value in zip(anchors, values, strict=True)}
    pointers = [_pointer(named_id)] if named_id else []
    pointers += _most_voted(holders.values())
    stored = await transaction.state.get([*map(_sketch_key, dict.fromkeys(pointers))])
    sketches = [old for old in map(Sketch.decode, filter(None, stored)) if old.id != new.sketch.id]
    # The fillings of one template get as many votes as the original, but lack its facts.
    nearest = sorted(sketches, key=lambda old: _likeness(new, old), reverse=True)
    half = SKETCHES_COMPARED // 2
    likeliest = list(dict.fromkeys([*nearest[:half], *sketches]))[:SKETCHES_COMPARED]

    found = [compare(new, old) for old in likeliest]
    related = [each for each in found if each.relation != Relation.OTHER]
    sketch = _taught_by(new.sketch, [each for each in found if each.relation == Relation.OTHER])
    return Search(_closest(related, sketch.templated), sketch, holders)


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


def _likeness(new: Fingerprint, old: Sketch) -> float:
    terms = len(set(old.terms).intersection(new.sketch.terms)) / max(1, len(old.terms))
    return likeness(old.opening, new.sequence) + terms / 2


def _taught_by(sketch: Sketch, others: Sequence[Comparison]) -> Sketch:
    """Note in a sketch what other articles show of it: its slots, and which text is its own."""
    pairs = [each.evidence for each in others if each.evidence]
    if not pairs:
        return sketch
    sketch = sketch.with_own(max(pairs, key=lambda pair: pair.shared).unshared)
    slots = [each for each in map(slots_of, pairs) if each is not None]
    return sketch.with_slots(frozenset().union(*slots)) if slots else sketch


def _closest(related: Sequence[Comparison], templated: bool) -> Comparison | None:
    pairs = [each.evidence for each in related if each.evidence]
    if templated:
        # A template's first filling was stored before it could be known as one.
        again = (compare(pair.new, pair.old.with_slots(())) for pair in pairs)
        related = [each for each in again if each.relation != Relation.OTHER]
    # What several different articles have is boilerplate.
    if len(pairs) > 1 and all(map(differs_by_passage, pairs)):
        return None
    return max(related, key=lambda c: (-c.facts_changed, c.relation, c.share), default=None)


def _pointer(article_id: str) -> bytes:
    """Give a short stand-in for an id. Redis keeps a decimal number in less room than text."""
    return b"%d" % digest(article_id.encode(), CODE_BYTES)


def _sketch_key(pointer: bytes) -> str:
    return _key(SKETCH_KEY, int(pointer))


def _anchor_key(anchor: Anchor) -> str:
    return _key(ANCHOR_KEY, anchor.code)


def _key(prefix: str, code: int) -> str:
    return prefix + urlsafe_b64encode(code.to_bytes(CODE_BYTES)).decode().rstrip("=")

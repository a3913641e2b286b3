"""Near-duplicate detection with bottom-k MinHash over shingles of three words.

A Sketch keeps the smallest shingle hashes of a forwarded text and of its lead, from which the
overlap with a new text is estimated. Candidates are found through anchors: the min-hashes of
five-word shingles in the opening, used as keys in State. A template that is refilled for another
event overlaps as much as a copy does, so the sketch also keeps slots: which name or number stands
in which context. A copy has no conflicting slots.

Sketches are stored, so hashing must give the same answers for ever.
"""

import hashlib
import heapq
import re
import struct
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from zlib import crc32

SKETCH_VERSION = 1
HEADER = struct.Struct("<BIBBB")
# Scripts without spaces are compared by character. A number keeps its separators.
TOKEN = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d_]+|[.!?\n]")
SENTENCE_ENDS = frozenset(".!?\n")

BODY_SAMPLES, LEAD_SAMPLES, MAX_SLOTS = 80, 24, 64
MIN_LEAD_WORDS, MAX_LEAD_WORDS = 40, 150
# Anchors come from the opening, which survives cutting. A lookup casts a wider net than is stored.
ANCHOR_LENGTH = 5
STORED_ANCHORS, STORED_WORDS = 8, 200
SOUGHT_ANCHORS, SOUGHT_WORDS = 48, 400

NEARLY_ALL, MOST, SOME = 0.85, 0.6, 0.3
MIN_CONFLICTS, MAX_OTHER_NUMBERS, MAX_OTHER_FACTS = 2, 0.3, 0.06
FACT, NUMBER = 0x1FFF, 0x1000


class Token(NamedTuple):
    word: str
    is_fact: bool
    """A number, or a capitalised word within a sentence."""


class Sketch(NamedTuple):
    """What is kept of a forwarded text: some 700 bytes."""

    size: int
    body: Sequence[int]
    lead: Sequence[int]
    slots: Sequence[int]
    """For each fact, a hash of the words around it; in the FACT bits, a hash of the fact."""

    def encode(self) -> bytes:
        numbers = [*self.body, *self.lead, *self.slots]
        header = HEADER.pack(
            SKETCH_VERSION, self.size, *map(len, (self.body, self.lead, self.slots))
        )
        return header + struct.pack(f"<{len(numbers)}I", *numbers)

    @classmethod
    def decode(cls, value: bytes) -> "Sketch":
        _, size, body, lead, slots = HEADER.unpack_from(value)
        numbers = struct.unpack_from(f"<{body + lead + slots}I", value, HEADER.size)
        return cls(size, numbers[:body], numbers[body : body + lead], numbers[body + lead :])


@dataclass(frozen=True)
class Fingerprint:
    """A new text's whole shingle and slot sets, with its sketch and its anchors."""

    triples: frozenset[int]
    slots: frozenset[int]
    sketch: Sketch
    stored_anchors: Sequence[str]
    sought_anchors: Sequence[str]


def fingerprint(text: str) -> Fingerprint:
    tokens = _tokens(text)
    words = [token.word for token in tokens]
    triples = [crc32(phrase) for phrase in _phrases(words, 3)]
    slots = _slots(tokens)
    lead_words = min(max(MIN_LEAD_WORDS, len(words) // 4), MAX_LEAD_WORDS)
    sketch = Sketch(
        len(set(triples)),
        _sample(triples, BODY_SAMPLES),
        _sample(triples[:lead_words], LEAD_SAMPLES),
        slots[:MAX_SLOTS],
    )
    whole = _name(" ".join(words).encode())
    stored = [whole, *_anchors(tokens[:STORED_WORDS], STORED_ANCHORS)]
    sought = [*stored, *_anchors(tokens[:SOUGHT_WORDS], SOUGHT_ANCHORS)]
    return Fingerprint(
        frozenset(triples), frozenset(slots), sketch, stored, [*dict.fromkeys(sought)]
    )


def is_copy(new: Fingerprint, old: Sketch, same_canonical: bool = False) -> bool:
    """Tell whether a new text is a near-duplicate of a forwarded one."""
    shared = min(_share(old.body, new.triples) * old.size, new.sketch.size)
    smaller, larger = sorted((old.size, new.sketch.size))
    # A round-up that holds a short article also holds other news.
    if not smaller or shared < SOME * larger or _facts_conflict(new.slots, old.slots):
        return False
    if same_canonical or shared >= NEARLY_ALL * larger:
        return True
    # Two short articles can share a long footer, but not their opening.
    same_lead = _share(old.lead, new.triples) >= SOME
    return shared >= (MOST if same_lead else NEARLY_ALL) * smaller


def _facts_conflict(new: frozenset[int], old: Sequence[int]) -> bool:
    """Tell whether several facts differ in the same slots. One alone is a correction."""
    places, facts = {slot & ~FACT for slot in new}, {slot & FACT for slot in new}
    comparable = [slot for slot in old if slot & ~FACT in places]
    numbers = [slot not in new for slot in comparable if slot & NUMBER]
    # A name that still appears has only moved. Small numbers appear anywhere by chance.
    names = [slot & FACT not in facts for slot in comparable if not slot & NUMBER]
    return any(
        sum(changed) >= MIN_CONFLICTS and sum(changed) > share * len(changed)
        for changed, share in ((numbers, MAX_OTHER_NUMBERS), (numbers + names, MAX_OTHER_FACTS))
    )


def _tokens(text: str) -> list[Token]:
    tokens, starts_sentence = [], True
    for word in TOKEN.findall(unicodedata.normalize("NFKC", text).replace("\xad", "")):
        if word[0].isdigit():
            tokens.append(Token(re.sub("[.,]", "", word), True))
        elif word not in SENTENCE_ENDS:
            tokens.append(Token(word.casefold(), word[0].isupper() and not starts_sentence))
        starts_sentence = word in SENTENCE_ENDS
    # A name that opens a sentence is known by its other mentions.
    names = {token.word for token in tokens if token.is_fact}
    common = {word for word in TOKEN.findall(text) if word.islower()}
    return [Token(word, word in names and word not in common) for word, _ in tokens]


def _slots(tokens: Sequence[Token]) -> list[int]:
    """Hash each fact with the plain words around it, in the order of the text."""
    slots: dict[int, None] = {}
    before, run = ("", ""), []
    for word, is_fact in [*tokens, Token("", False)]:
        if is_fact:
            run.append(word)
            continue
        for index, fact in enumerate(run):
            # Counted from the end, since a copy may drop a first name or a title.
            place = crc32(f"{before} {len(run) - index} {word}".encode())
            kind = NUMBER if fact[0].isdigit() else 0
            slots[place & ~FACT | kind | crc32(fact.encode()) % NUMBER] = None
        before, run = (before[1], word), []
    return list(slots)


def _phrases(words: Sequence[str], length: int) -> list[bytes]:
    starts = range(max(min(len(words), 1), len(words) - length + 1))
    return [" ".join(words[start : start + length]).encode() for start in starts]


def _anchors(tokens: Sequence[Token], count: int) -> list[str]:
    """Give min-hashes, of shingles with a fact first: a template's own match every filling."""
    ranked = {
        (not any(token.is_fact for token in tokens[start : start + ANCHOR_LENGTH]), _name(phrase))
        for start, phrase in enumerate(_phrases([token.word for token in tokens], ANCHOR_LENGTH))
    }
    return [name for _, name in heapq.nsmallest(count, ranked)]


def _name(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=7).hexdigest()


def _sample(hashes: Iterable[int], count: int) -> list[int]:
    return heapq.nsmallest(count, set(hashes))


def _share(sample: Sequence[int], among: frozenset[int]) -> float:
    return sum(each in among for each in sample) / max(1, len(sample))

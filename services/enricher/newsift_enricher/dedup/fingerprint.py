"""The fingerprint of a new article, and the sketch of it that is kept once it is forwarded.

A sketch holds the article's opening at one byte a word, so that a later text can be aligned with it
as by diff. The rest is sampled by bottom-k MinHash over shingles of three words.
"""

import hashlib
import re
import struct
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from newsift_enricher.dedup.lines import is_aside, marks_correction, settled_lines
from newsift_enricher.dedup.tokens import (
    CASELESS,
    NAME,
    NUMBER,
    PLAIN,
    SHORT,
    CodedWords,
    Hashes,
    clean_lines,
    shingles,
    words_in,
)
from newsift_shared.messages import Article

SKETCH_VERSION = 2
HEADER = struct.Struct("<BBHHBBHIHIIBBBB")
HEX_ID = re.compile("[0-9a-f]{32}")
# The headline's terms and the opening share this. A sketch then takes 320 bytes of Redis at most,
# where one byte more would take 384.
WORD_BYTES = 213
MAX_TERMS, REST_SAMPLES, REST_FIGURES = 30, 16, 6
LEAD_WITHIN_WORDS, SHINGLES_SOUGHT = 600, 1000
# Set in an opening's byte for a word that is a fact: a number, a name, or a template's slot.
FACT = 0x80
# Set in a headline's term if the opening has it, and if it may be a name or is a number.
IN_TEXT, MAY_BE_FACT = 0x8000, 0x4000
TERM = 0x3FFF
EDGE = np.zeros(1, np.uint64)


class Sketch(NamedTuple):
    """What is kept of a forwarded article. Its fields are hashes, and 0 where not known."""

    id: str
    truncated: bool
    marked: bool
    """It says that it is a corrected version."""
    templated: bool
    """Another article has the same words around other facts."""
    size: int
    """In words."""
    start: int
    """The words before the opening, such as a long standing header."""
    own_start: int
    own_end: int
    """The part of the opening by which it differs from the article that is most like it."""
    day: int
    outlet: int
    canonical: int
    headline: int
    prose: int
    terms: tuple[int, ...]
    """The headline's words."""
    rest: tuple[int, ...]
    """The smallest shingles outside the opening."""
    figures: tuple[int, ...]
    """Numbers outside the opening: the words around each and, in the lowest byte, its value."""
    opening: bytes
    """A byte for each word with the one before it, and one more. So a word changes two."""

    @property
    def opening_size(self) -> int:
        return len(self.opening) - 1

    @property
    def wording(self) -> int:
        """Give a digest of the headline and the prose."""
        return self.headline ^ self.prose

    def encode(self) -> bytes:
        is_hex = bool(HEX_ID.fullmatch(self.id))
        flags = self.truncated | self.marked << 1 | self.templated << 2 | is_hex << 3
        counts = map(len, (self.terms, self.rest, self.figures, self.opening))
        header = HEADER.pack(SKETCH_VERSION, flags, *self[4:13], *counts)
        samples = _samples(len(self.terms) + len(self.rest), len(self.figures))
        packed = samples.pack(*self.terms, *self.rest, *self.figures)
        return header + packed + self.opening + (bytes.fromhex if is_hex else str.encode)(self.id)

    @classmethod
    def decode(cls, value: bytes) -> Self:
        _, flags, *fields, terms, rest, figures, opening = HEADER.unpack_from(value)
        samples = _samples(terms + rest, figures)
        numbers, end = samples.unpack_from(value, HEADER.size), HEADER.size + samples.size
        return cls._make(
            [
                (bytes.hex if flags & 8 else bytes.decode)(value[end + opening :]),
                *(bool(flags & bit) for bit in (1, 2, 4)),
                *fields,
                *(numbers[:terms], numbers[terms : terms + rest], numbers[terms + rest :]),
                value[end : end + opening],
            ]
        )

    def with_own(self, places: range) -> Self:
        """Note the places in the text that set it apart, if the opening has them all."""
        start, end = places.start - self.start, places.stop - self.start
        fits = 0 <= start < end <= self.opening_size
        return self._replace(own_start=start, own_end=end) if fits else self

    def with_slots(self, places: Collection[int]) -> Self:
        """Mark the words at these places in the text as the slots of a template."""
        marked = (each | FACT * (at in places) for at, each in enumerate(self.opening, self.start))
        return self._replace(templated=True, opening=bytes(marked))


@dataclass(frozen=True)
class Fingerprint:
    """A new article's sketch, with all that it is compared by."""

    sketch: Sketch
    title: CodedWords
    words: CodedWords
    lead: int
    """The words before the first line that bears on the headline."""
    sequence: bytes
    """The whole text as the opening is written, without the FACT bits."""

    @cached_property
    def kinds(self) -> bytes:
        return self.words.kinds.tobytes()

    @cached_property
    def is_caseless(self) -> bool:
        return self.kinds.count(CASELESS) > self.kinds.count(PLAIN) + self.kinds.count(NAME)

    @cached_property
    def breaks(self) -> bytes:
        return self.words.breaks.tobytes()

    @cached_property
    def stems(self) -> list[int]:
        return list((self.words.stems & TERM).tolist())

    @cached_property
    def samples(self) -> frozenset[int]:
        """The smallest shingles, as `Sketch.rest` has them. With more, too many would collide."""
        return frozenset(_smallest(shingles(self.words.codes, 3), SHINGLES_SOUGHT))

    @cached_property
    def figures(self) -> frozenset[int]:
        return frozenset(_figures(self.words).values())


def fingerprint(article: Article) -> Fingerprint:
    title_lines = clean_lines(article.title or "")
    all_lines = clean_lines(article.text)
    lines = [line for line in all_lines if not is_aside(line)] or all_lines
    title, words = words_in(title_lines), words_in(lines)
    size, lead = len(words.codes), _lead(title, words)
    room = WORD_BYTES - 2 * min(MAX_TERMS, int(np.count_nonzero(title.kinds > SHORT)))
    start = max(0, min(lead, size - room))
    end = min(size, start + room)

    opening = _sequence(words.codes[start : end + 1])[: end - start + 1]
    opening[:-1][words.kinds[start:end] >= NAME] |= FACT
    triples = shingles(words.codes, 3)
    figures = [figure for at, figure in _figures(words).items() if not start <= at < end]
    lengths = np.diff(words.line_starts)
    prose = words.codes[np.repeat(np.array(settled_lines(lines, lengths.tolist()), bool), lengths)]
    sketch = Sketch(
        id=article.id,
        truncated=article.truncated,
        marked=any(map(marks_correction, [*title_lines, *lines[:1], *lines[-1:]])),
        templated=False,
        size=min(size, 0xFFFF),
        start=start,
        own_start=0,
        own_end=0,
        day=digest((article.published_at or "")[:10].encode(), 2),
        outlet=digest((article.site or "").encode()),
        canonical=digest((article.canonical_id or article.id).encode(), 2),
        headline=digest(title.codes.tobytes()),
        prose=digest(prose.tobytes()),
        terms=tuple(dict.fromkeys(_terms(title, words.stems[start:end].tolist())))[:MAX_TERMS],
        rest=tuple(_smallest(np.concatenate([triples[:start], triples[end:]]), REST_SAMPLES)),
        figures=tuple(dict.fromkeys(figures))[:REST_FIGURES],
        opening=opening.tobytes(),
    )
    return Fingerprint(sketch, title, words, lead, _sequence(words.codes).tobytes())


def digest(data: bytes, size: int = 4) -> int:
    return int.from_bytes(hashlib.blake2b(data, digest_size=size).digest()) if data else 0


def _sequence(codes: Hashes) -> NDArray[np.uint8]:
    return (shingles(np.concatenate([EDGE, codes, EDGE]), 2) >> 57).astype(np.uint8)


def _smallest(hashes: Hashes, count: int) -> list[int]:
    """Give the smallest distinct hashes, each by 16 of its bits."""
    ordered = np.sort(hashes >> 32)
    return list((ordered[np.diff(ordered, prepend=EDGE) > 0][:count] & 0xFFFF).tolist())


def _samples(short: int, long: int) -> struct.Struct:
    return struct.Struct(f"<{short}H{long}I")


def _lead(title: CodedWords, words: CodedWords) -> int:
    terms = set(title.stems[title.kinds > SHORT].tolist())
    hits = {
        start: len(terms.intersection(words.stems[start:end].tolist()))
        for start, end in pairwise(words.line_starts)
        if start < LEAD_WITHIN_WORDS
    }
    most = max(hits.values(), default=0)
    return next((start for start, count in hits.items() if count and 4 * count >= most), 0)


def _terms(title: CodedWords, stems: Collection[int]) -> list[int]:
    """Give a term by its stem if the text has it. Otherwise only its whole spelling tells."""
    return [
        (stem & TERM | IN_TEXT if stem in stems else code & TERM) | MAY_BE_FACT * (kind > PLAIN)
        for code, stem, kind in zip(*(each.tolist() for each in title[:3]), strict=True)
        if kind > SHORT
    ]


def _figures(words: CodedWords) -> dict[int, int]:
    """Give each number's place in the text, and its hash with that of the words around it."""
    places = np.flatnonzero(words.kinds == NUMBER)
    around = np.pad(np.where(words.kinds == NUMBER, 0, words.codes), (3, 1))
    hashes = shingles(around, 5)[places] >> 40 << 8 | words.codes[places] & 0xFF
    return dict(zip(places.tolist(), hashes.tolist(), strict=True))

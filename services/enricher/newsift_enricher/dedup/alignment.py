"""Aligning a new text with a stored opening, by greedy string tiling, to find what was changed."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from newsift_enricher.dedup.fingerprint import FACT

WITHOUT_FACT = bytes(range(FACT)) * 2
FACT_BYTE, FACTS_TRIED = re.compile(b"[\x80-\xff]"), 24
TAKEN = bytes([FACT])
# A short match is believed only a little further on. One elsewhere, as of a moved sentence, must be
# longer than a name, or "A beat B" would match "B beat A".
NEAR_BYTES, FAR_BYTES, NEAR_WORDS = 3, 7, 40


class Tile(NamedTuple):
    """Words that both texts have, by their places in each."""

    old: range
    new: range


class Gap(NamedTuple):
    """The words that each text has instead, beside a tile. One side may be empty."""

    old: range
    new: range
    follows_tile: bool
    precedes_tile: bool


def align(old: bytes, sequence: bytes) -> list[Tile]:
    """Give the tiles in the order of the old text. Both are written as a sketch's opening is."""
    old, new = old.translate(WITHOUT_FACT), bytearray(sequence)
    tiles, at, after = [], 0, 0
    while at <= len(old) - NEAR_BYTES:
        found = new.find(old[at : at + NEAR_BYTES], after, after + NEAR_WORDS)
        if at + FAR_BYTES <= len(old) and (found < 0 or _length(old, at, new, found) < FAR_BYTES):
            seed = old[at : at + FAR_BYTES]
            found = next((p for p in (new.find(seed, after), new.find(seed), found) if p >= 0), -1)
        if found < 0:
            at += 1
            continue
        length = _length(old, at, new, found)
        # Byte n stands for words n - 1 and n. The first and the last byte have only one word.
        before = min(at, found) > 0 and max(at, found) > 1
        words = length - (at + length == len(old) or found + length == len(new))
        tiles.append(Tile(range(at - before, at + words), range(found - before, found + words)))
        at, after = at + length, found + length
        new[found:after] = TAKEN * length
    # A short tile far from all others is a phrase that two passages share by chance.
    stops = [0, *(tile.old.stop for tile in tiles)]
    starts = [*(tile.old.start for tile in tiles), len(old)]
    apart = [start - stop > FAR_BYTES for stop, start in zip(stops, starts, strict=True)]
    return [
        tile
        for tile, sides in zip(tiles, pairwise(apart), strict=True)
        if len(tile.old) >= FAR_BYTES or not all(sides)
    ]


def likeness(old: bytes, new: bytes) -> float:
    """Guess quickly at a match, from how many of an opening's phrases and facts a text has too."""
    plain = old.translate(WITHOUT_FACT)
    phrases = [plain[at : at + NEAR_BYTES] in new for at in range(0, len(old), NEAR_BYTES)]
    places = (found.start() for found in islice(FACT_BYTE.finditer(old), FACTS_TRIED))
    facts = [plain[at : at + 2] in new for at in places]
    return sum(phrases) / len(phrases) + (sum(facts) + 1) / (len(facts) + 1)


def gaps(tiles: list[Tile], old_size: int, new_size: int) -> Iterator[Gap]:
    """Give what lies between the tiles, and before and after them."""
    starts, stops = [tile.new.start for tile in tiles], [tile.new.stop for tile in tiles]
    for left, right in pairwise([None, *tiles, None]):
        old = range(left.old.stop if left else 0, right.old.start if right else old_size)
        if left:
            stop = min((each for each in starts if each > left.new.start), default=new_size)
            if right and right.new.start == stop:
                yield Gap(old, range(left.new.stop, stop), True, True)
                continue
            yield Gap(old, range(left.new.stop, stop), True, False)
        if right:
            start = max((each for each in stops if each < right.new.stop), default=0)
            yield Gap(old, range(start, right.new.start), False, True)


def _length(old: bytes, at: int, new: bytearray, found: int) -> int:
    """Count the bytes that agree from these two places on."""
    most = min(len(old) - at, len(new) - found)
    differing = int.from_bytes(old[at : at + most]) ^ int.from_bytes(new[found : found + most])
    return most - (differing.bit_length() + 7) // 8

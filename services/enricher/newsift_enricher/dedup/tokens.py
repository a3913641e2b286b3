"""Tokenising for duplicate detection: a text in any script as arrays of hashed words.

Sketches are stored, so these rules must give the same answers for ever.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
# Tokens are of bounded length, as they are cached.
TOKEN = re.compile(
    "|".join(
        [
            r"(?:[A-Z]\.){2,8}",
            rf"[^\W\d_\u0900-\u0dff{UNSPACED}]{{1,64}}",
            r"(?:(?<![^\s(])[-−])?\d{1,32}(?:[-–.,:/٫٬]\d{1,32}){0,8}",
            rf"[\n.!?。।۔؟,،、:;)\]】|/–—]|(?<= )-|(?<=[{UNSPACED}]) ",
            # Scripts without spaces are cut by what stands there, so a shift changes no cut.
            r"[\u3400-\u9fff]|[\u3041-\u309f]{1,32}|[\u30a1-\u30ff]{1,32}",
            r"[\u0e40-\u0e44]?[\u0e01-\u0e2e]{1,32}[\u0e30-\u0e3a\u0e47-\u0e4e]{0,8}",
            r"[\u0e81-\u0eae\u1000-\u102a\u1780-\u17b3]{1,32}[\u0eb0-\u0ebc\u102b-\u103e\u17b4-\u17d3]{0,8}",
            # The vowel signs of Indic scripts are no letters to \w.
            r"[\u0900-\u0963\u0970-\u0dff]{1,32}",
        ]
    )
)
# Soft hyphens, joiners, and the optional vowel marks of Hebrew and Arabic.
UNSEEN = re.compile("[\xad\u200b-\u200f\u2060\ufeff\u0591-\u05bd\u064b-\u0652\u0640]")
# Mostly words of grammar: two Hebrew or Arabic letters, an Indic syllable, a run of hiragana.
PARTICLE = re.compile(r"[\u05d0-\u06ff]{1,2}|[\u0900-\u0dff]\W*|[\u3041-\u309f]{1,32}")
THOUSANDS = re.compile(r"[.,٬](?=\d{3}(?!\d))")

# What a word is. Scripts without capitals do not show whether it is a name.
SHORT, PLAIN, CASELESS, NAME, NUMBER = range(5)
# What ends before a word.
CLAUSE, SENTENCE, LINE = 1, 2, 3
PUNCTUATION = 8
SHORT_LETTERS, STEM_LETTERS, HANGUL_STEM_LETTERS = 3, 6, 2
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

Hashes = NDArray[np.uint64]


class CodedWords(NamedTuple):
    codes: Hashes
    stems: NDArray[np.uint16]
    """Hashes of each word's first letters, by which a headline's word is known when inflected."""
    kinds: NDArray[np.uint8]
    breaks: NDArray[np.uint8]
    """The strongest break before each word, and after the last."""
    line_starts: list[int]
    """The number of words before each line, and before the end."""


def clean_lines(text: str) -> list[str]:
    lines = UNSEEN.sub("", unicodedata.normalize("NFKC", text)).splitlines()
    return list(filter(None, map(str.strip, lines)))


def words_in(lines: Sequence[str]) -> CodedWords:
    found = TOKEN.findall("\n".join(["", *lines, ""]))
    tokens = np.fromiter(map(_token, found), np.uint64, len(found))
    sorts = tokens.astype(np.uint8)
    is_word = sorts < PUNCTUATION
    words, kinds = tokens[is_word], sorts[is_word]
    places, strengths = np.cumsum(is_word)[~is_word], sorts[~is_word] - PUNCTUATION
    breaks = np.zeros(len(words) + 1, np.uint8)
    np.maximum.at(breaks, places, strengths)
    codes = words >> np.uint64(24)
    # A capital that opens a sentence makes no name of a word that is also written without it.
    opening = np.flatnonzero((kinds == NAME) & (breaks[:-1] >= SENTENCE))
    common = set(codes[kinds <= PLAIN].tolist())
    kinds[
        [at for at, code in zip(opening, codes[opening].tolist(), strict=True) if code in common]
    ] = SHORT
    stems = (words >> 8).astype(np.uint16)
    return CodedWords(codes, stems, kinds, breaks, places[strengths == LINE].tolist())


def shingles(codes: Hashes, length: int) -> Hashes:
    """Hash each run of `length` words. The high bits are the well mixed ones."""
    if len(codes) < length:
        return codes[:0]
    sums = np.correlate(codes, np.full(length, MULTIPLIER).cumprod(), "valid")
    # Unmixed, two words that collide in one context would collide in all.
    mixed: Hashes = (sums ^ sums >> 32) * MULTIPLIER
    return mixed


@lru_cache(maxsize=2**14)
def _token(token: str) -> int:
    """Pack a word's hash, its stem's hash and its kind; or give the strength of a break."""
    if token[-1].isdecimal():
        digits = THOUSANDS.sub("", token.lstrip("-−"))
        sign = "" if token[0].isdecimal() else "-"
        word = stem = sign + "".join(str(unicodedata.decimal(each, ".")) for each in digits)
        kind = NUMBER
    elif unicodedata.category(token[0])[0] in "LMN":
        word = token.replace(".", "").casefold()
        stem = word[: HANGUL_STEM_LETTERS if "가" <= word[0] <= "힣" else STEM_LETTERS]
        if token.islower():
            kind = PLAIN if len(word) > SHORT_LETTERS else SHORT
        elif PARTICLE.fullmatch(token):
            kind = SHORT
        else:
            kind = CASELESS if token == token.swapcase() else NAME
    else:
        return PUNCTUATION + (
            LINE if token == "\n" else SENTENCE if token in ".!?。।۔؟" else CLAUSE
        )
    return (crc32(word.encode()) + 1) << 24 | (crc32(stem.encode()) & 0xFFFF) << 8 | kind

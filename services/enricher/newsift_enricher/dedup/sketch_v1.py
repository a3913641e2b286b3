"""Finding copies among the sketches that release 0.1.0 stored, until they have expired.

Those hold the smallest hashes of a text's three-word shingles and of its lead's, and slots: which
name or number stands in which context. They are stored under anchors, the min-hashes of five-word
shingles. Nothing here may change a hash.
"""

import asyncio
import hashlib
import heapq
import re
import struct
import time
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from newsift_shared.dates import DAY
from newsift_shared.messages import Article
from newsift_shared.runner.old_ids import old_spelling
from newsift_shared.runner.tally import Funnel, read_tally
from newsift_shared.state import Put, State, Transaction
from newsift_shared.urls import url_id

EXPIRY_KEY = "sketch1:expiry"
HEADER = struct.Struct("<BIBBB")
# Scripts without spaces are compared by character. A number keeps its separators.
TOKEN = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d_]+|[.!?\n]")
SENTENCE_ENDS = frozenset(".!?\n")

ANCHOR_LENGTH = 5
STORED_ANCHORS, STORED_WORDS = 8, 200
SOUGHT_ANCHORS, SOUGHT_WORDS = 48, 400

MOST, SOME = 0.6, 0.3
FACT, NUMBER = 0x1FFF, 0x1000


class Token(NamedTuple):
    word: str
    is_fact: bool
    """A number, or a capitalised word within a sentence."""


class Shingled(NamedTuple):
    triples: frozenset[int]
    slots: frozenset[int]
    anchors: Sequence[str]


async def expiry(state: State, window: float) -> float:
    """Give the time by which these sketches will be gone: 0 if the State never had any.

    The first enricher of a later release settles it, from whether anything had been forwarded.
    """

    async def settle(transaction: Transaction) -> float:
        (stored,) = await transaction.get([EXPIRY_KEY])
        if stored is None:
            forwarded = Funnel.of(await read_tally(state)).forwarded
            # A day more, for old replicas that go on during an upgrade.
            stored = b"%d" % (time.time() + window + DAY if forwarded else 0)
            transaction.writes.append(Put(EXPIRY_KEY, stored))
        return float(stored)

    return await state.update(settle)


def fingerprint(text: str) -> Shingled:
    tokens = _tokens(text)
    words = [token.word for token in tokens]
    anchors = [
        _name(" ".join(words).encode()),
        *_anchors(tokens[:STORED_WORDS], STORED_ANCHORS),
        *_anchors(tokens[:SOUGHT_WORDS], SOUGHT_ANCHORS),
    ]
    return Shingled(frozenset(map(crc32, _phrases(words, 3))), frozenset(_slots(tokens)), anchors)


async def find_original(article: Article, state: State) -> str | None:
    """Give the id of the article that this one is a copy of."""
    new = await asyncio.to_thread(fingerprint, article.text)
    canonical = f"canonical:{article.canonical_id or article.id}"
    found = await state.get([canonical, *(f"anchor:{anchor}" for anchor in new.anchors)])
    if article.url:
        # Release 0.1.0 gave a row its URL's id.
        found = [*found, url_id(old_spelling(article.url)).encode()]
    holders = [each.decode() for each in dict.fromkeys(found) if each]
    sketches = await state.get([f"sketch:{holder}" for holder in holders])
    for holder, sketch in zip(holders, sketches, strict=True):
        if sketch and holder != article.id and _is_copy(new, sketch, found[0] == holder.encode()):
            return holder
    return None


def _is_copy(new: Shingled, sketch: bytes, same_canonical: bool) -> bool:
    _, size, in_body, in_lead, in_slots = HEADER.unpack_from(sketch)
    numbers = struct.unpack_from(f"<{in_body + in_lead + in_slots}I", sketch, HEADER.size)
    body, lead = numbers[:in_body], numbers[in_body : in_body + in_lead]
    shared = min(_share(body, new.triples) * size, len(new.triples))
    smaller, larger = sorted((size, len(new.triples)))
    if shared < SOME * larger or _facts_conflict(new.slots, numbers[in_body + in_lead :]):
        return False
    # These sketches know no headline, so only the lead can tell a copy from a shared footer.
    same_lead = _share(lead, new.triples) >= MOST
    return same_lead and (same_canonical or shared >= MOST * smaller)


def _facts_conflict(new: frozenset[int], old: Sequence[int]) -> bool:
    """Tell whether facts differ in the same slots. One figure alone is a correction."""
    places, facts = {slot & ~FACT for slot in new}, {slot & FACT for slot in new}
    comparable = [slot for slot in old if slot & ~FACT in places]
    numbers = [slot not in new for slot in comparable if slot & NUMBER]
    # A name that still appears has only moved. Small numbers appear anywhere by chance.
    names = [slot & FACT not in facts for slot in comparable if not slot & NUMBER]
    return sum(numbers) > 1 or any(names)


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


def _share(sample: Sequence[int], among: frozenset[int]) -> float:
    return sum(each in among for each in sample) / max(1, len(sample))

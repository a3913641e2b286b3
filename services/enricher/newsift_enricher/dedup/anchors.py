"""Anchors: runs of words from a text's opening that a copy picks too, as keys to find it by.

A new text looks up all of its anchors, but is stored under only a few, since each key takes much
room. Those are the ones that the fewest articles hold: a footer's or a template's are soon taken.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from newsift_enricher.dedup.fingerprint import Fingerprint, digest
from newsift_enricher.dedup.tokens import CASELESS, NAME, SENTENCE, shingles

PHRASE_WORDS, WINNOWING_WINDOW, FACTS_ANCHORED = 4, 8, 12
WORDS_BEFORE_LEAD, WORDS_AFTER_LEAD, DATELINE_WORDS = 100, 220, 20
# For each anchor that is stored: how far from the lead it should end, and how long it may be.
# Early ones survive cuts, and short ones edits. Long ones tell a template's fillings apart.
STORED = ((25, PHRASE_WORDS), (50, 50), (90, PHRASE_WORDS), (150, 150))
# An anchor that is not as wanted counts as if so many more articles held it.
MISFIT = 3
APART_WORDS, CODE_BYTES = 10, 7


class Anchor(NamedTuple):
    code: int
    start: int
    """In words from the lead, as is `end`."""
    end: int


def anchors_of(new: Fingerprint) -> list[Anchor]:
    """Give a text's anchors, with those first that a copy is surest to pick."""
    codes = new.words.codes
    start, end = max(0, new.lead - WORDS_BEFORE_LEAD), min(len(codes), new.lead + WORDS_AFTER_LEAD)
    runs = [*_phrases(new, start, end), *_sentences(new, start, end), (0, len(codes))]
    data, size = codes.tobytes(), codes.itemsize
    found: dict[int, Anchor] = {}
    for at, to in runs:
        code = digest(data[at * size : to * size], CODE_BYTES)
        found.setdefault(code, Anchor(code, at - new.lead, to - new.lead))
    # Where the text is the same for all, only the names in the headline tell them apart.
    title = new.title
    names = title.codes[(title.kinds >= CASELESS) & ~np.isin(title.stems, new.words.stems[:end])]
    if code := digest(names.tobytes(), CODE_BYTES):
        found.setdefault(code, Anchor(code, -1, 0))
    return list(found.values())


def least_held(holders: Mapping[Anchor, int]) -> list[Anchor]:
    """Choose the anchors to store an article under, given how many articles hold each."""
    chosen: list[Anchor] = []
    for within, longest in STORED[: len(holders)]:
        costs = {
            each: (
                count
                + MISFIT * (each.start < 0 or each.end > within or each.end - each.start > longest),
                each.end - each.start,
                # One edit or one dropped sentence should not take two.
                sum(abs(each.start - other.start) < APART_WORDS for other in chosen),
            )
            for each, count in holders.items()
            if each not in chosen
        }
        chosen.append(min(costs, key=costs.__getitem__))
    return chosen


def _phrases(new: Fingerprint, start: int, end: int) -> list[tuple[int, int]]:
    """Pick a phrase from every few by winnowing, and those around the first names and numbers."""
    hashes = shingles(new.words.codes[start:end], PHRASE_WORDS)
    if not len(hashes):
        return []
    picks = sliding_window_view(hashes, min(WINNOWING_WINDOW, len(hashes))).argmin(1)
    facts = np.flatnonzero(new.words.kinds[new.lead : end] >= NAME)[:FACTS_ANCHORED]
    around = np.clip(facts + new.lead - PHRASE_WORDS // 2, start, end - PHRASE_WORDS)
    picked = np.flatnonzero(np.bincount(picks + np.arange(len(picks))))
    places = [*(picked[hashes[picked].argsort()] + start).tolist(), *around.tolist()]
    return [(at, at + PHRASE_WORDS) for at in places]


def _sentences(new: Fingerprint, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Give each sentence, and the first three from each place where a dateline might end."""
    stops = [at for at in range(start, end + 1) if new.breaks[at] >= SENTENCE]
    firsts = [at for at in range(new.lead, min(end, new.lead + DATELINE_WORDS)) if new.breaks[at]]
    for at in [*firsts, *stops]:
        later = [stop for stop in stops if stop > at + PHRASE_WORDS]
        yield from ((at, stop) for stop in later[: 3 if at in firsts else 1])

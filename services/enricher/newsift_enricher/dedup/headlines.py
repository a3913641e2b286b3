"""What two headlines say about whether their articles are one.

A headline names what an article is about, so the passage that has its words is the article's own.
A site's standing header or footer has few of them.
"""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from newsift_enricher.dedup.alignment import Tile
from newsift_enricher.dedup.changes import Changes
from newsift_enricher.dedup.fingerprint import (
    IN_TEXT,
    MAY_BE_FACT,
    TERM,
    WORD_BYTES,
    Fingerprint,
    Sketch,
)

MIN_TERMS, MIN_SUPPORT = 2, 0.6


class Headlines(NamedTuple):
    old_support: float | None
    """Of the old headline's words in its text, the share in what both texts have."""
    new_support: float | None
    """Likewise. Each is None if the text has too few of them to tell."""
    on_subject: bool
    """What both texts have is what their headlines are about."""
    old_recurs: float
    """The share of the old headline's words that recur in what only the new text has."""
    other_subject: bool = False
    """The texts differ in what their headlines are about."""
    unrelated: bool = False
    """The headlines have nothing to do with each other, or with the texts."""
    other_label: bool = False
    """The headlines differ only in a name or a number, which the texts do not have."""

    @property
    def supports(self) -> list[float]:
        return [each for each in (self.old_support, self.new_support) if each is not None]


def compare_headlines(
    new: Fingerprint, old: Sketch, tiles: list[Tile], changes: Changes
) -> Headlines:
    stems = new.stems
    places = {at for tile in tiles for at in tile.new}
    shared = {stems[at] for at in places}
    # Outside the stored opening, nothing is known of the old text.
    is_to_end = old.start + old.opening_size == old.size
    known = set(stems[min(places) if old.start else 0 : None if is_to_end else max(places) + 1])
    old_all, new_all = _hashes(old.terms), _hashes(new.sketch.terms)
    old_own, new_own = _hashes(term for term in old.terms if term & IN_TEXT), new_all & known
    added = {stem for at, stem in enumerate(stems[: 4 * WORD_BYTES]) if at not in places}
    recurs = len(old_own & added) / max(1, len(old_own))
    supports = _support(old_own, shared), _support(new_own, shared)
    # Any footer has a few words of any headline.
    borne_out = any(
        len(each & shared) >= max(MIN_TERMS, len(each) / 2) for each in (old_all, new_all)
    )
    on_subject = borne_out and all(each is None or each >= MIN_SUPPORT for each in supports)
    headlines = Headlines(*supports, on_subject, recurs)
    if old.headline == new.sketch.headline or not (old.headline and new.sketch.headline):
        return headlines

    alike = _differ_in_one_place(old.terms, new.sketch.terms, new.is_caseless)
    old_lost, new_lost = old_own - new_all - known, new_own - old_all - shared
    swapped_in = {stems[at] for edit in changes.edits for at in edit.come} - old_all - shared
    renamed = not swapped_in.isdisjoint((new.title.stems & TERM).tolist())
    fact_swapped = any(edit.touches_fact and edit.gone for edit in changes.edits)
    # A cut can lose a word of the old headline, so it takes a second sign.
    lost = old_lost and (alike or renamed or fact_swapped or min(len(old_lost), len(new_lost)) > 1)
    in_common = max(len(old_own), len(new_own), len(old_all & new_all))
    labels = (
        _hashes(term for term in terms if term & MAY_BE_FACT and not term & IN_TEXT) - others
        for terms, others in ((old.terms, new_all), (new.sketch.terms, old_all))
    )
    return headlines._replace(
        other_subject=bool(lost) or (alike and renamed),
        unrelated=in_common < max(MIN_TERMS, min(len(old_all), len(new_all)) / 4),
        other_label=alike and all(labels),
    )


def has_subject(new: Fingerprint, old: Sketch) -> bool:
    """Tell whether an article's headline and opening have a third of another's headline."""
    terms = _hashes(old.terms)
    found = terms & _hashes([*new.sketch.terms, *new.stems[:WORD_BYTES]])
    return 3 * len(found) >= len(terms) > 0


def _hashes(terms: Iterable[int]) -> set[int]:
    return {term & TERM for term in terms}


def _support(own: set[int], shared: set[int]) -> float | None:
    return len(own & shared) / len(own) if len(own) >= MIN_TERMS else None


def _differ_in_one_place(one: Sequence[int], other: Sequence[int], caseless: bool) -> bool:
    ends = (takewhile(bool, map(eq, one[::step], other[::step])) for step in (1, -1))
    least = 1 / 2 if len(one) == len(other) else 2 / 3
    # Where any word may be a name, a reworded headline is too easily taken for a refilled one.
    return sum(map(sum, ends)) >= least * (max if caseless else min)(len(one), len(other))

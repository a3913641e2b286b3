"""How a new article stands to a forwarded one: the same text, a revision, a copy, or another."""

from bisect import bisect
from enum import IntEnum
from typing import NamedTuple

from newsift_enricher.dedup.changes import Edit
from newsift_enricher.dedup.copies import (
    CLAUSE_WORDS,
    HALF,
    NEARLY_ALL,
    PASSAGE_WORDS,
    SOME,
    is_copy,
    overlaps,
)
from newsift_enricher.dedup.evidence import Evidence, gather
from newsift_enricher.dedup.fingerprint import Fingerprint, Sketch
from newsift_enricher.dedup.headlines import has_subject
from newsift_enricher.dedup.tokens import NUMBER

MAX_CORRECTIONS, RETOUCHED_WORDS, STAMP_WORDS = 3, 2, 9
GROWTH, RECURRING = 1.8, 0.25


class Relation(IntEnum):
    """A higher one is the closer match."""

    OTHER = 0
    COPY = 1
    """Another outlet's version, or only a part of the article."""
    REVISED = 2
    """The same outlet has really changed the headline or the text."""
    SAME = 3
    """At most teasers, time stamps and counters differ."""


class Comparison(NamedTuple):
    old_id: str
    relation: Relation
    share: float = 0
    """Of the longer text, the part that both have."""
    facts_changed: int = 0
    evidence: Evidence | None = None
    """None if they share no words."""


def compare(new: Fingerprint, old: Sketch) -> Comparison:
    """Compare an article with one that was forwarded, under another id or under its own."""
    pair = gather(new, old)
    if new.sketch.id == old.id:
        relation = _under_own_id(new, old, pair)
    elif pair:
        relation = _under_other_id(pair)
    else:
        relation = Relation.OTHER
    if pair is None:
        return Comparison(old.id, relation)
    facts = pair.changes.figures + pair.changes.names
    return Comparison(old.id, relation, pair.shared / pair.larger, facts, pair)


def _under_own_id(new: Fingerprint, old: Sketch, pair: Evidence | None) -> Relation:
    if _is_same(new, old, pair):
        return Relation.SAME
    if pair and new.sketch.truncated and not _says_more(pair):
        return Relation.COPY
    # A URL such as /latest passes from one article to the next.
    related = has_subject(new, old) or (pair and overlaps(pair) and not pair.headlines.supports)
    return Relation.REVISED if related or (pair and is_copy(pair)) else Relation.OTHER


def _under_other_id(pair: Evidence) -> Relation:
    new, old = pair.new.sketch, pair.old
    if old.truncated and not new.truncated and new.size > pair.shared:
        return Relation.REVISED if pair.same_outlet and is_copy(pair) else Relation.OTHER
    if not is_copy(pair):
        revised = pair.same_outlet and (_is_marked_correction(pair) or _has_grown(pair))
        return Relation.REVISED if revised else Relation.OTHER
    if _is_same(pair.new, old, pair):
        return Relation.SAME
    # The uncorrected version can arrive after the corrected one.
    revised = pair.same_outlet and new.marked >= old.marked and _says_more(pair)
    return Relation.REVISED if revised else Relation.COPY


def _is_same(new: Fingerprint, old: Sketch, pair: Evidence | None) -> bool:
    retouched = pair and any(_is_retouch(new, edit) for edit in pair.changes.edits)
    return (new.sketch.headline, new.sketch.prose) == (old.headline, old.prose) and not retouched


def _is_retouch(new: Fingerprint, edit: Edit) -> bool:
    """Subheadings, captions and list items are no prose, but unlike teasers change by a word."""
    if not edit.is_swap or max(edit.gone, len(edit.come)) > RETOUCHED_WORDS:
        return False
    starts = new.words.line_starts
    line = bisect(starts, edit.come[0])
    is_short = starts[line] - starts[line - 1] < STAMP_WORDS
    return not (is_short and any(new.kinds[at] == NUMBER for at in edit.come))


def _says_more(pair: Evidence) -> bool:
    """Tell whether the new article is anything but the old one cut short."""
    new, old, changes = pair.new.sketch, pair.old, pair.changes
    is_cut = new.size < NEARLY_ALL * old.size and changes.replaced < PASSAGE_WORDS
    return not is_cut or new.headline != old.headline or changes.total > 0


def _is_marked_correction(pair: Evidence) -> bool:
    """A label such as "CORRECTED:" vouches for changes that would make another article."""
    changes, headlines = pair.changes, pair.headlines
    if pair.old.marked or not pair.new.sketch.marked:
        return False
    if pair.old.templated:
        is_small = changes.figures == changes.total <= 1 and not headlines.other_label
    else:
        names = changes.others > 1 if pair.new.is_caseless else changes.names
        renamed = names and headlines.other_subject
        is_small = changes.total <= MAX_CORRECTIONS and not renamed
    same_subject = changes.replaced < CLAUSE_WORDS or (headlines.old_support or 0) >= HALF
    return is_small and same_subject and overlaps(pair)


def _has_grown(pair: Evidence) -> bool:
    """A first report grows by text on its own subject, and its figures change meanwhile."""
    old, changes = pair.old, pair.changes
    return (
        pair.new.sketch.size >= GROWTH * old.size
        and pair.shared >= max(SOME * old.size, PASSAGE_WORDS)
        and (pair.headlines.old_support or 0) >= HALF
        and pair.headlines.old_recurs >= RECURRING
        and not changes.names
        and changes.figures <= MAX_CORRECTIONS
        and not (old.templated and changes.total)
    )

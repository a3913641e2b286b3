"""The rules that tell a copy from another article with many of the same words.

Copies differ by passages that come and go, and by an editor's scattered changes. Other articles
share only a site's boilerplate, or fill one template with other facts. In doubt an article is
another: forwarding a copy costs a little, and dropping news loses it.
"""

from newsift_enricher.dedup.evidence import Evidence
from newsift_enricher.dedup.tokens import NAME

NEARLY_ALL, MOST, HALF, SAMPLED, SOME, LITTLE = 0.85, 0.6, 0.5, 0.45, 0.3, 0.15
SLOT_WORDS, CLAUSE_WORDS, PASSAGE_WORDS, LEAD_WORDS = 3, 6, 15, 40
BRIEF_WORDS, BOILERPLATE_WORDS, LONG_TEXT_WORDS = 100, 100, 250
# Among this many other edits, a changed fact is put down to the editor too.
EDITS_FOR_A_FACT = 3


def is_copy(pair: Evidence) -> bool:
    return overlaps(pair) and not _shares_only_boilerplate(pair) and not _is_other_event(pair)


def overlaps(pair: Evidence) -> bool:
    shared, on_subject = pair.shared, pair.headlines.on_subject
    # A brief can be shorter than the boilerplate around it.
    is_brief = shared >= max(PASSAGE_WORDS, LITTLE * pair.larger, pair.larger - BOILERPLATE_WORDS)
    if is_brief and on_subject and _is_verbatim(pair):
        return True
    # A round-up that holds a short article also holds other news.
    if shared < SOME * pair.larger:
        return False
    if pair.old.canonical == pair.new.sketch.canonical:
        return True
    same_headline = 0 != pair.old.headline == pair.new.sketch.headline
    if not (on_subject or same_headline) and pair.aligned(LEAD_WORDS) < SOME:
        return shared >= NEARLY_ALL * pair.smaller
    # A long text's rest is only sampled, so less is asked of it if the openings agree.
    is_sampled = pair.smaller >= LONG_TEXT_WORDS and pair.aligned(LONG_TEXT_WORDS) >= HALF
    return shared >= (SAMPLED if is_sampled else MOST) * pair.smaller


def slots_of(pair: Evidence) -> frozenset[int] | None:
    """If both fill one template, give the places of the new text's slots that look like no fact."""
    swaps = [edit.come for edit in pair.changes.edits if edit.gone and edit.come]
    if not swaps or pair.aligned(LONG_TEXT_WORDS) < HALF or not _is_other_event(pair):
        return None
    plain = (each for each in swaps if all(pair.new.kinds[at] < NAME for at in each))
    return frozenset(at for each in plain if len(each) <= SLOT_WORDS for at in each)


def _is_verbatim(pair: Evidence) -> bool:
    """Tell whole shared passages from the phrases that two reports of one event have in common."""
    edited = sum(max(edit.gone, len(edit.come)) for edit in pair.changes.edits)
    return len(pair.tiles) <= 1 + pair.shared / PASSAGE_WORDS and edited <= LITTLE * pair.shared


def differs_by_passage(pair: Evidence) -> bool:
    """Tell whether each text has a passage instead of the other's, which may be its own news."""
    return pair.changes.replaced >= _passage(pair) and not _has_own_text(pair)


def _shares_only_boilerplate(pair: Evidence) -> bool:
    changes, headlines = pair.changes, pair.headlines
    old, new = pair.old, pair.new.sketch
    if 0 != old.headline == new.headline:
        # It may be a standing headline. But another outlet's copy ends in other boilerplate.
        same_lead = changes.replaced_opening < _passage(pair) and _is_verbatim(pair)
        return differs_by_passage(pair) and not (0 != old.outlet != new.outlet != 0 and same_lead)
    if min(headlines.supports, default=1) < HALF:
        return True
    if (headlines.on_subject and not headlines.unrelated) or _has_own_text(pair):
        return False
    # No headline vouches for what the texts share.
    if headlines.unrelated or changes.replaced_opening >= PASSAGE_WORDS:
        return True
    if old.headline and new.headline and pair.shared < LONG_TEXT_WORDS:
        unshared = pair.larger - pair.shared if pair.shared < BRIEF_WORDS else changes.replaced
        return unshared >= CLAUSE_WORDS
    return differs_by_passage(pair)


def _passage(pair: Evidence) -> float:
    return CLAUSE_WORDS if pair.smaller < BRIEF_WORDS else LITTLE * pair.smaller


def _has_own_text(pair: Evidence) -> bool:
    """Tell whether the new text has all that sets the old one apart from others like it."""
    own = set(range(pair.old.own_start, pair.old.own_end))
    return bool(own) and not own.difference(*(tile.old for tile in pair.tiles))


def _is_other_event(pair: Evidence) -> bool:
    old, new = pair.old, pair.new.sketch
    is_reprint = not pair.same_outlet and pair.smaller >= LONG_TEXT_WORDS
    is_next_issue = pair.same_outlet and 0 != old.day != new.day != 0 and pair.changes.total > 0
    return (
        pair.headlines.other_subject
        or (pair.headlines.other_label and not is_reprint)
        or is_next_issue
        or (old.templated and _fills_slots_anew(pair))
        or _has_other_figures(pair)
        or _has_other_names(pair)
    )


def _fills_slots_anew(pair: Evidence) -> bool:
    old, new, changes = pair.old, pair.new.sketch, pair.changes
    if not changes.total:
        # What differs may lie outside the opening.
        return old.size == new.size and old.prose != new.prose and not changes.replaced
    return (
        pair.new.is_caseless
        or changes.figures > 0
        or any(e.touches_fact or min(e.gone, len(e.come)) > CLAUSE_WORDS for e in changes.edits)
    )


def _has_other_figures(pair: Evidence) -> bool:
    """One changed figure is a correction, unless it is all that a brief has to tell."""
    if pair.smaller < BRIEF_WORDS and pair.larger - pair.smaller < SLOT_WORDS:
        return pair.changes.figures > 0
    is_edited = pair.smaller >= LONG_TEXT_WORDS and not pair.new.is_caseless
    return pair.changes.figures > 1 + is_edited * (pair.changes.others // EDITS_FOR_A_FACT)


def _has_other_names(pair: Evidence) -> bool:
    changes, caseless = pair.changes, pair.new.is_caseless
    # Without capitals, a few changes may all be names. Many, and no other sign, are an editor's.
    few = 0 < changes.others <= EDITS_FOR_A_FACT
    if not (few if caseless else EDITS_FOR_A_FACT * changes.names > changes.others):
        return False
    if pair.smaller < LONG_TEXT_WORDS:
        return True
    # A long text from a template names its subject early, or again and again.
    swaps = [edit.come[0] for edit in changes.edits if edit.is_swap and (caseless or edit.names)]
    return len(swaps) > 1 + caseless or any(at < pair.new.lead + LEAD_WORDS for at in swaps)

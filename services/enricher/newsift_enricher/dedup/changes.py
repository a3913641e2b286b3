"""What a new text puts in place of a stored one's words: other facts, or only other wording."""

from collections.abc import Iterator
from typing import NamedTuple

from newsift_enricher.dedup.alignment import WITHOUT_FACT, Gap, Tile, gaps
from newsift_enricher.dedup.fingerprint import FACT, Fingerprint, Sketch
from newsift_enricher.dedup.tokens import CASELESS, CLAUSE, NAME, NUMBER, SENTENCE

SLOT_WORDS, CHANCE_WORDS, TABLE_NUMBERS = 4, 5, 4


class Edit(NamedTuple):
    """An edit within a sentence that both texts have."""

    gone: int
    """The number of the old text's words that the new one lacks here."""
    come: list[int]
    """The places of the words that the new text has instead."""
    figures: list[int]
    """Those among them that are numbers and stand where a fact stood."""
    names: list[int]
    """Likewise for names."""
    touches_fact: bool
    """A fact is gone, or something that may be one is joined to one."""
    is_swap: bool
    """Words stand for words, and all around them is the same."""


class Changes(NamedTuple):
    """A fact that is swapped alike in several places counts once."""

    edits: list[Edit]
    figures: int
    names: int
    others: int
    """In a script without capitals, any of these may be another name."""
    replaced_opening: int
    """Words that each text has of its own before the first shared ones, whichever has fewer."""
    replaced: int
    """Likewise, in all places."""

    @property
    def total(self) -> int:
        return self.figures + self.names + self.others


def changes_of(new: Fingerprint, old: Sketch, tiles: list[Tile], same_outlet: bool) -> Changes:
    found = list(gaps(tiles, old.opening_size, len(new.kinds)))
    edits = [
        _edit(new, old, gap, was, now)
        for gap in found
        for was, now in _edits(gap, new, same_outlet)
    ]
    codes = new.words.codes
    figures = {int(codes[at]) & 0xFF for edit in edits for at in edit.figures}
    if old.figures:
        places = {figure >> 8 for figure in new.figures}
        lost = set(old.figures) - new.figures
        # These are known by their old value, so one that changed in the opening too counts twice.
        figures |= {figure & 0xFF for figure in lost if figure >> 8 in places}
    others = {
        codes[edit.come[0]] if edit.come else number
        for number, edit in enumerate(edits)
        if not (edit.figures or edit.names) or any(new.kinds[at] == CASELESS for at in edit.come)
    }
    replaced = [min(len(gap.old), len(gap.new)) for gap in found]
    return Changes(
        edits,
        len(figures),
        len({codes[edit.names[-1]] for edit in edits if edit.names}),
        len(others),
        min(tiles[0].old.start, min(tile.new.start for tile in tiles)),
        sum(words for words in replaced if words > SLOT_WORDS),
    )


def _edits(gap: Gap, new: Fingerprint, same_outlet: bool) -> Iterator[tuple[range, range]]:
    """Give the parts of a gap that change a shared sentence. Whole sentences come and go freely."""
    was, now, breaks = gap.old, gap.new, new.breaks
    inner = gap.follows_tile and gap.precedes_tile
    # A short line can be a slot by itself. But at the edges, other outlets have other bylines.
    is_slot = max(len(was), len(now)) <= SLOT_WORDS and (inner or same_outlet)
    is_table = new.kinds.count(NUMBER, now.start, now.stop) >= max(TABLE_NUMBERS, len(now) / 4)
    # A dateline ends in a dash or a bracket.
    least = SENTENCE if gap.follows_tile else CLAUSE
    ends = [at for at in range(now.start, now.stop + 1) if breaks[at] >= least]
    if inner and was.start == was.stop and now.start == now.stop:
        # One of a swapped word's two bytes has agreed by chance.
        back = new.kinds[now.start - 1] > new.kinds[now.start]
        yield (
            range(was.start - back, was.start - back + 1),
            range(now.start - back, now.start - back + 1),
        )
    elif (inner and not ends and (was or now)) or (was and now and (is_slot or is_table)):
        yield was, now
    elif ends and (was or inner):
        left, right = ends[0] - now.start, now.stop - ends[-1]
        before = breaks[max(0, now.start - CHANCE_WORDS) : now.start + 1][::-1]
        if gap.follows_tile and left and not _by_chance(left, before):
            yield was[: left + 2], now[: left if inner else min(left, len(was) + 1)]
        after = breaks[now.stop : now.stop + CHANCE_WORDS + 1]
        if gap.precedes_tile and right and not _by_chance(right, after):
            yield was[-right - 2 :], now[-right:]


def _by_chance(unshared: int, breaks: bytes) -> bool:
    """Tell whether two sentences only begin or end alike, given the breaks from the gap outward."""
    return not breaks[0] and any(each >= SENTENCE for each in breaks[:unshared])


def _edit(new: Fingerprint, old: Sketch, gap: Gap, was: range, now: range) -> Edit:
    was_bytes = old.opening[was.start : was.stop].translate(WITHOUT_FACT)
    now_bytes = new.sequence[now.start : now.stop]
    gone = _unmatched(was, was_bytes, now_bytes, _beside_tiles(gap, gap.old))
    come = _unmatched(now, now_bytes, was_bytes, _beside_tiles(gap, gap.new))
    fact_gone = any(old.opening[at] & FACT for at in gone)
    beside_fact = any(each & FACT for each in old.opening[max(0, was.start - 1) : was.stop + 1])
    figures, names = (
        [at for at in come if fact_gone and new.kinds[at] == kind] for kind in (NUMBER, NAME)
    )
    joined = beside_fact and any(new.kinds[at] >= CASELESS for at in come)
    is_swap = bool(gone and come) and len(was) >= len(gap.old) and len(now) >= len(gap.new)
    return Edit(len(gone), come, figures, names, fact_gone or joined, is_swap)


def _beside_tiles(gap: Gap, words: range) -> list[int]:
    return [words.start] * gap.follows_tile + [words.stop - 1] * gap.precedes_tile


def _unmatched(words: range, own: bytes, others: bytes, sure: list[int]) -> list[int]:
    """Leave out pairs of words that the other side has too, though they make no tile."""
    kept = {at for at, pair in enumerate(own, words.start) if pair in others}
    return [at for at in words if at in sure or not {at, at + 1} & kept] or list(words)

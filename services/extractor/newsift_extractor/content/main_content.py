"""Finding the main content: the box that holds the article, by its weight of prose."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice

from newsift_extractor.markup.layout import HEADINGS, Box, Layout, Line
from newsift_extractor.markup.roles import FOREIGN, Role
from newsift_extractor.metadata.structured_data import Metadata
from newsift_extractor.text import SENTENCE_MARK, ends_sentence

MIN_PROSE = 40
MAX_WIDENING_STEPS = 5
MAX_TEASER_SIZE = 500
MAX_TEASER_LINES = 8
MIN_ENTRIES = 3
MAX_CANDIDATES = 6
# With this much prose or this many lines between the headline and a holder, it counts half.
NEAR_SIZE, NEAR_LINES = 1_000, 60
CLOCK = re.compile(r"(?<![\d:.])[012]?\d[:.h][0-5]\d(?![\d,%])")
LISTS = ("ul", "ol", "blockquote", "dl", "tr", "tbody", "table")
# Boxes with these roles are seldom a body, though one with any other name may be.
ASIDES = frozenset(Role) - {Role.BODY}
# A body's own box is often named for what it also holds: `text-with-ads`, `post-meta`.
LOOSE_NAMES = frozenset({Role.BODY, Role.CLUTTER, Role.BYLINE, Role.DATE, Role.PLAYER})


@dataclass(frozen=True)
class MainContent:
    headline: Line | None
    core: Box
    """The box that directly holds the most prose."""
    body: Box
    """The core, widened until it holds the body's other blocks too."""
    main: Box
    """The body with its headline."""
    is_live: bool
    """The body is a run of timed entries."""


def find_main_content(layout: Layout, headline: Line | None, metadata: Metadata) -> MainContent:
    """Find it, and settle the roles of the layout's boxes and lines."""
    page = layout.boxes[0]
    around = set(headline.pieces[0][1].chain()) if headline else {page}
    declared_live = "LiveBlogPosting" in metadata.schema_types
    if not declared_live:
        _mark_teasers(layout, around)
    layout.hand_down_roles(around | _misnamed(layout))
    weights = _weights(layout, headline, around)
    heaviest = sorted(weights, key=weights.__getitem__, reverse=True)[:MAX_CANDIDATES]
    core = max(
        heaviest, key=lambda box: weights[box] * _nearness(box, layout, headline), default=page
    )
    body = _widen(core, weights, layout)
    # A long introduction may outweigh each entry of a live blog.
    article = headline.block.closest("article", "main") if headline else None
    others = (box for box in heaviest if box.roles <= {Role.BODY} and article in set(box.chain()))
    lists = (_entries(layout, each, around, declared_live) for each in (core, *others))
    if entries := next(filter(None, lists), None):
        introduction = (box for box in heaviest if box in around and box is not page)
        for part in (entries, *islice(introduction, 1)):
            holders = set(part.chain())
            body = next(box for box in body.chain() if box in holders)
    main = next(box for box in body.chain() if box in around)
    if headline is None:
        main = body
    return MainContent(headline, core, body, main, entries is not None)


def is_prose(line: Line) -> bool:
    return line.size * (1 - line.linked) >= MIN_PROSE and line.block.tag not in HEADINGS


def _misnamed(layout: Layout) -> set[Box]:
    """Find the boxes that pass for a player, a byline or a form, but hold the paragraphs too."""
    return {
        box
        for box in layout.boxes
        if box.end - box.start >= 3
        and (box.role in (Role.PLAYER, Role.DATE, Role.BYLINE) or box.tag in ("form", "button"))
        and sum(line.block.tag == "p" and line.size > 120 for line in layout.lines_in(box)) >= 3
    }


def _nearness(holder: Box, layout: Layout, headline: Line | None) -> float:
    """Give a factor that falls with all that stands between the headline and a holder's prose."""
    own = (line for line in layout.lines_in(holder) if is_prose(line) and _holder(line) is holder)
    between = layout.lines[headline.number + 1 : next(own).number] if headline else []
    prose = sum(line.size for line in between if is_prose(line) and line.roles <= {Role.BODY})
    return 1 / (1 + prose / NEAR_SIZE + len(between) / NEAR_LINES)


def _mark_teasers(layout: Layout, spared: set[Box]) -> None:
    """Find each teaser that a linked heading tops, with the few lines that go with it."""
    for line in layout.lines:
        if line.linked > 0.8 and line.size >= 15 and line.block.tag in HEADINGS:
            card = None
            for box in line.block.chain():
                small = (
                    layout.size_of(box) < MAX_TEASER_SIZE
                    and box.end - box.start <= MAX_TEASER_LINES
                )
                if box in spared or not small or _count_paragraphs(layout, box) > 2:
                    break
                card = box
            if card:
                card.role = min(card.role or Role.TEASERS, Role.TEASERS)


def _count_paragraphs(layout: Layout, box: Box) -> int:
    return sum(line.block.parent is box and line.block.tag == "p" for line in layout.lines_in(box))


def _weights(layout: Layout, headline: Line | None, around: set[Box]) -> dict[Box, float]:
    start = headline.number if headline else 0
    weights: dict[Box, float] = defaultdict(float)
    for line in layout.lines:
        if is_prose(line) and FOREIGN.isdisjoint(line.roles) and line is not headline:
            weight = line.size * (1 - line.linked)
            if line.block.tag == "li" or not SENTENCE_MARK.search(line.text):
                weight /= 3
            weight *= 0.3 if line.number < start else 1
            weights[_holder(line)] += weight * (0.1 if line.block.role in ASIDES else 1)
    own_article = headline.block.closest("article") if headline else None
    for holder in weights:
        weights[holder] *= _trust(holder, layout, around, own_article)
    return weights


def _holder(line: Line) -> Box:
    """Give a line's container, skipping the wrappers that some sites put around paragraphs."""
    block = line.block
    if block.tag != "p" and (block.end - block.start > 2 or block.role is Role.BODY):
        return block
    holder = block
    for holder in block.chain():
        if (holder.role is Role.BODY and holder.tag != "p") or (
            holder.end - holder.start > block.end - block.start and holder.tag not in LISTS
        ):
            break
        if holder is not block and block.end - block.start > 2:
            break
    return holder


def _trust(holder: Box, layout: Layout, around: set[Box], own_article: Box | None) -> float:
    """Give a factor for a holder's weight, from its ancestors outside the headline's branch."""
    chain = [box for box in holder.chain() if box not in around]
    trust = 1.0
    if not ASIDES.isdisjoint(holder.roles):
        trust *= 0.3 if holder.roles <= LOOSE_NAMES else 0.15
    elif any(box.role is Role.BODY for box in chain):
        trust *= 2
    if chain and sum("cookie" in line.text for line in layout.lines_in(holder)[:20]) > 1:
        trust *= 0.3
    if chain and own_article and own_article not in chain[-1].chain():
        trust *= 0.05 if any(_has_headline(box, layout) for box in chain) else 0.4
    return trust


def _has_headline(box: Box, layout: Layout) -> bool:
    tags = (line.block.tag for line in layout.lines_in(box) if box.tag == "article")
    return next((tag for tag in tags if tag in ("h1", "h2", "p")), "p") != "p"


def _widen(core: Box, weights: dict[Box, float], layout: Layout) -> Box:
    """Widen the core to an ancestor that adds like blocks, or others that are close and large."""
    alike: dict[Box, float] = defaultdict(float)
    other: dict[Box, float] = defaultdict(float)
    ancestors = set(core.chain())
    ways = _sets_prose_in(core, layout) | {"p"}
    for holder, weight in weights.items():
        if Role.TEASERS in holder.roles - core.roles:
            continue
        is_peer = holder in ancestors or _kind(holder) == _kind(core)
        is_peer = is_peer or _are_sections(holder, core)
        totals = alike if is_peer and _sets_prose_in(holder, layout) & ways else other
        for box in islice(holder.chain(), None if totals is alike else 3):
            totals[box] += weight
    body = last = core
    # Wrappers, and the boxes of unclosed tags, add no line and count as no step.
    steps = 0
    while last.parent and last.tag != "article" and steps < MAX_WIDENING_STEPS:
        inner, last = last, last.parent
        if (last.start, last.end) == (inner.start, inner.end):
            continue
        gain = (6 if steps < 4 else 2) * (alike[last] - alike[body])
        gain += max(other[last] - other[body], 0) if steps < 3 else 0
        if gain > 0.6 * (alike[body] + other[body]):
            body = last
        steps += 1
    return body


def _are_sections(one: Box, other: Box) -> bool:
    """Tell whether two boxes are in plain sections of one article that stand side by side."""
    first, second = one.closest("section", "article"), other.closest("section", "article")
    return bool(
        first
        and second
        and first.tag == second.tag == "section"
        and first is not second
        and first.parent is second.parent
        and first.closest("article")
        and one.roles <= {Role.BODY}
    )


def _sets_prose_in(holder: Box, layout: Layout) -> set[str]:
    """Give the tags of the blocks in which a holder has its own prose."""
    own = (line for line in layout.lines_in(holder) if is_prose(line) and _holder(line) is holder)
    return {line.block.tag for line in own if ends_sentence(line.text)}


def _kind(box: Box) -> tuple[str, list[str]]:
    return box.tag, box.classes.split()[:1]


def _entries(layout: Layout, core: Box, around: set[Box], declared_live: bool) -> Box | None:
    """Find the list of a live blog: like boxes with a time each, one of which has the core."""
    for entry in [box for box in core.chain() if box not in around][:MAX_WIDENING_STEPS]:
        if entry.parent is None:
            break
        siblings = (box for box in entry.parent.children if box.end > box.start)
        peers = [box for box in siblings if _kind(box) == _kind(entry)]
        timed = [box for box in peers if _is_entry(box, layout, declared_live)]
        if len(timed) >= max(MIN_ENTRIES - declared_live, len(peers) / 2):
            return entry.parent
    return None


def _is_entry(box: Box, layout: Layout, declared_live: bool) -> bool:
    lines = layout.lines_in(box)
    if any(line.block.tag == "h1" for line in lines) or not any(map(is_prose, lines)):
        return False
    stamps = (line for line in lines[:3] + lines[-2:] if line.size < 80)
    return declared_live or any(
        CLOCK.search(each.text) or Role.DATE in each.roles for each in stamps
    )

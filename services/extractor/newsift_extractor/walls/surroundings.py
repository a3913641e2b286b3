"""Sorting a page's lines by where they stand, as a notice counts only where a wall would be."""

import re
from collections.abc import Sequence

from newsift_extractor.content.main_content import MainContent
from newsift_extractor.content.paragraphs import Paragraph
from newsift_extractor.markup.layout import HEADINGS, Box, Layout
from newsift_extractor.markup.roles import FOREIGN, Role
from newsift_extractor.metadata.headline import metadata_titles
from newsift_extractor.metadata.structured_data import Metadata, strings
from newsift_extractor.phrases import Languages
from newsift_extractor.text import count_words
from newsift_extractor.walls.rules import Surroundings

LINES_AT_CUT = 12
MAX_OFFER_SIZE = 800
OFFER_NAME = re.compile(r"paywall|regwall|pay-wall", re.IGNORECASE)
BLURRED = re.compile(r"\b(?:blurred|obfuscated|scrambled)\b")
MARGINS = FOREIGN | {Role.MENU, Role.TEASERS}
# With either of these, a page without an article is no shell that a later fetch might fill.
FILLED_HEADINGS = 6
FILLED_SIZE = 3_000


def surroundings_of(
    layout: Layout,
    content: MainContent,
    paragraphs: Sequence[Paragraph],
    metadata: Metadata,
    languages: Languages,
) -> Surroundings:
    numbers = [each.line.number for each in paragraphs if each.line]
    top = content.headline.number + 1 if content.headline else content.body.start
    end = numbers[-1] + 1 if numbers else top
    shown = [line for line in layout.lines if FOREIGN.isdisjoint(line.roles)]
    column = [line for line in shown if MARGINS.isdisjoint(line.roles)]
    after = [line for line in shown if line.number >= end and Role.DIALOG not in line.roles]
    # A paywall's box may be named like a margin, but is seldom tagged as one outside the article.
    at_cut = [
        line
        for line in after[:LINES_AT_CUT]
        if not line.block.closest("footer", "nav", "aside")
        or (content.main.parent and content.main.holds(line))
    ]
    boxes = (box for line in at_cut[:4] for box in line.block.chain() if box.start > top)
    main = [line for line in layout.lines_in(content.main) if Role.MENU not in line.roles]
    teasers = sum(line.linked > 0 and line.block.tag in HEADINGS for line in main)
    return Surroundings(
        titles=[*metadata_titles(metadata), content.headline.text if content.headline else ""],
        languages=languages,
        beside=[line for line in column if top <= line.number < end] + at_cut,
        in_dialogs=[line.text for line in column if Role.DIALOG in line.roles],
        elsewhere=[line.text for line in column],
        locked=metadata.is_locked,
        locked_part_sent=_is_in_locked_part(content.core, metadata),
        has_offer=any(_is_offer(box, layout) for box in boxes)
        or bool(BLURRED.search(content.core.classes)),
        declares_article=content.headline is not None
        and (
            bool(metadata.own_items)
            or metadata.meta("og:type") == "article"
            or any(Role.DATE in line.roles for line in main)
        ),
        stated_words=stated_words(metadata),
        asks_consent=sum(line.size for line in shown) < FILLED_SIZE
        and any(box.role is Role.CONSENT for box in layout.boxes),
        is_filled=teasers >= FILLED_HEADINGS or sum(line.size for line in main) > FILLED_SIZE,
    )


def _is_in_locked_part(core: Box, metadata: Metadata) -> bool:
    parts = (part for item in metadata.own_items for part in metadata.linked(item.get("hasPart")))
    selectors = {each for part in parts for each in strings(part.get("cssSelector"))}
    return any(f".{name}" in selectors for box in core.chain() for name in box.classes.split())


def _is_offer(box: Box, layout: Layout) -> bool:
    """Tell a short box that is named as a paywall's. A long one holds the body instead."""
    named = OFFER_NAME.search(f"{box.classes} {box.element.attr('id')}")
    return bool(
        named and layout.size_of(box) < MAX_OFFER_SIZE and box.element.select_one("a, button")
    )


def stated_words(metadata: Metadata) -> int:
    """Give the length of the whole article, as far as the page tells it."""
    counts = (str(item.get("wordCount")) for item in metadata.own_items)
    stated = [int(count) for count in counts if count.isdecimal() and len(count) < 7]
    return max([*stated, *map(count_words, metadata.own("articleBody"))], default=0)

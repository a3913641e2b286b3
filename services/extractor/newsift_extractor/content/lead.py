"""The lead, which many sites set under the headline and apart from the other paragraphs."""

import re

from newsift_extractor.content.main_content import ASIDES, MainContent
from newsift_extractor.content.paragraphs import Paragraph
from newsift_extractor.markup.layout import Layout
from newsift_extractor.text import terms_of, tidy

LEAD_NAME = re.compile(
    r"(?<![a-z])(?:lead|lede|dek|deck|standfirst|intro|vorspann|chap[oe]|strap|excerpt|sub-?head"
    r"|summary|entradilla|bajada|sommario|ingress|perex)",
    re.I,
)
MIN_LEAD_SIZE, MAX_LEAD_SIZE = 60, 800
MAX_LINES = 40
SAME_WORDS = 0.8


def with_lead(
    paragraphs: list[Paragraph], layout: Layout, content: MainContent, description: str | None
) -> list[Paragraph]:
    """Open with a line between headline and body that is named as a lead, or is the description."""
    if content.headline is None or not paragraphs:
        return paragraphs
    for line in layout.lines[content.headline.number + 1 : content.body.start][:MAX_LINES]:
        block = line.block
        if not MIN_LEAD_SIZE <= line.size < MAX_LEAD_SIZE or line.linked > 0.5:
            continue
        if not ASIDES.isdisjoint(line.roles) or block.closest("figure", "h1"):
            continue
        names = f"{block.classes} {block.parent.classes if block.parent else ''}"
        named = LEAD_NAME.search(names)
        if named or (description and _repeats(description, line.text)):
            if any(_repeats(line.text, each.text) for each in paragraphs[:3]):
                break
            return [Paragraph(tidy(line.text), line), *paragraphs]
    return paragraphs


def _repeats(text: str, within: str) -> bool:
    terms = terms_of(text)
    return len(terms & terms_of(within)) > SAME_WORDS * len(terms)

"""The lead, which many sites set under the headline and apart from the other paragraphs."""

import re
from itertools import islice

from lxml.html import HtmlElement

from newsift_extractor.content.boilerplate import without_boilerplate
from newsift_extractor.content.main_content import MainContent
from newsift_extractor.content.regions import Regions, Role
from newsift_extractor.markup import is_phrase, text_of, words_of
from newsift_extractor.walls.notices import notice_in

LEAD_NAME = re.compile(
    r"(?<![a-z])(?:lead|lede|dek|deck|standfirst|intro|vorspann|chapo|strap|excerpt|sub-?head)",
    re.I,
)
LEAD_CHARACTERS = range(60, 800)
MAX_BLOCKS = 80
SAME_WORDS = 0.8


def find_lead(
    content: MainContent, headline: HtmlElement | None, regions: Regions, description: str | None
) -> str | None:
    """Find a block between headline and body that is named as a lead, or is the description."""
    if headline is None:
        return None
    start, end = regions.order[headline], regions.order[content.body]
    blocks = content.main.iter("p", "div", "h2", "h3")
    between = (block for block in blocks if start < regions.order[block] < end)
    for block in islice(between, MAX_BLOCKS):
        if not all(map(is_phrase, block)) or len(text := text_of(block)) not in LEAD_CHARACTERS:
            continue
        if regions.inside(block, *Role) or block.xpath("ancestor::a|ancestor::figure"):
            continue
        names = " ".join(block.xpath("@class|../@class"))
        if LEAD_NAME.search(names) or (description and _repeats(description, text)):
            return text if without_boilerplate([text]) and not notice_in(text) else None
    return None


def with_lead(lead: str | None, paragraphs: list[str]) -> list[str]:
    if lead is None or any(_repeats(lead, paragraph) for paragraph in paragraphs[:3]):
        return paragraphs
    return [lead, *paragraphs]


def _repeats(text: str, within: str) -> bool:
    words = words_of(text)
    return len(words & words_of(within)) > SAME_WORDS * len(words)

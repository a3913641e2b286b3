"""The story's text: find the column that holds it, clear the rest away, and let trafilatura read."""

from collections import Counter
from dataclasses import dataclass

from lxml import etree
from lxml.html import HtmlElement
from trafilatura import bare_extraction
from trafilatura.settings import Extractor

from newsift_extractor.markup import drop, tidy
from newsift_extractor.regions import FOREIGN, Regions, Role

OPTIONS = Extractor(output_format="python", fast=True, comments=False, precision=True)
INLINE = frozenset(
    [
        "a",
        "b",
        "strong",
        "i",
        "em",
        "u",
        "span",
        "font",
        "br",
        "sup",
        "sub",
        "small",
        "mark",
        "abbr",
        "cite",
        "q",
        "time",
    ]
)
MIN_PROSE = 40


@dataclass(frozen=True)
class Column:
    core: HtmlElement
    """The element that directly holds the most prose."""
    story: HtmlElement
    """The core, widened until it holds the story's other blocks too."""
    main: HtmlElement
    """The story with its headline."""


def find_column(body: HtmlElement, headline: HtmlElement | None, regions: Regions) -> Column:
    prose = _prose(body)
    start = 0 if headline is None else regions.order[headline]
    around = set() if headline is None else set(headline.iterancestors())
    weights: dict[HtmlElement, float] = Counter()  # type: ignore[assignment]
    for block, length in prose.items():
        holder = _holder(block)
        weights[holder] += length * (0.3 if regions.order[block] < start else 1)
    for holder in weights:
        chain = [each for each in (holder, *holder.iterancestors()) if each not in around]
        if any(each in regions.roles for each in chain):
            weights[holder] *= 0.25
        if headline is not None and _in_another_story(chain, headline):
            weights[holder] *= 0.2
    core = max(weights, key=weights.__getitem__, default=body)
    story = _widen(core, weights, body)
    main = next((each for each in (story, *story.iterancestors()) if each in around), story)
    return Column(core, story, main)


def _prose(body: HtmlElement) -> dict[HtmlElement, int]:
    """Measure each block's own running text, outside links."""
    prose = {}
    for block in body.iter("p", "div", "td", "section", "article", "li", "body", "span", "font"):
        if block.tag in INLINE and block.find("br") is None:
            continue
        length = len((block.text or "").strip())
        for child in block:
            length += len((child.tail or "").strip())
            if child.tag in INLINE and child.tag != "a" and child.find("a") is None:
                length += len(child.text_content().strip())
        if length >= MIN_PROSE and next(block.iterancestors("a"), None) is None:
            prose[block] = length // 3 if block.tag == "li" else length
    return prose


def _holder(block: HtmlElement) -> HtmlElement:
    """Climb out of the wrappers that some sites put around each paragraph."""
    if block.tag != "p" and len(block.findall("br")) > 1:
        return block
    parent = block.getparent()
    while parent is not None and parent.tag != "html":
        block, parent = parent, parent.getparent()
        if len(block) > 1 and block.tag not in ("ul", "ol", "blockquote"):
            break
    return block


def _in_another_story(chain: list[HtmlElement], headline: HtmlElement) -> bool:
    if not chain or next(headline.iterancestors("article"), None) is None:
        return False
    meeting = chain[-1].getparent()
    return meeting is not None and not meeting.xpath("ancestor-or-self::article")


def _widen(core: HtmlElement, weights: dict[HtmlElement, float], body: HtmlElement) -> HtmlElement:
    totals: dict[HtmlElement, float] = Counter()  # type: ignore[assignment]
    kind = (core.tag, core.get("class"))
    for holder, weight in weights.items():
        alike = (holder.tag, holder.get("class")) == kind
        for each in (holder, *holder.iterancestors()):
            totals[each] += weight * (4 if alike and holder is not core else 1)
    story = core
    for steps, ancestor in enumerate(core.iterancestors()):
        if ancestor.tag == "html" or steps > 5:
            break
        if totals[ancestor] > 1.5 * totals[story]:
            story = ancestor
    return story


def clear_foreign(regions: Regions) -> None:
    drop(regions.of(*FOREIGN))


def read_story(column: Column, headline: HtmlElement | None, regions: Regions) -> list[str]:
    """Give the paragraphs. This takes the story out of the page."""
    spared = {column.core, *column.core.iterancestors()}
    whole = len(column.story.text_content())
    inner = set(column.story.iter())
    drop(
        element
        for element in regions.roles
        if element in inner
        and element not in spared
        and not _within_sentence(element)
        and (
            regions.roles[element] in (Role.MENU, Role.TEASERS)
            or len(element.text_content()) < 0.4 * whole
        )
    )
    if headline is not None and headline not in spared:
        drop([headline])
    story = column.story
    etree.strip_tags(story, "time")
    for element in spared & inner:
        element.tag = "div"
        element.attrib.clear()
    for element in story.iter("p"):
        element.attrib.clear()
    page = story.makeelement("html")
    story.tail = None
    story.set("itemprop", "articleBody")
    etree.SubElement(page, "body").append(story)
    document = bare_extraction(page, options=OPTIONS)
    text = "" if document is None or isinstance(document, dict) else document.text or ""
    return [line for line in map(tidy, text.splitlines()) if line]


def _within_sentence(element: HtmlElement) -> bool:
    parent = element.getparent()
    return (
        element.tag in INLINE
        and parent is not None
        and parent.tag == "p"
        and len(element.text_content()) < 0.5 * len(parent.text_content())
    )

"""Finding the main content: the element that holds the article, by its weight of prose."""

import re
from collections import defaultdict
from dataclasses import dataclass

from lxml.html import HtmlElement

from newsift_extractor.content.regions import Regions, Role
from newsift_extractor.markup import INLINE, is_phrase

MIN_PROSE = 40
MAX_WIDENING_STEPS = 9
BLOCKS = ("p", "div", "td", "section", "article", "li", "body", "span", "font", "pre")
SENTENCE_END = re.compile(r"[.!?。！？؟।…:]|[\u0e00-\u0e7f]")


@dataclass(frozen=True)
class MainContent:
    core: HtmlElement
    """The element that directly holds the most prose."""
    body: HtmlElement
    """The core, widened until it holds the body's other blocks too."""
    main: HtmlElement
    """The body with its headline."""


def find_main_content(
    page: HtmlElement, headline: HtmlElement | None, regions: Regions
) -> MainContent:
    start = 0 if headline is None else regions.order[headline]
    around = set() if headline is None else set(headline.iterancestors())
    weights: dict[HtmlElement, float] = defaultdict(float)
    for block, length in _prose(page).items():
        weight = length * (0.3 if regions.order[block] < start else 1)
        weights[_holder(block)] += weight * (0.1 if block in regions.roles else 1)
    own_article = None if headline is None else next(headline.iterancestors("article"), None)
    for holder in weights:
        chain = [each for each in (holder, *holder.iterancestors()) if each not in around]
        weights[holder] *= _trust(chain, regions, own_article)
    core = max(weights, key=weights.__getitem__, default=page)
    body = _widen(core, weights, regions)
    main = next((each for each in (body, *body.iterancestors()) if each in around), body)
    return MainContent(core, body, main)


def holds_prose(element: HtmlElement) -> bool:
    return any(len(each.text_content()) > 3 * MIN_PROSE for each in element.iter("p"))


def _trust(chain: list[HtmlElement], regions: Regions, own_article: HtmlElement | None) -> float:
    """Give a factor for a block's weight, from its ancestors outside the headline's branch."""
    trust = 1.0
    if any(each in regions.roles for each in chain):
        trust *= 0.15
    elif not regions.bodies.isdisjoint(chain):
        trust *= 2
    if chain and own_article is not None:
        meeting = chain[-1].getparent()
        within = meeting is own_article or own_article in chain[-1].iterancestors("article")
        if not within:
            trust *= 0.05 if any(_has_headline(each) for each in chain) else 0.4
    return trust


def _has_headline(element: HtmlElement) -> bool:
    first = next(element.iter("h1", "h2", "p"), None) if element.tag == "article" else None
    return first is not None and first.tag != "p"


def _prose(page: HtmlElement) -> dict[HtmlElement, float]:
    """Measure each block's own running text, outside links."""
    prose: dict[HtmlElement, float] = {}
    for block in page.iter(*BLOCKS):
        if block.tag in INLINE and block.find("br") is None:
            continue
        pieces = [block.text or ""]
        for child in block:
            if is_phrase(child) and next(child.iter("a"), None) is None:
                pieces.append(child.text_content())
            pieces.append(child.tail or "")
        text = "".join(pieces).strip()
        if len(text) < MIN_PROSE or next(block.iterancestors("a"), None) is not None:
            continue
        length = len(" ".join(text.split()))
        if length >= MIN_PROSE:
            running = block.tag != "li" and SENTENCE_END.search(text)
            prose[block] = length if running else length / 3
    return prose


def _holder(block: HtmlElement) -> HtmlElement:
    """Give a block's container, skipping the wrappers that some sites put around paragraphs."""
    if block.tag != "p" and (len(block.findall("br")) > 1 or block.get("itemprop")):
        return block
    parent = block.getparent()
    while parent is not None and parent.tag != "html":
        block, parent = parent, parent.getparent()
        if len(block) > 1 and block.tag not in ("ul", "ol", "blockquote"):
            break
    return block


def _widen(core: HtmlElement, weights: dict[HtmlElement, float], regions: Regions) -> HtmlElement:
    """Widen the core to an ancestor that adds like blocks, or others that are close and large."""
    alike: dict[HtmlElement, float] = defaultdict(float)
    other: dict[HtmlElement, float] = defaultdict(float)
    line = set(core.iterancestors())
    for holder, weight in weights.items():
        if holder is not core and regions.inside(holder, Role.TEASERS, until=line):
            continue
        totals = (
            alike if _tag_and_class(holder) == _tag_and_class(core) or holder in line else other
        )
        for depth, each in enumerate((holder, *holder.iterancestors())):
            totals[each] += weight if totals is alike or depth <= 2 else 0
    body = last = core
    for steps, ancestor in enumerate(core.iterancestors()):
        if ancestor.tag == "html" or steps >= MAX_WIDENING_STEPS or last.tag == "article":
            break
        gain = (6 if steps < 5 else 2) * (alike[ancestor] - alike[body])
        gain += max(other[ancestor] - other[body], 0) if steps < 4 else 0
        if gain > 0.6 * (alike[body] + other[body]):
            body = ancestor
        last = ancestor
    return body


def _tag_and_class(holder: HtmlElement) -> tuple[object, ...]:
    return holder.tag, holder.get("class", "").split()[:1]

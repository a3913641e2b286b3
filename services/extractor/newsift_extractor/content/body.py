"""The body's text: clear the clutter from the main content, and let trafilatura read the rest."""

from lxml import etree
from lxml.html import HtmlElement
from trafilatura import bare_extraction
from trafilatura.settings import Extractor

from newsift_extractor.content.main_content import MIN_PROSE, MainContent
from newsift_extractor.content.regions import Regions, Role
from newsift_extractor.markup import INLINE, drop, is_phrase, outermost, text_of, tidy
from newsift_extractor.text import FULL_STOPS, count_words
from newsift_extractor.walls.rules import BRIEF_WORDS

OPTIONS = Extractor(output_format="python", fast=True, comments=False, precision=True)
# A part with a suspect name that holds more of the text than this is the body after all.
MAX_CLUTTER_SHARE = 0.4
MIN_POINTER_WORDS = 4
# trafilatura drops these too, but only after it has tried each of its rules on them.
WORDLESS = ("img", "picture", "source", "meta", "link", "input", "iframe")
EMPHASIS = ("span", "b", "strong", "i", "em", "u")


def read_body(content: MainContent, headline: HtmlElement | None, regions: Regions) -> list[str]:
    """Give the paragraphs. This takes the body out of the page."""
    body = content.body
    # With nothing better on the page, a teaser or a box would be taken for the headline's body.
    in_margin = regions.inside(content.core, Role.TEASERS, Role.CLUTTER, Role.CAPTION)
    in_margin |= bool(content.core.xpath("ancestor-or-self::footer"))
    if in_margin and count_words(content.core.text_content()) < BRIEF_WORDS:
        return []
    spared = {content.core, *content.core.iterancestors()}
    inner = set(body.iter())
    drop(_clutter(body, inner - spared, regions))
    if headline is not None and headline not in spared:
        drop([headline])
    drop([each for each in body.iter("p", "li") if each not in spared and _is_pointer(each)])
    headings = {text_of(heading) for heading in body.iter("h2", "h3", "h4", "h5", "h6")}
    etree.strip_tags(body, "time")
    for span in body.iter("span"):
        # Some sites let a style sheet make the line break.
        if not span.text and not len(span) and "br" in span.get("class", "").split():
            span.tag = "br"
    for holder in list(body.iter("div", "section", "article", "span", "font", "body")):
        if holder is content.core or holder.tag not in INLINE:
            _wrap_loose_text(holder)
    for element in spared & inner:
        element.tag = "div"
    # Names have been judged already; trafilatura would only spend time on them.
    for element in body.iter():
        element.attrib.clear()
    etree.strip_elements(body, *WORDLESS, with_tail=False)
    etree.strip_tags(body, *EMPHASIS)
    page = body.makeelement("html")
    body.tail = None
    body.set("itemprop", "articleBody")
    etree.SubElement(page, "body").append(body)
    document = bare_extraction(page, options=OPTIONS)
    text = "" if document is None or isinstance(document, dict) else document.text or ""
    lines = list(filter(None, map(tidy, text.splitlines())))
    # A page may hold a paragraph twice, once for each width of screen. Short lines do recur.
    once = {line if len(line) >= MIN_PROSE else index: line for index, line in enumerate(lines)}
    paragraphs = list(once.values())
    # What these stood over has been cleared away.
    while paragraphs and paragraphs[-1] in headings and not paragraphs[-1].endswith(FULL_STOPS):
        paragraphs.pop()
    return paragraphs


def _is_pointer(block: HtmlElement) -> bool:
    """Tell whether a line is only the linked headline of another page."""
    links = [link for link in block.iter("a") if not link.get("href", "#").startswith("#")]
    linked = " ".join(link.text_content() for link in links).strip()
    words = count_words(linked)
    return (
        words >= MIN_POINTER_WORDS
        and count_words(block.text_content()) <= 1.1 * words
        and not linked.endswith(FULL_STOPS)
    )


def _clutter(body: HtmlElement, suspects: set[HtmlElement], regions: Regions) -> list[HtmlElement]:
    most = MAX_CLUTTER_SHARE * len(body.text_content())
    posts = [each for each in body.iter("blockquote") if "twitter" in each.get("class", "")]
    embeds = {each for post in posts for each in (post, *post.iterancestors())}
    found = {
        element: role
        for element, role in regions.roles.items()
        if element in suspects
        and element not in embeds
        and not _within_sentence(element)
        and not (role is Role.TEASERS and _carries_on(element))
    }
    slides = [element for element, role in found.items() if role is Role.GALLERY]
    in_slides = sum(count_words(each.text_content()) for each in outermost(slides))
    # A gallery is beside the point, unless the article is told in it.
    told_in_slides = (
        in_slides and count_words(body.text_content()) - in_slides < BRIEF_WORDS < in_slides
    )
    return [
        element
        for element, role in found.items()
        if role in (Role.MENU, Role.TEASERS, Role.CAPTION)
        or (not told_in_slides if role is Role.GALLERY else len(element.text_content()) < most)
    ]


def _carries_on(element: HtmlElement) -> bool:
    """Tell the folded rest of a body from teasers, which are also named "read more"."""
    paragraphs = [
        each.text_content() for each in element.iterchildren("p") if each.find("a") is None
    ]
    return element.tag == "div" and sum(len(text) > 120 for text in paragraphs) >= 3


def _wrap_loose_text(holder: HtmlElement) -> None:
    """Make paragraphs of sentences that only line breaks set apart, which trafilatura may skip."""
    if (
        sum(len((text or "").strip()) for text in (holder.text, *(c.tail for c in holder)))
        < MIN_PROSE
    ):
        return
    paragraph = holder.makeelement("p")
    paragraph.text, holder.text = holder.text, None
    holder.insert(0, paragraph)
    for child in holder[1:]:
        if child.tag != "br" and is_phrase(child):
            paragraph.append(child)
        else:
            paragraph = holder.makeelement("p")
            paragraph.text, child.tail = child.tail, None
            child.addnext(paragraph)


def _within_sentence(element: HtmlElement) -> bool:
    parent = element.getparent()
    return (
        element.tag in INLINE
        and parent is not None
        and parent.tag == "p"
        and len(element.text_content()) < 0.5 * len(parent.text_content())
    )

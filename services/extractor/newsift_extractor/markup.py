"""Parsing a page once, and reading text out of its elements."""

import html
import re
import unicodedata
from collections.abc import Iterable, Iterator

from lxml.html import HtmlElement
from trafilatura import load_html
from w3lib.encoding import html_to_unicode

from newsift_extractor.refusal import Refusal
from newsift_shared.limits import MAX_PAGE_BYTES, MEGABYTE

# The largest real pages have some tens of thousands.
MAX_TAGS = 200_000

PAGE_TYPES = re.compile(r"html|text/plain|/xml|octet-stream|^\s*$", re.IGNORECASE)
HTML_TAG = re.compile(r"<(?:!doctype html|html|head|body|div|p|h1|article|script)[\s>]", re.I)
FEED_TAG = re.compile(r"<(?:rss|feed|rdf:rdf|urlset|sitemapindex|opml|svg)[\s>]", re.I)
TAG = re.compile(r"</?[a-zA-Z][^<>]{0,2000}>")
# Control codes, halves of surrogate pairs, soft hyphens and spaces of no width.
INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\u2060\ufeff\ud800-\udfff]")
INLINE = frozenset(
    {"a", "b", "strong", "i", "em", "u", "span", "font", "br", "sup", "sub", "small", "mark"}
    | {"abbr", "cite", "q", "time", "code"}
)


def parse(body: bytes, content_type: str | None) -> HtmlElement:
    if len(body) > MAX_PAGE_BYTES:
        raise Refusal("too_large", f"The page is larger than {MAX_PAGE_BYTES // MEGABYTE} MB.")
    if not PAGE_TYPES.search(content_type or ""):
        raise Refusal("not_html", f"The content type is {(content_type or '')[:100]}.")
    if body.count(b"<") > MAX_TAGS:
        raise Refusal("too_large", f"The page has more than {MAX_TAGS:,} tags.")
    _, source = html_to_unicode(content_type, body)
    if not source.strip():
        raise Refusal("empty", "The page is blank.")
    first = HTML_TAG.search(source)
    if not first or FEED_TAG.search(source, 0, first.start()) or source.startswith("%PDF"):
        raise Refusal("not_html", "The content is not an HTML page.")
    # trafilatura takes what does not open with <html> for a fragment, and may refuse it.
    opening = "" if "html" in source[:50].lower() else "<html>"
    tree = load_html(opening + source)
    if tree is None:
        raise Refusal("empty", "The page is blank.")
    return tree.getroottree().getroot()


def tidy(text: str) -> str:
    """Give one line of normalised text."""
    return unicodedata.normalize("NFC", " ".join(INVISIBLE.sub("", text).split()))


def plain(text: str) -> str:
    """Give one line from a value that may hold entities and tags, as metadata often does."""
    return tidy(TAG.sub(" ", html.unescape(text)))


def text_of(element: HtmlElement) -> str:
    return tidy(element.text_content())


def spaced_text_of(element: HtmlElement) -> str:
    """Give the text with its pieces apart, as a style sheet may show them."""
    return tidy(" ".join(element.itertext()))


def is_phrase(element: HtmlElement) -> bool:
    """Tell whether this runs within a line. Some sites wrap whole pages in a span."""
    return element.tag in INLINE and (
        not len(element) or all(each.tag in INLINE for each in element.iterdescendants())
    )


def lines_of(element: HtmlElement) -> Iterator[str]:
    """Give each block's own text, with its links and emphasis."""
    for block in element.iter():
        if not is_phrase(block):
            pieces = [block.text or ""]
            for child in block:
                pieces += [child.text_content() if is_phrase(child) else " ", child.tail or ""]
            if line := " ".join("".join(pieces).split()):
                yield line


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def drop(elements: Iterable[HtmlElement]) -> None:
    for element in elements:
        if element.getparent() is not None:
            element.drop_tree()


def outermost(elements: list[HtmlElement]) -> list[HtmlElement]:
    among = set(elements)
    return [element for element in elements if among.isdisjoint(element.iterancestors())]

"""Decoding and parsing a page, as a browser would."""

import re

import turbohtml
from turbohtml import Comment, Document, Element, Node
from turbohtml.detect import detect

from newsift_extractor.refusal import Refusal
from newsift_shared.limits import MAX_PAGE_BYTES, MEGABYTE

# The largest real pages have some tens of thousands.
MAX_TAGS = 200_000

PAGE_TYPES = re.compile(r"html|text/plain|/xml|octet-stream|^\s*$", re.IGNORECASE)
LABEL = re.compile(rb"(?:charset|encoding) ?= ?\W?([\w-]{1,20})", re.IGNORECASE)
C1_CONTROL = re.compile(rb"\xc2[\x80-\x9f]")
MAX_CONTROLS = 10
MAX_STRAY_SHARE = 0.05
LATIN = re.compile(r"windows-125[02478]|ISO-8859-(?:[234]|1\d)")
# Servers call any page Latin-1 by default, which lacks letters of these languages.
LATIN_1 = "windows-1252"
BEYOND_LATIN_1 = re.compile(
    rb"<html[^>]{0,999}lang=\W?(?:cs|hr|hu|lt|lv|pl|ro|sk|sl|tr|vi)\b", re.I
)
HTML_TAG = re.compile(r"<(?:!doctype html|html|head|body|div|p|h1|article|script)[\s>]", re.I)
FEED_TAG = re.compile(r"<(?:rss|feed|rdf:rdf|urlset|sitemapindex|opml|svg)[\s>]", re.I)
# XHTML may close these in the opening tag. Read as HTML, they would swallow the rest of the page.
SELF_CLOSED = re.compile(
    r"<(script|iframe|textarea|title|style|noscript|video|audio|object|canvas)\b([^<>]{0,2000})/>"
)
NO_PART_OF_TEXT = (
    *("a", "aside", "nav", "footer", "figure", "figcaption"),
    *("video", "audio", "object", "select", "template"),
)
RAW_TEXT = ("script", "style", "iframe", "textarea", "title", "noscript", "noembed", "xmp")


def decode(body: bytes, content_type: str | None) -> str:
    """Give the text of a page. Its bytes count for more than the charset that it claims."""
    text = body.decode("utf-8-sig", "replace")
    # Control codes all over: a tool took the page for Latin-1, and saved that as UTF-8.
    if len(C1_CONTROL.findall(body)) > MAX_CONTROLS and max(text) <= "\xff":
        return decode(text.encode("latin-1"), content_type)
    # Many UTF-8 pages have a few stray bytes, for which every detector rules UTF-8 out.
    # ISO-2022-JP is all ASCII, and switches scripts by an escape.
    if _stray_share(text) <= 0.5 and not (text.isascii() and "\x1b$" in text):
        return text
    found = detect(unlabelled := LABEL.sub(b"", body))
    # Statistics tell scripts apart, but a label is the better guide among the Latin alphabets.
    if LATIN.fullmatch(found.encoding or ""):
        labels = LABEL.findall((content_type or "").encode() + b" " + body)
        named = [each for each in labels if b"utf" not in each.lower()][:2]
        claims = [detect(b"<meta charset=%b>%b" % (each, unlabelled)) for each in named]
        for claim in sorted(claims, key=lambda each: each.encoding == LATIN_1):
            text = body.decode(claim.codec or "utf-8", "replace")
            is_default = claim.encoding == LATIN_1 and BEYOND_LATIN_1.search(body)
            if _stray_share(text) < MAX_STRAY_SHARE and not is_default:
                return text
    return body.decode(found.codec or "utf-8", "replace")


def _stray_share(text: str) -> float:
    """Give the share of the characters beyond ASCII that could not be decoded."""
    if "\ufffd" not in text:
        return 0
    return text.count("\ufffd") / (len(text) - len(text.encode("ascii", "ignore")))


def page_source(body: bytes, content_type: str | None) -> str:
    """Decode a page, or refuse what is none."""
    if len(body) > MAX_PAGE_BYTES:
        raise Refusal("too_large", f"The page is larger than {MAX_PAGE_BYTES // MEGABYTE} MB.")
    if not PAGE_TYPES.search(content_type or ""):
        raise Refusal("not_html", f"The content type is {(content_type or '')[:100]}.")
    source = decode(body, content_type)
    if not source or source.isspace():
        raise Refusal("empty", "The page is blank.")
    first = HTML_TAG.search(source)
    if not first or FEED_TAG.search(source, 0, first.start()) or source.startswith("%PDF"):
        raise Refusal("not_html", "The content is not an HTML page.")
    return source


def parse(source: str) -> Document:
    if len(source) > MAX_TAGS and source.count("<") > MAX_TAGS:
        raise Refusal("too_large", f"The page has more than {MAX_TAGS:,} tags.")
    return turbohtml.parse(SELF_CLOSED.sub(r"<\1\2></\1>", source), positions=False, scripting=True)


def swallows_text(holder: Element, source: str) -> bool:
    """Tell whether a box ends with paragraphs in a tag that shows no text and was never closed."""
    last = holder.select_one(":scope > :last-child")
    if last is None or last.tag not in NO_PART_OF_TEXT or len(re.findall("<p[ >]", last.html)) < 2:
        return False
    lower = source.lower()
    return len(re.findall(rf"<{last.tag}[\s>]", lower)) > lower.count(f"</{last.tag}>")


def ends_early(document: Document, source: str) -> bool:
    """Tell whether the source stops within its text, or an unclosed tag swallowed the rest."""
    last: Node = document
    while len(last):
        last = last[len(last) - 1]
    parent = last.parent
    if isinstance(last, Comment):
        return "</p>" in last.data and "-->" not in source[-len(last.data) :]
    if isinstance(parent, Element) and parent.tag in RAW_TEXT:
        return "</p>" in last.text and f"</{parent.tag}" not in source[-len(last.text) :].lower()
    return not re.search(r"(?i)</(?:html|body)>|>\s*$", source[-20_000:])

"""A lenient, streaming XML parser for real feeds. No entity is ever expanded.

libxml2 will not do: after one flaw it drops every later `&amp;`, which silently changes links.
"""

import html
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from html.entities import html5

from newsift_crawler.listings.links import CONTROL_CODES, MAX_CONTENT_BYTES, ListingError

# Bounds the tree of one entry, and of whatever stands between two.
MAX_ENTRY_TAGS = 100_000
MAX_NESTING = 100
# Nothing that is kept is longer, even with its markup escaped. The rest is not even decoded.
MAX_TEXT_BYTES = 2 * MAX_CONTENT_BYTES
# Unescaped HTML, in which these are often left open.
HTML = frozenset(("br", "hr", "img", "input", "li", "meta", "p", "td", "tr", "wbr"))
MARKUP = re.compile(
    rb"<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<[!?][^<>]*+>"
    rb"|<(?P<closing>/)?(?P<name>[a-zA-Z_][\w.:-]*+)"
    rb"""(?P<rest>(?:=\s*+"[^"]{0,9999}+"|=\s*+'[^']{0,9999}+'|[^<>])*+)>?""",
    re.DOTALL,
)
ATTRIBUTE = re.compile(r"""\s([\w.:-]++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")
REFERENCE = re.compile(r"&#?\w{1,32};")


@dataclass(slots=True)
class Element:
    """An element. Names are in lower case and without prefix, as feeds are careless with both."""

    name: str
    prefix: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    parent: "Element | None" = None
    content: "list[Element | str]" = field(default_factory=list)
    start: int = 0
    end: int = 0
    """Where its content stands in the document."""

    def markup(self, document: bytes) -> str:
        """Give the HTML that it holds, whether that is escaped or not."""
        return _text(document, self.start, self.end) if self.children else self.text

    @property
    def text(self) -> str:
        parts = (each if isinstance(each, str) else f" {each.text} " for each in self.content)
        return "".join(parts).strip()

    @property
    def children(self) -> list["Element"]:
        return [each for each in self.content if isinstance(each, Element)]

    def lineage(self) -> list["Element"]:
        """Give the elements from the root down to this one."""
        return [*(self.parent.lineage() if self.parent else ()), self]


def entries(document: bytes, start: int, names: Collection[str]) -> Iterator[Element]:
    """Give each whole element of a UTF-8 document that has one of these names, and forget it."""
    opened: list[Element] = []
    tags = 0
    root = MARKUP.match(document, start)
    vocabulary = ((root and root["name"]) or b"").decode().lower().rpartition(":")[0]
    for found in MARKUP.finditer(document, start):
        if (tags := tags + 1) > MAX_ENTRY_TAGS:
            raise ListingError("too_large", f"An entry has more than {MAX_ENTRY_TAGS:,} tags.")
        if opened and found.start() > start:
            opened[-1].content.append(_unescaped(_text(document, start, found.start())))
        start = found.end()
        if opened and found.start("data") >= 0:
            opened[-1].content.append(_text(document, *found.span("data")))
        for element in _closed_by(found, opened) if found["name"] else ():
            # An extension may use an entry's name for something inside one, as in video:url.
            if element.name in names and element.prefix in ("", "rss", vocabulary):
                yield element
                tags = 0
                for each in opened:
                    each.content.clear()
            elif element.parent:
                element.parent.content.append(element)


def _closed_by(tag: re.Match[bytes], opened: list[Element]) -> list[Element]:
    """Open or close an element. A closing tag also closes whatever was left open inside it."""
    prefix, _, name = tag["name"].decode().lower().rpartition(":")
    if tag["closing"]:
        for depth in reversed(range(len(opened))):
            if opened[depth].name == name:
                for element in opened[depth:]:
                    element.end = tag.start()
                return [opened.pop() for _ in range(len(opened) - depth)]
        return []
    element = Element(name, prefix, parent=opened[-1] if opened else None)
    element.start = element.end = tag.end()
    if rest := tag["rest"]:
        for key, *values in ATTRIBUTE.findall(_text(rest.removesuffix(b"/"), 0, len(rest))):
            element.attributes[key.lower().rpartition(":")[2]] = _unescaped("".join(values))
    if rest.endswith(b"/") or name in HTML or len(opened) == MAX_NESTING:
        return [element]
    opened.append(element)
    return []


def _text(document: bytes, start: int, end: int) -> str:
    part = document[start : min(end, start + MAX_TEXT_BYTES)]
    return part.translate(None, CONTROL_CODES).decode(errors="replace")


def _unescaped(text: str) -> str:
    """Decode character references. They need their semicolon: `&copy=1` is a URL parameter."""
    return REFERENCE.sub(_character, text) if "&" in text else text


def _character(reference: re.Match[str]) -> str:
    text = reference[0]
    return html.unescape(text) if text.startswith("&#") else html5.get(text[1:], text)

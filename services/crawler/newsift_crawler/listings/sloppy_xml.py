"""XML as feeds really write it, read a piece at a time. No entity is ever expanded."""

import re
from collections.abc import Collection, Iterator
from html.entities import html5

from lxml import etree

from newsift_crawler.listings.links import ListingError

Element = etree._Element

BLOCK_BYTES = 65_536
# Bounds the tree of one entry, and of whatever stands between two.
MAX_ENTRY_ELEMENTS = 50_000
CONTROL_CODES = bytes(code for code in range(32) if code not in b"\t\n\r")
FLAWS = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)"
    rb"|&(?!(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});)(?:(?P<entity>\w{1,32};))?"
    # HTML that was not escaped need not be balanced either.
    rb"|(?P<html></?(?i:a|b|br|center|div|em|font|h[1-6r]|i|iframe|img|input|li|meta|ol|p|span"
    rb"|strong|table|t[dhr]|u|ul|wbr)(?:\s[^<>]*)?/?>)"
    rb"|<(?![a-zA-Z_/?])",
    re.DOTALL,
)


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2].rpartition(":")[2].lower()


def text_of(element: Element) -> str:
    return ("".join(element.itertext()) if len(element) else element.text or "").strip()


def entries(document: bytes, names: Collection[str]) -> Iterator[Element]:
    """Give each whole element with one of these names, and then forget it.

    The document is UTF-8 and starts at its root, so it has no DTD.
    """
    parser = etree.XMLPullParser(
        ("end",),
        encoding="utf-8",
        recover=True,
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
    )
    held = 0
    for block in _mended(document):
        try:
            parser.feed(block)
        except etree.XMLSyntaxError as error:
            raise ListingError("unreadable", f"Its XML is broken: {error}") from None
        for _, element in parser.read_events():
            assert isinstance(element, Element)
            held += 1
            if held > MAX_ENTRY_ELEMENTS:
                raise ListingError("too_large", f"An entry has over {held - 1:,} elements.")
            if local_name(element) in names:
                yield element
                if (parent := element.getparent()) is not None:
                    element.clear()
                    del parent[: parent.index(element)]
                held = 0


def _mended(document: bytes) -> Iterator[bytes]:
    pending = bytearray()
    for piece in _pieces(document):
        for start in range(0, len(piece), BLOCK_BYTES):
            pending += piece[start : start + BLOCK_BYTES]
            if len(pending) >= BLOCK_BYTES:
                yield bytes(pending).translate(None, CONTROL_CODES)
                pending.clear()
    yield bytes(pending).translate(None, CONTROL_CODES)


def _pieces(document: bytes) -> Iterator[bytes | memoryview]:
    view, done = memoryview(document), 0
    for flaw in FLAWS.finditer(document):
        if not document.startswith(b"<![CDATA[", flaw.start()):
            yield view[done : flaw.start()]
            yield _mend(flaw)
            done = flaw.end()
    yield view[done:]


def _mend(flaw: re.Match[bytes]) -> bytes:
    if flaw["entity"] and (characters := html5.get(flaw["entity"].decode())):
        return b"".join(b"&#%d;" % ord(character) for character in characters)
    if flaw[0].startswith(b"&"):
        return b"&amp;" + flaw[0][1:]
    if flaw["html"]:
        return b" "
    return b"&lt;" if flaw[0] == b"<" else b""

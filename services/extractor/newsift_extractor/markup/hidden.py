"""Finding what a page holds but does not show, where text can be planted for a model to read."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import dropwhile

from turbohtml import Document, Element, Node

from newsift_extractor.markup.faint_text import MIN_OPACITY, faint_texts
from newsift_extractor.markup.styles import Style, is_far, pixels, share, styles_of

MIN_BOX_SIZE = 2
MAX_BLUR = 3
NEARLY_ALL = 0.8
# What frameworks hide by, in sheets that are not fetched.
HIDING_CLASSES = (
    "hidden is-hidden u-hidden visually-hidden visuallyhidden hide d-none invisible sr-only "
    "element-invisible offscreen screen-reader-text screen-reader-only show-for-sr"
)
BY_MARKUP = ", ".join(["[hidden]", *(f".{name}" for name in HIDING_CLASSES.split())])
SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|inline|grid|table|contents)")
# React sends streamed parts of a page hidden, and a script moves them into place.
STREAMED_ID = re.compile(r"S:\w+")
NUMBER = re.compile(r"[-+]?[\d.]+[a-z%]*")
FUNCTION = re.compile(r"([a-z]+)(?:3d)?\(([^()]*)\)")
MOTION = ("animation", "animation-name", "transform")


def find_hidden(document: Document) -> set[Node]:
    """Find the elements that are hidden with all that they hold, and the texts too faint to see."""
    styles = styles_of(document)
    prose = _prose_length(document)
    # Some sites keep the whole page out of sight until a script has run.
    cloaks = {*document.select("html, body"), *_holders_of_page(document, prose)}
    for element in cloaks & styles.keys():
        styles[element] = {k: v for k, v in styles[element].items() if k != "visibility"}
    hidden: set[Node] = {
        element
        for element in document.select(BY_MARKUP)
        if not STREAMED_ID.fullmatch(element.attr("id") or "")
        and not SHOWN_WHEN_WIDE.search(element.attr("class") or "")
    }
    faint, doubtful = faint_texts(document, styles)
    for element, style in styles.items():
        if _hides_box(tuple(style.items())):
            (doubtful if _may_fade_in(element, style) else hidden).add(element)
    # What a script or another sheet could show is believed to be shown if it is the page's text.
    if doubtful and sum(len(node.text) for node in doubtful - cloaks) < NEARLY_ALL * (
        prose or len(document.text)
    ):
        hidden |= doubtful
    return (hidden | faint) - cloaks


def _holders_of_page(document: Document, prose: int) -> Iterator[Node]:
    """List the elements that hold the first `h1` and nearly all of the paragraphs."""
    heading = document.select_one("h1")
    chain = heading.ancestors if heading else ()
    return dropwhile(lambda each: _prose_length(each) < NEARLY_ALL * prose, chain)


def _prose_length(within: Node) -> int:
    return sum(len(paragraph.text) for paragraph in within.iter_elements("p"))


def _may_fade_in(element: Element, style: Style) -> bool:
    """Site builders send a block transparent, and show it when it scrolls into view."""
    moves = not style.keys().isdisjoint(MOTION) or element.attr("data-w-id") is not None
    return moves and not _hides_box(tuple(each for each in style.items() if each[0] != "opacity"))


@lru_cache(maxsize=4096)
def _hides_box(values: tuple[tuple[str, str], ...]) -> bool:
    style = dict(values)

    def joined(*names: str) -> str:
        return " ".join(style[name] for name in names if name in style)

    placed = style.get("position", "static") != "static"
    effects = FUNCTION.findall(joined("transform", "clip", "clip-path", "filter"))
    return (
        style.get("display") == "none"
        or style.get("content-visibility") == "hidden"
        or share(style.get("opacity", "1")) < MIN_OPACITY
        or any(share(each) == 0 for each in joined("scale").split())
        or is_far(joined("margin", "margin-left", "margin-top", "translate"))
        or (placed and is_far(joined("left", "top", "right", "bottom", "inset")))
        or any(_leaves_nothing(*effect) for effect in effects)
        or (
            bool(
                re.search("hidden|clip|auto|scroll", joined("overflow", "overflow-x", "overflow-y"))
            )
            and any(map(_is_tiny, joined("height", "max-height", "width", "max-width").split()))
            # A box that is padded out to an aspect ratio holds a picture or a player.
            and "%" not in joined("padding", "padding-top", "padding-bottom")
        )
    )


def _is_tiny(value: str) -> bool:
    length = pixels(value)
    return length is not None and length < MIN_BOX_SIZE


def _leaves_nothing(function: str, arguments: str) -> bool:
    """Judge a function of `transform`, `clip`, `clip-path` or `filter`."""
    parts = NUMBER.findall(arguments)
    if function.startswith("translate"):
        return is_far(arguments)
    if function == "rect" and len(parts) == 4:
        top, right, bottom, left = (pixels(each) or 0 for each in parts)
        return min(right - left, bottom - top) < MIN_BOX_SIZE
    if function == "inset":
        sides = [share(each) if each.endswith("%") else 0 for each in parts[:4]] or [0]
        top, right, bottom, left = (sides * 4)[:4] if len(sides) != 3 else [*sides, sides[1]]
        return max(top + bottom, left + right) >= 1
    if function == "blur":
        return any((pixels(each) or 0) > MAX_BLUR for each in parts)
    if function in ("polygon", "matrix"):
        return bool(parts) and not any(map(share, parts[: 4 if function == "matrix" else None]))
    shrinks = function.startswith("scale") or function in ("opacity", "circle", "ellipse")
    sizes = parts[: 2 if function == "scale" else 1]
    return shrinks and any(abs(share(each)) < MIN_OPACITY for each in sizes)

"""Finding what a page holds but does not show, where text can be planted for a model to read."""

import re
from functools import lru_cache
from itertools import dropwhile
from typing import NamedTuple

from turbohtml import Document, Element, Node

from newsift_extractor.markup.faint_text import MIN_OPACITY, any_faint, faint_texts
from newsift_extractor.markup.styles import PAGE, Style, is_far, own_style, pixels, share, styles_of

MIN_BOX_SIZE = 2
MAX_BLUR = 3
MAX_GUTTER = 100
NEARLY_ALL = 0.8
# What frameworks hide by, in sheets that are not fetched.
HIDING_CLASSES = (
    "hidden is-hidden u-hidden visually-hidden visuallyhidden hide d-none invisible sr-only "
    "element-invisible offscreen screen-reader-text screen-reader-only show-for-sr"
)
BY_MARKUP = ", ".join(["[hidden]", "[popover]", *(f".{name}" for name in HIDING_CLASSES.split())])
SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|inline|grid|table|contents)")
# React sends streamed parts of a page hidden, and a script moves them into place.
STREAMED_ID = re.compile(r"S:\w+")
NUMBER = re.compile(r"[-+]?[\d.]+[a-z%]*")
FUNCTION = re.compile(r"([a-z]+)(?:3d)?\(([^()]*)\)")
CLIPPING = re.compile("hidden|clip|auto|scroll|paint|strict")
# Sites fade a block in by a script, and lay columns out by margins.
OFTEN_UNDONE = ("opacity", "margin")


class Hidden(NamedTuple):
    surely: set[Node]
    perhaps: set[Node]
    """Hidden unless a script, or a sheet that is not fetched, shows them."""


def plainly_hidden(document: Document) -> set[Node]:
    """Find what hides by its own attributes, which takes no style sheet to tell."""
    hidden: set[Node] = {
        element
        for element in document.select(BY_MARKUP)
        if not STREAMED_ID.fullmatch(element.attr("id") or "")
        and not SHOWN_WHEN_WIDE.search(element.attr("class") or "")
    }
    styled = document.select("[style*=none]")
    hidden.update(each for each in styled if own_style(each).get("display") == "none")
    heading = document.select_one("h1") or document.select_one("body")
    is_cloaked = heading and not hidden.isdisjoint((heading, *heading.ancestors))
    return hidden - _cloaks(document) if is_cloaked else hidden


def may_hide(document: Document, holders: set[Element], around: set[Element]) -> bool:
    """Tell whether styles may hide the text of these elements, given all that are around them."""
    page = set(document.iter_elements(PAGE))
    styles = styles_of(document, holders | around | page)
    boxes = (style for element, style in styles.items() if element not in page)
    return any(_hides_box(tuple(style.items())) for style in boxes) or any_faint(holders, styles)


def all_hidden(document: Document) -> Hidden:
    """Find the elements that are hidden with all that they hold, and the texts too faint to see."""
    styles, cloaks = styles_of(document, set(document.iter_elements())), _cloaks(document)
    for cloak in (element for element in styles if element in cloaks):
        styles[cloak].pop("visibility", None)
    surely, perhaps = faint_texts(document, styles)
    for element, style in styles.items():
        if _hides_box(tuple(style.items())):
            rest = tuple(each for each in style.items() if not each[0].startswith(OFTEN_UNDONE))
            (surely if _hides_box(rest) else perhaps).add(element)
    return Hidden((surely - cloaks) | plainly_hidden(document), perhaps - cloaks)


def _cloaks(document: Document) -> set[Node]:
    """Find the elements that hold the first `h1` and nearly all of the paragraphs.

    Some sites keep these out of sight until a script has run.
    """
    heading, least = document.select_one("h1"), NEARLY_ALL * _prose_length(document)
    chain = heading.ancestors if heading else ()
    holders = dropwhile(lambda each: _prose_length(each) < least, chain)
    return {*holders, *document.iter_elements(PAGE)}


def _prose_length(within: Node) -> int:
    return sum(len(paragraph.text) for paragraph in within.iter_elements("p"))


@lru_cache(maxsize=4096)
def _hides_box(values: tuple[tuple[str, str], ...]) -> bool:
    style = dict(values)

    def joined(*names: str) -> str:
        return " ".join(style[name] for name in names if name in style)

    placed = style.get("position", "static") != "static"
    clips = bool(CLIPPING.search(joined("overflow", "overflow-x", "overflow-y", "contain")))
    effects = FUNCTION.findall(joined("transform", "clip", "clip-path", "filter"))
    return (
        style.get("display") == "none"
        or style.get("content-visibility") == "hidden"
        or share(style.get("opacity", "1")) < MIN_OPACITY
        or any(share(each) == 0 for each in joined("scale").split())
        or 0 < share(style.get("zoom", "1")) < MIN_OPACITY
        or is_far(joined("margin", "margin-left", "margin-top", "translate"))
        or (placed and is_far(joined("left", "top", "right", "bottom", "inset")))
        or _is_past_edge(style)
        or any(_leaves_nothing(*effect) for effect in effects)
        or (clips and style.get("text-indent") == "100%")
        or (
            clips
            and any(map(_is_tiny, joined("height", "max-height", "width", "max-width").split()))
            # A box that is padded out to an aspect ratio holds a picture or a player.
            and "%" not in joined("padding", "padding-top", "padding-bottom")
        )
    )


def _is_past_edge(style: Style) -> bool:
    """Tell whether a box is moved a whole screen, or well past its own width to the left."""
    offsets = [style.get(side, "") for side in ("left", "top", "right", "bottom")]
    if style.get("position") == "fixed" and not {"100%", "-100%"}.isdisjoint(offsets):
        return True
    left, width = (pixels(style.get(name, "")) or 0 for name in ("left", "width"))
    return style.get("position") in ("absolute", "fixed") and 0 < width < -left - MAX_GUTTER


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
    if function in ("rotatex", "rotatey"):
        return arguments.strip(" -") in ("90deg", "270deg")
    if function == "blur":
        return any((pixels(each) or 0) > MAX_BLUR for each in parts)
    if function in ("polygon", "matrix"):
        return bool(parts) and not any(map(share, parts[: 4 if function == "matrix" else None]))
    shrinks = function.startswith("scale") or function in ("opacity", "circle", "ellipse")
    sizes = parts[: 2 if function == "scale" else 1]
    return shrinks and any(abs(share(each)) < MIN_OPACITY for each in sizes)

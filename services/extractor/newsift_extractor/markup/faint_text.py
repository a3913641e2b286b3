"""Text that inherited styles make too small or too pale to read."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Document, Element, Node, Text

from newsift_extractor.markup.styles import FONT_SIZE, PAGE, Style, is_far, pixels, share

MIN_FONT_SIZE = 5
MIN_OPACITY = 0.1
MIN_CONTRAST = 0.08
PICTURE = "picture"
COLOUR = re.compile(r"#[0-9a-f]{3,8}\b|[a-z]+\([^()]*\)|[a-z]+")
SIZE_IN_FONT = re.compile(r"(?<![^ ])(?:0|[\d.]+[a-z%]+)(?![^/ ])")
BACKGROUNDS = ("background", "background-color", "background-image")


class Colour(NamedTuple):
    channels: tuple[float, ...]
    opacity: float


class Look(NamedTuple):
    """What an element hands down to its text."""

    visibility: str = "visible"
    font_size: float = FONT_SIZE
    indented_away: bool = False
    colour: str = ""
    ground: str = ""
    """A colour, or PICTURE. Like `colour`, it is empty where the page's own styles set none."""


def _looks(styles: dict[Element, Style]) -> Callable[[Node | None], Look]:
    """Make a function that gives the look of a node, and works each out once."""
    looks: dict[Node | None, Look] = {None: Look()}

    def look_of(node: Node | None) -> Look:
        unknown = []
        while node is not None and node not in looks:
            unknown.append(node)
            node = node.parent
        look = looks[node]
        for each in reversed(unknown):
            if isinstance(each, Element) and each in styles:
                look = _inherit(look, tuple(styles[each].items()))
            looks[each] = look
        return look

    return look_of


def any_faint(holders: Iterable[Element], styles: dict[Element, Style]) -> bool:
    looks = set(map(_looks(styles), holders)) if styles else set()
    return any(
        _is_faint(look, "white") or _is_faint(look._replace(ground=""), "white") for look in looks
    )


def faint_texts(document: Document, styles: dict[Element, Style]) -> tuple[set[Node], set[Node]]:
    """Give the texts that cannot be seen, and those that only a sheet from elsewhere could show."""
    has_other_sheets = document.select_one("link[rel~=stylesheet], body[bgcolor]") is not None
    # What stands on the page's own ground is most often a column with another.
    for page in document.iter_elements(PAGE) if has_other_sheets else ():
        styles = styles | {
            page: {k: v for k, v in styles.get(page, {}).items() if k not in BACKGROUNDS}
        }
    look_of = _looks(styles)
    suspects = {element for element in styles if _is_faint(look_of(element), "white")}
    faint: set[Node] = set()
    doubtful: set[Node] = set()
    headline = document.select_one("h1")
    # Each text is judged by itself, as an inner element may undo what an outer one set.
    for element in (each for each in suspects if suspects.isdisjoint(each.ancestors)):
        for node in element.descendants:
            if isinstance(node, Text) and not node.data.isspace():
                look = look_of(node.parent)
                if _is_faint(look, "" if has_other_sheets else "white"):
                    faint.add(node)
                elif _is_faint(look, "white") and headline not in list(node.ancestors):
                    doubtful.add(node)
    return faint, doubtful


@lru_cache(maxsize=8192)
def _inherit(outer: Look, values: tuple[tuple[str, str], ...]) -> Look:
    style = {name: value for name, value in values if value not in ("inherit", "unset")}
    fill = style.get("-webkit-text-fill-color", "").replace("currentcolor", "")
    size = style.get("font-size") or next(iter(SIZE_IN_FONT.findall(style.get("font", ""))), "")
    colour = fill or style.get("color", outer.colour)
    ground = outer.ground
    for value in (value.replace("currentcolor", colour) for n, value in values if n in BACKGROUNDS):
        ground = _ground(value) or ground
    return Look(
        style.get("visibility", outer.visibility),
        _font_size(size, outer.font_size) if size else outer.font_size,
        is_far(style["text-indent"]) if "text-indent" in style else outer.indented_away,
        colour,
        ground,
    )


def _font_size(value: str, outer: float) -> float:
    size = pixels(value)
    if size is None:
        return FONT_SIZE
    # Sites set `rem` to anything up to 100 pixels, often by a script.
    if value.endswith("rem"):
        return size * 100 / FONT_SIZE if size < MIN_FONT_SIZE and size > 1.6 else size
    return outer * share(value.removesuffix("em")) if value.endswith(("em", "%")) else size


def _ground(value: str) -> str | None:
    if re.search(r"url\(|gradient\(|var\(", value):
        return PICTURE
    for word in COLOUR.findall(value):
        if (colour := _colour(word)) and colour.opacity > MIN_OPACITY:
            return str(word) if colour.opacity > 0.9 else PICTURE
    return None


@lru_cache(maxsize=8192)
def _is_faint(look: Look, usual_ground: str) -> bool:
    if look.visibility in ("hidden", "collapse") or look.indented_away:
        return True
    if look.font_size < MIN_FONT_SIZE:
        return True
    ink, ground = _colour(look.colour), _colour(look.ground or usual_ground)
    if ink is None or ink.opacity < MIN_OPACITY:
        return ink is not None
    pairs = zip(ink.channels, ground.channels if ground else (), strict=False)
    return max((abs(a - b) for a, b in pairs), default=1) < MIN_CONTRAST


@lru_cache(maxsize=4096)
def _colour(value: str) -> Colour | None:
    if value in ("", PICTURE):
        return None
    from tinycss2.color4 import Color, parse_color

    found = parse_color(value)
    if not isinstance(found, Color):
        return None
    try:
        return Colour(tuple(each or 0 for each in found.to("srgb").coordinates), found.alpha)
    except NotImplementedError:
        # Of the perceptual spaces, only white is told.
        lightness = (found.coordinates[0] or 0) / (1 if found.space.startswith("ok") else 100)
        return Colour((1, 1, 1) if lightness > 0.97 else (), found.alpha)

"""The CSS cascade of a page's own style sheets and `style` attributes, for a desktop screen."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Document, Element
from turbohtml.convert import css_specificity
from turbohtml.cssom import StyleDeclaration, StyleSheet

Style = dict[str, str]
"""Values by property, in lower case."""

SCREEN_WIDTH = 1280
FONT_SIZE = 16
OFF_SCREEN = 900
# Only these have a say in whether text can be seen.
PROPERTIES = frozenset(
    [
        "display",
        "visibility",
        "content-visibility",
        "opacity",
        "filter",
        "color",
        "-webkit-text-fill-color",
        "background",
        "background-color",
        "background-image",
        "font",
        "font-size",
        "height",
        "max-height",
        "width",
        "max-width",
        "overflow",
        "overflow-x",
        "overflow-y",
        "clip",
        "clip-path",
        "position",
        "inset",
        "left",
        "right",
        "top",
        "bottom",
        "margin-left",
        "margin",
        "margin-top",
        "text-indent",
        "transform",
        "scale",
        "translate",
        "animation",
        "animation-name",
        "padding",
        "padding-top",
        "padding-bottom",
    ]
)
# Comments and strings are passed over, as they may hold braces.
BLOCK_TOKEN = re.compile(r"""/\*.*?(?:\*/|$)|"[^"\n]*"|'[^'\n]*'|@([\w-]+)([^{};]*)\{|[{}]""", re.S)
GROUPS = ("media", "supports", "layer", "scope", "container")
WIDTH_TEST = re.compile(r"(?:(min|max)-(?:device-)?width\s*:|width\s*([<>])=?)\s*([\d.]+\w*)")
ESCAPE = re.compile(r"\\([0-9a-f]{1,5}) ?|\\(.)")
NAME = re.compile(r"[.#]([\w-]+)(?![\w\\-])")
ARGUMENTS = re.compile(r"\(.*\)|\[.*\]")
LENGTH = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e\d)?)([a-z%]*)")
VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,([^()]*))?\)")
UNITS = {"em": FONT_SIZE, "rem": FONT_SIZE, "pt": 4 / 3, "vw": SCREEN_WIDTH / 100, "vh": 8}
UNITS |= {"cm": 38, "mm": 3.8, "in": 96, "%": SCREEN_WIDTH / 100, "ex": 8, "ch": 8}


class Declaration(NamedTuple):
    name: str
    value: str
    important: bool


class Rule(NamedTuple):
    selector: str
    needs: frozenset[str]
    """Classes and ids without which the selector cannot match."""
    style: StyleDeclaration


def styles_of(document: Document) -> dict[Element, Style]:
    """Give the values that are set on each element itself. Nothing is inherited here."""
    sheets = [each.text for each in document.select("style") if _applies(each.attr("media") or "")]
    rules = [rule for sheet in sheets for rule in _rules(sheet)]
    names = _names_in(document) if rules else set()
    ranked: list[tuple[tuple[int, ...], list[Element], tuple[Declaration, ...]]] = []
    for rule in rules:
        if rule.needs <= names and (declarations := _declarations(rule.style)):
            try:
                if matched := document.select(rule.selector):
                    ranked.append((max(css_specificity(rule.selector)), matched, declarations))
            except (ValueError, RecursionError):
                continue
    ranked.sort(key=lambda each: each[0])
    ranked += [((), [each], _inline(each.attr("style"))) for each in document.select("[style]")]
    styles: dict[Element, Style] = defaultdict(dict)
    for important in (False, True):
        for _, matched, declarations in ranked:
            if values := {d.name: d.value for d in declarations if d.important is important}:
                for element in matched:
                    styles[element].update(values)
    return {element: _resolved(element, styles) for element in list(styles)}


def _resolved(element: Element, styles: dict[Element, Style]) -> Style:
    """Put the values of custom properties in place."""

    def look_up(use: re.Match[str]) -> str:
        chain = (each for each in (element, *element.ancestors) if isinstance(each, Element))
        found = (styles[each][use[1]] for each in chain if use[1] in styles.get(each, ()))
        return next(found, use[2] or use[0]).strip()

    return {
        name: VARIABLE.sub(look_up, value) if "var(" in value else value
        for name, value in styles[element].items()
        if name in PROPERTIES
    }


def pixels(value: str) -> float | None:
    """Give a length in pixels, or a bare number as it is."""
    found = LENGTH.fullmatch(value.strip())
    return float(found[1]) * UNITS.get(found[2], 1) if found else None


def share(value: str) -> float:
    """Give a number or a percentage as a factor, and 1 for anything else."""
    number = pixels(value.removesuffix("%"))
    return 1 if number is None else number / (100 if value.endswith("%") else 1)


def is_far(offsets: str) -> bool:
    """Tell whether any of these offsets takes a box off the screen."""
    # Columns are laid out by percentages of up to 100.
    near = re.compile(r"-?(?:100|\d\d?)(?:\.\d*)?%")
    lengths = (pixels(each) or 0 for each in re.split("[ ,]+", offsets) if not near.fullmatch(each))
    return any(not -OFF_SCREEN < length < 5 * OFF_SCREEN for length in lengths)


def _names_in(document: Document) -> set[str]:
    values = document.xpath("//@class|//@id")
    return set(" ".join(map(str, values)).split()) if isinstance(values, list) else set()


# The pages of one site repeat their sheets.
@lru_cache(maxsize=16)
def _rules(sheet: str) -> list[Rule]:
    return [
        Rule(selector, frozenset(NAME.findall(ARGUMENTS.sub("", selector))), rule.style)
        for rule in StyleSheet("".join(_flattened(sheet))).rules
        for selector in _selectors(rule.selector_text)
    ]


def _selectors(group: str) -> list[str]:
    """Split a list of selectors, less those for a pseudo-element, which has no text of the page."""
    each = re.split(r",(?![^()]*\)|[^\[\]]*\])", group) if "," in group else [group]
    return [one for one in each if not re.search("::|:(?:before|after|hover|focus)", one)]


def _flattened(sheet: str) -> Iterator[str]:
    """Take the rules out of each `@media` and like block that applies, as the parser skips them."""
    start = 0
    unwrapped: list[bool] = []
    for token in BLOCK_TOKEN.finditer(sheet) if "@" in sheet else ():
        if token[0].endswith("{"):
            kind = (token[1] or "").lower()
            applies = kind in GROUPS and (kind not in ("media", "container") or _applies(token[2]))
            unwrapped.append(applies and not any(each is False for each in unwrapped[-1:]))
            dropped = unwrapped[-1]
        else:
            dropped = token[0] == "}" and bool(unwrapped) and unwrapped.pop()
        if dropped:
            yield sheet[start : token.start()]
            start = token.end()
    yield sheet[start:]


def _applies(queries: str) -> bool:
    return any(map(_holds, queries.lower().split(",")))


def _holds(query: str) -> bool:
    holds = not re.search(r"print|speech|dark|portrait|coarse|reduce|hover\s*:\s*none|-ms-", query)
    for bound, sign, length in WIDTH_TEST.findall(query):
        narrower = (pixels(length) or 0) <= SCREEN_WIDTH
        holds &= narrower == (bound == "min" or sign == ">")
    return holds != query.lstrip().startswith("not")


@lru_cache(maxsize=4096)
def _inline(style: str) -> tuple[Declaration, ...]:
    return _declarations(StyleDeclaration.parse(style))


def _declarations(style: StyleDeclaration) -> tuple[Declaration, ...]:
    return tuple(
        Declaration(plain, _unescaped(style[name]), style.important(name))
        for name in style
        if (plain := _unescaped(name)) in PROPERTIES or name.startswith("--")
    )


def _unescaped(text: str) -> str:
    text = text.lower()
    return ESCAPE.sub(lambda m: m[2] or chr(int(m[1], 16)), text) if "\\" in text else text

"""The CSS cascade of a page's own style sheets and `style` attributes, for a desktop screen."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Document, Element
from turbohtml.convert import css_specificity
from turbohtml.cssom import StyleDeclaration

Style = dict[str, str]
"""Values by property, in lower case."""

SCREEN_WIDTH = 1280
PAGE = ("html", "body")
FONT_SIZE = 16
OFF_SCREEN = 900
# Only these have a say in whether text can be seen.
_PROPERTIES = (
    "display visibility content-visibility opacity filter color -webkit-text-fill-color background "
    "background-color background-image font font-size height max-height width max-width overflow "
    "overflow-x overflow-y clip clip-path position inset left right top bottom margin margin-left "
    "margin-top text-indent transform scale translate padding padding-top "
    "padding-bottom zoom contain"
)
# As in horizontal writing. Which side is the start does not matter here.
LOGICAL = {"block-size": "height", "inline-size": "width"}
LOGICAL |= {f"max-{name}": f"max-{physical}" for name, physical in LOGICAL.items()}
LOGICAL |= {"inset-inline-start": "left", "inset-inline-end": "right", "inset-block-start": "top"}
LOGICAL |= {"margin-inline-start": "margin-left", "margin-block-start": "margin-top"}
PROPERTIES = frozenset(_PROPERTIES.split())
# What may hold a brace that opens or closes nothing. Other strings are matched so as to be kept.
COMMENT_OR_STRING = re.compile(r"""/\*.*?(?:\*/|$)|"[^"\n]*"|'[^'\n]*'""", re.DOTALL)
BRACE_IN_STRING = re.compile(r""": ?(?:"[^"{}]*+|'[^'{}]*+)[{}]""")
# What comes before a brace, then that brace or a whole block with no other in it.
BLOCK = re.compile(r"([^{}]*+)(\{[^{}]*+\}|[{}]|$)")
AT_RULE = re.compile(r"\s*@([\w-]+)(.*)", re.DOTALL)
PRESENTATIONAL = {"font": ("color", "color")} | dict.fromkeys(
    ("table", "tr", "td", "th"), ("bgcolor", "background")
)
QUERIES = ("media", "container")
GROUPS = (*QUERIES, "supports", "layer", "scope")
MAX_SELECTOR_CHARACTERS = 2_000
UNUSUAL_SCREEN = re.compile(
    r"print|speech|dark|portrait|coarse|reduce(?!d-\w+\s*:\s*no-)|hover\s*:\s*none|-ms-"
)
WIDTH_TEST = re.compile(r"(?:(min|max)-(?:device-)?width\s*:|width\s*([<>])=?)\s*([\d.]+\w*)")
ESCAPE = re.compile(r"\\([0-9a-f]{1,5}) ?|\\(.)")
# What a selector may name without needing it: in `:not()`, in brackets, before `+` or `~`.
OPTIONAL = re.compile(r"(?<!\\)(?:\((?:[^()]|\([^()]*+\))*+\)|\[[^\]]*+\])")
NEEDED = re.compile(r"[.#]((?:[\w-]|\\[^\w\s])++)(?!\\)|(?<![^\s>])([a-z][\w-]*+)(?![\\|])")
FIRST_CLASS = re.compile(r"\s*\w*[.#]([\w-]++)(?!\\)[^+~]*+$")
HEX_ESCAPE = re.compile(r"\\[\w\s]")
COMBINATOR = re.compile(r"[\s>]")
SELECTOR_BREAK = re.compile(r",(?![^()]{0,200}\)|[^\[\]]{0,200}\])")
PSEUDO = re.compile(r"::|:(?:before|after|hover|focus)")
LENGTH = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e\d)?)([a-z%]*)")
VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,([^()]*))?\)")
MAX_VARIABLE_DEPTH, MAX_VALUE_CHARACTERS = 4, 1_000
SUM = re.compile(r"calc\(([^()*/]*)\)")
UNITS = {"em": FONT_SIZE, "rem": FONT_SIZE, "pt": 4 / 3, "vw": SCREEN_WIDTH / 100, "vh": 8}
UNITS |= {"cm": 38, "mm": 3.8, "in": 96, "%": SCREEN_WIDTH / 100, "ex": 8, "ch": 8}


class Declaration(NamedTuple):
    name: str
    value: str
    important: bool


def styles_of(document: Document, elements: set[Element]) -> dict[Element, Style]:
    """Give the values that are set on each of these elements. Nothing is inherited here."""
    by_name: dict[str, list[Element]] = defaultdict(list)
    for element in elements:
        for name in (element.tag, element.attr("id"), *(element.attr("class") or "").split()):
            by_name[name or ""].append(element)
    ranked: list[tuple[tuple[int, ...], Iterable[Element], tuple[Declaration, ...]]] = []
    sheets = (each.text for each in document.iter_elements("style") if _applies(each.attr("media")))
    rules = (rule for sheet in sheets for rule in _rules(sheet))
    for _, selector, block in [rule for rule in rules if rule[0] is None or rule[0] in by_name]:
        candidates = _candidates(selector, by_name, elements)
        if candidates and (declarations := _declarations(block)):
            try:
                if matched := [each for each in candidates if each.matches(selector)]:
                    ranked.append((max(css_specificity(selector)), matched, declarations))
            except (ValueError, RecursionError):
                continue
    for tag, (attribute, name) in PRESENTATIONAL.items():
        painted = ((each, each.attr(attribute)) for each in by_name.get(tag, ()))
        ranked += [
            ((), [each], _declarations(f"{name}:{value}")) for each, value in painted if value
        ]
    ranked.sort(key=lambda each: each[0])
    ranked += [((), [e], _declarations(own)) for e in elements if (own := e.attr("style"))]
    styles: dict[Element, Style] = defaultdict(dict)
    for important in (False, True):
        for _, targets, declarations in ranked:
            if values := {d.name: d.value for d in declarations if d.important is important}:
                for element in targets:
                    styles[element].update(values)
    return {element: _resolved(element, styles) for element in list(styles)}


def own_style(element: Element) -> Style:
    return {each.name: each.value for each in _declarations(element.attr("style") or "")}


def _resolved(element: Element, styles: dict[Element, Style]) -> Style:
    """Put the values of custom properties in place."""

    def look_up(use: re.Match[str]) -> str:
        chain = (each for each in (element, *element.ancestors) if isinstance(each, Element))
        found = (styles[each][use[1]] for each in chain if use[1] in styles.get(each, ()))
        return next(found, use[2] or use[0]).strip()

    def computed(value: str) -> str:
        for _ in range(MAX_VARIABLE_DEPTH if "var(" in value else 0):
            value = VARIABLE.sub(look_up, value[:MAX_VALUE_CHARACTERS])
        return SUM.sub(_added_up, value) if "calc(" in value else value

    return {name: computed(value) for name, value in styles[element].items() if name in PROPERTIES}


def _added_up(call: re.Match[str]) -> str:
    """Work out a sum of lengths, unless it depends on the size of the font or of a box."""
    terms = call[1].replace(" - -", " ").replace(" - ", " -").replace(" + ", " ").split()
    if len(terms) == 1:
        return terms[0]
    lengths = [pixels(term) if term.endswith("px") else None for term in terms]
    return call[0] if None in lengths else f"{sum(filter(None, lengths)):f}px"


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
    return any(not -OFF_SCREEN < length < 2 * SCREEN_WIDTH for length in lengths)


# The pages of one site repeat their sheets.
@lru_cache(maxsize=16)
def _rules(sheet: str) -> list[tuple[str | None, str, str]]:
    """Split a sheet into its selectors, each between a name that it needs and its declarations.

    The parser's own style sheets skip `@media` and its like, and parse every rule at once.
    """
    if "/*" in sheet or BRACE_IN_STRING.search(sheet):
        sheet = COMMENT_OR_STRING.sub(_without_braces, sheet)
    sheet = sheet.replace("<!--", " ").replace("-->", " ")
    rules = []
    # For each open block: the selector that its declarations are for, or None if it is skipped.
    around: list[str | None] = [""]
    for before, block in BLOCK.findall(sheet):
        outer, prelude = around[-1], before
        if ";" in before:
            loose, _, prelude = before.rpartition(";")
            rules += [(outer, loose)] if outer else []
        if len(block) > 1 and outer == "" and "@" not in prelude:
            rules.append((prelude, block[1:-1]))
        elif block == "{":
            around.append(_within(outer, prelude))
        elif len(block) > 1:
            rules += [(inner, block[1:-1])] if (inner := _within(outer, prelude)) else []
        else:
            rules += [(outer, prelude)] if outer else []
            del around[max(len(around) - 1, 1) :]
    return [
        ((first := FIRST_CLASS.match(selector)) and first[1], selector, declarations)
        for group, declarations in rules
        for selector in (SELECTOR_BREAK.split(group) if "," in group else (group,))
    ]


def _candidates(
    selector: str, by_name: dict[str, list[Element]], elements: set[Element]
) -> Collection[Element]:
    """Narrow down what a selector may pick, by the tags, classes and ids that it asks for."""
    if "(" in selector or "[" in selector:
        selector = OPTIONAL.sub(":x", selector)
    # A pseudo-element has no text of the page.
    if ":" in selector and PSEUDO.search(selector):
        return ()
    # What stands beside an element, unlike what stands around it, may have any name.
    selector = selector.rpartition("+")[2].rpartition("~")[2].strip()
    candidates: Collection[Element] = elements
    for found in (
        () if "\\" in selector and HEX_ESCAPE.search(selector) else NEEDED.finditer(selector)
    ):
        named = by_name.get((found[1] or found[2]).replace("\\", ""))
        if not named:
            return ()
        if not COMBINATOR.search(selector, found.end()):
            candidates = named
    return candidates


def _without_braces(token: re.Match[str]) -> str:
    return "" if token[0].startswith("/") else token[0].replace("{", "").replace("}", "")


def _within(outer: str | None, prelude: str) -> str | None:
    """Give the selector for a block that opens within another, as `_rules` keeps them."""
    if outer is None or len(outer) > MAX_SELECTOR_CHARACTERS:
        return None
    if rule := AT_RULE.match(prelude):
        kind = rule[1].lower()
        return outer if kind in GROUPS and (kind not in QUERIES or _applies(rule[2])) else None
    if not outer:
        return prelude
    nested = prelude if "&" in prelude else f"& :is({prelude})"
    return nested[:MAX_SELECTOR_CHARACTERS].replace("&", f":is({outer})", 3)


@lru_cache(maxsize=1024)
def _applies(queries: str | None) -> bool:
    return any(map(_holds, (queries or "").lower().split(",")))


def _holds(query: str) -> bool:
    holds = not UNUSUAL_SCREEN.search(query)
    for bound, sign, length in WIDTH_TEST.findall(query):
        narrower = (pixels(length) or 0) <= SCREEN_WIDTH
        holds &= narrower == (bound == "min" or sign == ">")
    return holds != query.lstrip().startswith("not")


@lru_cache(maxsize=4096)
def _declarations(block: str) -> tuple[Declaration, ...]:
    style = StyleDeclaration.parse(block)
    return tuple(
        Declaration(plain, _unescaped(style[name]), style.important(name))
        for name in style
        if (plain := _physical(_unescaped(name))) in PROPERTIES or name.startswith("--")
    )


def _physical(name: str) -> str:
    return LOGICAL.get(name, name)


def _unescaped(text: str) -> str:
    text = text.lower()
    return ESCAPE.sub(lambda m: m[2] or chr(int(m[1], 16)), text) if "\\" in text else text

"""One walk over a page, which sorts its parts by what their tags and class names say they are."""

import re
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from enum import IntEnum, auto
from functools import lru_cache
from itertools import chain

from lxml.html import HtmlElement

from newsift_extractor.text import count_words

Hiding = dict[str, set[str]]
"""The values of `class` and of `id` that hide an element."""


class Role(IntEnum):
    """Of several that fit an element, the first counts."""

    HIDDEN = auto()
    BODY = auto()
    CONSENT = auto()
    COMMENTS = auto()
    MENU = auto()
    TEASERS = auto()
    CAPTION = auto()
    CLUTTER = auto()
    SECTION = auto()
    BYLINE = auto()
    DATE = auto()
    PLAYER = auto()
    GALLERY = auto()


# Never part of the body, however much prose they hold.
FOREIGN = frozenset({Role.HIDDEN, Role.CONSENT, Role.COMMENTS})

_WORDS = {
    Role.CONSENT: "cookie cookies consent gdpr cmpbox onetrust didomi usercentrics cookiebot "
    "cookiebanner cookieconsent cookienotice cookiebar borlabs cmplz",
    Role.COMMENTS: "comments comment commentlist disqus kommentare kommentarbereich respond "
    "comentarios commentaires replies",
    Role.SECTION: "breadcrumb breadcrumbs kicker eyebrow overline dachzeile rubric",
    Role.MENU: "nav navbar navigation menu submenu footer pagination pager masthead",
    Role.TEASERS: "related relatedposts recommended recommendations recirc recirculation trending "
    "popular mostread outbrain taboola sidebar teasers readmore readnext ticker",
    Role.BYLINE: "byline bylines author authors autor autoren autorin auteur writer contributor",
    Role.DATE: "date datum timestamp published pubdate publishdate postdate time posted meta",
    Role.PLAYER: "player videoplayer jwplayer brightcove video audio podcast",
    Role.GALLERY: "gallery slideshow carousel galerie bildergalerie fotostrecke lightbox",
    Role.CAPTION: "caption figcaption credit credits bildunterschrift",
    Role.CLUTTER: "newsletter signup subscribe promo advert advertisement ad ads sponsored share "
    "sharing social copyright tags bio disclaimer disclosure affiliate "
    "modal popup tooltip donate donation cta toolbar werbung anzeige",
}
WORD_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
# `tag-cookies` and `has-sidebar` say something about a block, not what it is.
QUALIFIERS = frozenset(["tag", "category", "has", "with", "no", "without", "is", "format", "topic"])
# Each group is named for its role. Some publishing systems start every name with `cmp-`.
WHOLE_NAME = re.compile(
    r"(?P<HIDDEN>(?:(?:is-|u-|visually-?)?hidden|hide|d-none|modal|(?:element-)?invisible|sr-only"
    r"|offscreen|screen-reader-(?:text|only)|show-for-sr)$)"
    r"|(?P<CONSENT>(?:.*-)?cmp2?(?:$|[-_](?:banner|dialog|modal|overlay|layer|ui)))"
    r"|(?P<BODY>(?i:(?:\w-)?(?:article|story|entry|post)[-_]{0,2}(?:body|content|text))$)"
)
SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl|print)[:-](?:block|flex|inline|grid)")
HIDING_STYLE = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|(?:left|top|text-indent)\s*:\s*-\d{4}"
    r"|(?<![-\w])font-size\s*:\s*0(?:px|pt|r?em|%)?\s*(?:;|!|$)"
    r"|(?<![-\w])opacity\s*:\s*0(?:\.0+)?\s*(?:;|!|$)",
    re.IGNORECASE,
)
TAG_ROLES = {
    "nav": Role.MENU,
    "footer": Role.MENU,
    "aside": Role.TEASERS,
    "dialog": Role.CLUTTER,
    "figcaption": Role.CAPTION,
    "time": Role.DATE,
    "video": Role.PLAYER,
    "audio": Role.PLAYER,
}
ARIA_ROLES = {
    "navigation": Role.MENU,
    "contentinfo": Role.MENU,
    "complementary": Role.TEASERS,
    "dialog": Role.CLUTTER,
    "alertdialog": Role.CLUTTER,
}
PROPERTY_ROLES = {
    "articlebody": Role.BODY,
    "author": Role.BYLINE,
    "datepublished": Role.DATE,
    "comment": Role.COMMENTS,
}
NAMING_ATTRIBUTES = frozenset({"class", "id", "data-testid", "data-component"})
TELLING_ATTRIBUTES = NAMING_ATTRIBUTES | {
    "style",
    "hidden",
    "aria-hidden",
    "role",
    "itemprop",
    "rel",
}
MAX_TEASER_WORDS = 80
NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# React sends streamed parts of a page hidden, and a script moves them into place.
STREAMED_ID = re.compile(r"S:\w+")


@dataclass(frozen=True)
class Regions:
    by_role: dict[Role, list[HtmlElement]]
    roles: dict[HtmlElement, Role]
    bodies: set[HtmlElement]
    """Those that are named as an article's body. They have no role."""
    order: dict[HtmlElement, int]
    """Where each element comes in the page."""

    def of(self, *roles: Role) -> list[HtmlElement]:
        return [element for role in roles for element in self.by_role.get(role, [])]

    def inside(self, element: HtmlElement, *roles: Role, until: Container[object] = ()) -> bool:
        each: HtmlElement | None = element
        while each is not None and each not in until:
            if self.roles.get(each) in roles:
                return True
            each = each.getparent()
        return False

    def assign(self, element: HtmlElement, role: Role) -> None:
        if role is Role.BODY:
            self.bodies.add(element)
        else:
            self.by_role[role].append(element)
            self.roles[element] = role


def find_regions(body: HtmlElement, headline: HtmlElement | None, hiding: Hiding) -> Regions:
    """Give roles to the parts of a page. An element that holds the headline gets none."""
    spared = {body} if headline is None else {body, headline, *headline.iterancestors()}
    regions = Regions(defaultdict(list), {}, set(), {})
    for position, element in enumerate(body.iter()):
        regions.order[element] = position
        if (role := _role(element, hiding)) and element not in spared:
            regions.assign(element, role)
    for heading in body.iter("h2", "h3", "h4", "h5"):
        if heading not in spared and (card := _card(heading, spared)) is not None:
            regions.assign(card, min(regions.roles.get(card, Role.TEASERS), Role.TEASERS))
    return regions


def _card(heading: HtmlElement, spared: set[HtmlElement]) -> HtmlElement | None:
    """Find the teaser that a linked heading tops: the heading and the few lines that go with it."""
    link = next(chain(heading.iter("a"), heading.iterancestors("a")), None)
    if link is None or "#" in link.get("href", "#")[:1]:
        return None
    if len(link.text_content().strip()) < max(0.8 * len(heading.text_content().strip()), 15):
        return None
    card = heading
    for parent in heading.iterancestors():
        if parent in spared or len(parent) > 6 or len(parent.findall("p")) > 2:
            break
        if count_words(parent.text_content()) > MAX_TEASER_WORDS:
            break
        card = parent
    return card


def _role(element: HtmlElement, hiding: Hiding) -> Role | None:
    role = TAG_ROLES.get(element.tag)  # type: ignore[arg-type]
    # Reading every value, such as a long `srcset`, would cost more than all the rest.
    for name in element.keys():  # noqa: SIM118
        if name not in TELLING_ATTRIBUTES:
            continue
        found, value = None, element.get(name, "")
        if name in NAMING_ATTRIBUTES:
            found = _named_role(value[:300])
            if name in hiding and not hiding[name].isdisjoint(value.split()):
                return Role.HIDDEN
        elif name == "style":
            hiding_rule = HIDING_STYLE.search(value[:1000])
            found = Role.HIDDEN if hiding_rule and not _fades_in(element, hiding_rule[0]) else None
        elif name == "hidden":
            found = None if STREAMED_ID.fullmatch(element.get("id", "")) else Role.HIDDEN
        elif name == "aria-hidden":
            found = Role.CLUTTER if value == "true" else None
        elif name == "role":
            found = ARIA_ROLES.get(value)
        elif name in ("itemprop", "rel"):
            found = PROPERTY_ROLES.get(value.lower().partition(" ")[0])
        if found and (role is None or found < role):
            role = found
    if role is Role.MENU and "readcrumb" in f"{element.get('class')}{element.get('aria-label')}":
        return Role.SECTION
    return role


def _fades_in(element: HtmlElement, rule: str) -> bool:
    """Site builders send a block transparent, and show it when it scrolls into view."""
    animated = "transform" in element.get("style", "") or element.get("data-w-id") is not None
    return animated and rule.startswith("opacity")


@lru_cache(maxsize=16_384)
def _named_role(value: str) -> Role | None:
    roles = set(filter(None, map(_role_of_name, value.split())))
    if not roles:
        return None
    if Role.HIDDEN in roles and SHOWN_WHEN_WIDE.search(value):
        roles.remove(Role.HIDDEN)
    return min(roles, default=None)


@lru_cache(maxsize=16_384)
def _role_of_name(name: str) -> Role | None:
    if found := WHOLE_NAME.match(name):
        return Role[str(found.lastgroup)]
    role = None
    for word in map(str.lower, NAME_WORD.findall(name)):
        if word in QUALIFIERS:
            break
        if word in WORD_ROLES:
            role = min(WORD_ROLES[word], role or WORD_ROLES[word])
    return role


def hiding_selectors(tree: HtmlElement) -> Hiding:
    """Find the classes and ids that the page's own small style sheets always hide."""
    hidden: set[str] = set()
    shown: set[str] = set()
    for sheet in tree.iter("style"):
        # A large sheet is a site's theme, whose rules scripts and other sheets override.
        rules = sheet.text or ""
        if len(rules) > 2000 or "@media" in rules or sheet.get("media"):
            continue
        for rule in rules.split("}"):
            selectors, _, declarations = rule.partition("{")
            if HIDING_STYLE.search(declarations):
                hidden.update(selector.strip() for selector in selectors.split(","))
            elif "display" in declarations:
                shown.update(re.findall(r"[.#][\w-]+", selectors))
    names: Hiding = {}
    for selector in hidden - shown:
        if re.fullmatch(r"[.#][\w-]+", selector):
            names.setdefault("class" if selector[0] == "." else "id", set()).add(selector[1:])
    return names

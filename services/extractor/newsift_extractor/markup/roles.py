"""What the parts of a page are, as their tags, classes and ARIA roles say."""

import re
from enum import IntEnum, auto
from functools import lru_cache

from turbohtml import Element, Node


class Role(IntEnum):
    """Of several that fit an element, the first counts."""

    BODY = auto()
    CONSENT = auto()
    COMMENTS = auto()
    SECTION = auto()
    MENU = auto()
    TEASERS = auto()
    CAPTION = auto()
    DIALOG = auto()
    CLUTTER = auto()
    BYLINE = auto()
    DATE = auto()
    PLAYER = auto()
    GALLERY = auto()


# Never part of the body, however much prose they hold.
FOREIGN = frozenset({Role.CONSENT, Role.COMMENTS})

_WORDS = {
    Role.CONSENT: "cookie cookies consent gdpr cmpbox onetrust didomi usercentrics cookiebot "
    "cookiebanner cookieconsent cookienotice cookiebar borlabs cmplz",
    Role.COMMENTS: "comments comment commentlist disqus kommentare kommentarbereich respond "
    "comentarios comentario commentaires commenti komentarze yorumlar replies",
    Role.SECTION: "breadcrumb breadcrumbs crumb crumbs ariane migas topicpath pankuzu kicker "
    "eyebrow overline dachzeile rubric surtitre antetitulo occhiello",
    Role.MENU: "nav navbar navigation menu submenu footer pagination pager masthead",
    Role.TEASERS: "related relatedposts recommended recommendations recommend recirc recirculation "
    "trending popular mostread ranking outbrain taboola sidebar teasers readmore readnext "
    "relacionadas relacionados relacionada correlati",
    Role.BYLINE: "byline bylines author authors autor autoren autorin auteur autore writer "
    "contributor reporter journalist firma szerzo",
    Role.DATE: "date datum timestamp published pubdate publishdate postdate time posted meta "
    "fecha pubtime datetime dateline",
    Role.PLAYER: "player videoplayer jwplayer brightcove video audio podcast",
    Role.GALLERY: "gallery slideshow carousel galerie bildergalerie fotostrecke lightbox galeria "
    "diaporama fotogallery photogallery",
    Role.CAPTION: "caption figcaption credit credits bildunterschrift legende legenda didascalia",
    Role.DIALOG: "modal popup",
    Role.CLUTTER: "newsletter signup subscribe promo advert advertisement ad ads sponsored share "
    "sharing social copyright tags bio disclaimer disclosure affiliate "
    "tooltip donate donation cta toolbar werbung anzeige",
}
WORD_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
# `tag-cookies` and `has-sidebar` say something about a block, not what it is.
QUALIFIERS = frozenset(["tag", "category", "has", "with", "no", "without", "is", "format", "topic"])
# Each group is named for its role. Some publishing systems start every name with `cmp-`.
WHOLE_NAME = re.compile(
    r"(?P<CONSENT>(?:.*-)?cmp2?(?:$|[-_](?:banner|dialog|modal|overlay|layer|ui)))"
    r"|(?P<BODY>(?i:(?:\w-)?(?:article|story|entry|post|news)[-_]{0,2}(?:body|content|text))$)"
)
_BODY_WORDS = [
    f"{a}{b}"
    for a in ("article", "story", "entry", "post", "news")
    for b in ("", "body", "content", "text")
]
# A name without any of these has no role.
TELLING_WORDS = frozenset(
    spelling(word)
    for word in (*WORD_ROLES, *_BODY_WORDS, "cmp")
    for spelling in (str.lower, str.title, str.upper)
)
TAG_ROLES = {
    "nav": Role.MENU,
    "footer": Role.MENU,
    "aside": Role.TEASERS,
    "dialog": Role.DIALOG,
    "button": Role.CLUTTER,
    "label": Role.CLUTTER,
    "form": Role.CLUTTER,
    "figcaption": Role.CAPTION,
    "time": Role.DATE,
    "video": Role.PLAYER,
    "audio": Role.PLAYER,
}
VALUE_ROLES = {
    ("itemprop", "articleBody"): Role.BODY,
    ("itemprop", "comment"): Role.COMMENTS,
    ("itemprop", "caption"): Role.CAPTION,
    ("itemprop", "author"): Role.BYLINE,
    ("itemprop", "datePublished"): Role.DATE,
    ("role", "navigation"): Role.MENU,
    ("role", "contentinfo"): Role.MENU,
    ("role", "complementary"): Role.TEASERS,
    ("role", "dialog"): Role.DIALOG,
    ("role", "alertdialog"): Role.DIALOG,
    ("aria-hidden", "true"): Role.CLUTTER,
    ("rel", "author"): Role.BYLINE,
}
NAMING_ATTRIBUTES = ("id", "data-testid", "data-component")
TELLING_ATTRIBUTES = (*NAMING_ATTRIBUTES, "itemprop", "role", "aria-hidden", "rel", "aria-label")
# These are on many elements, and seldom with a value that matters.
TELLING_VALUES = {
    "rel": "a[rel~=author]",
    "aria-label": "[aria-label*=readcrumb]",
    "aria-hidden": "[aria-hidden=true]:not(svg, :empty)",
}
NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def rare_roles(root: Node) -> dict[Element, Role]:
    """Give the roles that come from other attributes than `class`, which few elements have."""
    found: dict[Element, Role] = {}
    for name in TELLING_ATTRIBUTES:
        for element in root.select(TELLING_VALUES.get(name, f"[{name}]")):
            if role := _attribute_role(name, element.attr(name) or ""):
                found[element] = min(role, found.get(element, role))
    return found


@lru_cache(maxsize=4096)
def _attribute_role(name: str, value: str) -> Role | None:
    if name in NAMING_ATTRIBUTES:
        return _named_role(value)
    if "readcrumb" in value:
        return Role.SECTION
    return min(
        filter(None, (VALUE_ROLES.get((name, word)) for word in value.split())), default=None
    )


@lru_cache(maxsize=16_384)
def role_of(tag: str, classes: str) -> Role | None:
    by_tag, by_name = TAG_ROLES.get(tag), _named_role(classes)
    return min(by_tag, by_name) if by_tag and by_name else by_tag or by_name


def words_in_name(name: str) -> list[str]:
    return [word.lower() for word in NAME_WORD.findall(name[:300])]


def _named_role(value: str) -> Role | None:
    if TELLING_WORDS.isdisjoint(NAME_WORD.findall(value, 0, 300)):
        return None
    return min(filter(None, map(_role_of_name, value[:300].split())), default=None)


@lru_cache(maxsize=16_384)
def _role_of_name(name: str) -> Role | None:
    if found := WHOLE_NAME.match(name):
        return Role[str(found.lastgroup)]
    role = None
    for word in words_in_name(name):
        if word in QUALIFIERS:
            break
        if word in WORD_ROLES:
            role = min(WORD_ROLES[word], role or WORD_ROLES[word])
    return role

"""Finding the byline, and the article's authors."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from lxml.html import HtmlElement

from newsift_extractor.content.main_content import MainContent, holds_prose
from newsift_extractor.content.regions import Regions, Role
from newsift_extractor.markup import spaced_text_of, tidy
from newsift_extractor.metadata.headline import names_site
from newsift_extractor.metadata.structured_data import Item, Metadata, listed, strings
from newsift_extractor.text import MAX_AUTHOR_CHARACTERS, MAX_AUTHORS, count_words
from newsift_shared.dates import MONTHS

META_NAMES = [
    "author",
    "article:author",
    "parsely-author",
    "sailthru.author",
    "byl",
    "dc.creator",
    "dcterms.creator",
    "citation_author",
    "cxenseparse:author",
]
# With the markup's white space. Tidying a longer text only to find it too long is slow.
MAX_BYLINE_SOURCE = 2_000
BY = re.compile(
    r"^(?:(?:written|posted|reported|reporting|story|text|words|ein artikel|geschrieben) )?"
    r"(?:by|von|par|por|door|av|autor(?:in)?:|author:|text:):? ",
    re.IGNORECASE,
)
SIGNED = re.compile(rf"{BY.pattern}|(?:first )?(?:published|posted|veröffentlicht|stand)\b", re.I)
BETWEEN_NAMES = re.compile(r"[,;&]| (?:and|und|et|y|och|og|with) |^and ")
AFTER_NAMES = re.compile(
    r"[|•·(@\d]| [-–—/] | (?:on|am|in|for|für|at|updated|published|posted|last|stand)\b"
    rf"|\b(?:{'|'.join(MONTHS)})\.? \d|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day,",
    re.IGNORECASE,
)
NOT_A_NAME = re.compile(
    r"^(?:https?:|www\.|admin|unknown$|anonymous$|none$|null$|authors?$|by$|von$|follow\b|share\b"
    r"|about\b|stand$|an[oó]nimo$|staff$|redaktion$|more\b|view\b|contact\b|updated\b|published\b|photo|foto|(?:jr|sr|ph\.?d|md)\.?$)"
    r"|\b(?:correspondent|reporter|editor|writer|contributor|columnist|korrespondent(?:in)?"
    r"|redakteur(?:in)?)s?$|[{}<>=:/_]",
    re.IGNORECASE,
)


def near_headline(
    content: MainContent, headline: HtmlElement | None, regions: Regions
) -> list[HtmlElement]:
    """List the short elements where a byline may stand: after the headline first, then before."""
    start = regions.order[content.body if headline is None else headline]
    elements = list(content.main.iter())
    after = [each for each in elements if regions.order[each] > start][:150]
    before = [each for each in elements if regions.order[each] < start][-25:]
    openings = (each for each in content.core.iterchildren("p") if holds_prose(each))
    opening = next(map(regions.order.get, openings), None) or len(regions.order)
    near = []
    for element in after + before:
        if len(element) > 12 or len(element.text_content().strip()) > MAX_BYLINE_SOURCE:
            continue
        text = spaced_text_of(element)
        if regions.roles.get(element) in (Role.BYLINE, Role.DATE):
            fits = len(text) <= 150
        else:
            # Once the body has begun, a short line with a date is most often about its subject.
            begun = regions.order[element] > opening and element.getparent() is content.core
            fits = (
                len(text) <= 70
                and not text.endswith(".")
                and not (begun and not SIGNED.match(text))
            )
        if fits and not regions.inside(element, Role.TEASERS, Role.GALLERY, Role.CAPTION):
            near.append(element)
    return near


def find_authors(
    metadata: Metadata,
    near: Callable[[], Sequence[HtmlElement]],
    regions: Regions,
    site: str | None,
) -> list[str]:
    """Give the names from the first source that names anyone but the outlet itself."""
    sources = [
        *(_from_item(item, metadata) for item in metadata.own_items),
        *(metadata.all_meta(name) for name in META_NAMES),
    ]
    stated = list(filter(None, map(_names, sources)))
    for names in stated:
        if not all(names_site(name, metadata, site) for name in names):
            return names
    bylines = (_names(_from_byline(element, regions)) for element in near())
    return next(filter(None, bylines), stated[0] if stated else [])


def _from_item(item: Item, metadata: Metadata) -> Iterator[str]:
    for author in listed(item.get("author") or item.get("creator"))[:MAX_AUTHORS]:
        if not isinstance(author, dict):
            yield from strings(author)
            continue
        same = (
            each for each in metadata.items if "@id" in each and each["@id"] == author.get("@id")
        )
        person = {**next(same, {}), **author}
        parts = (person.get(key) for key in ("givenName", "additionalName", "familyName"))
        yield from list(strings(person.get("name"))) or [" ".join(strings(list(parts)))]


def _from_byline(element: HtmlElement, regions: Regions) -> Iterator[str]:
    marked = regions.roles.get(element) is Role.BYLINE
    text = spaced_text_of(element)
    if not marked and not BY.match(text):
        return
    links = [spaced_text_of(link) for link in element.iter("a") if _links_to_person(link)]
    for name in _names(links) or _names([text]):
        # Visible text is looser than metadata: "By the numbers" names nobody.
        if not name[0].islower() and not name.split()[-1][0].islower() and (marked or " " in name):
            yield name


def _links_to_person(link: HtmlElement) -> bool:
    names = f"{link.get('href')} {link.get('rel')} {link.get('class')}"
    return bool(re.search(r"auth?or|/by/|people|profil|staff|writer|journalist", names, re.I))


def _names(texts: Iterable[str]) -> list[str]:
    names: dict[str, str] = {}
    for text in texts:
        line = AFTER_NAMES.split(BY.sub("", text[:1000]), maxsplit=1)[0]
        parts = [tidy(part).strip("-–—:") for part in BETWEEN_NAMES.split(line)]
        if len(parts) == 2 and "," in line and " " not in parts[0] + parts[1] and line.istitle():
            parts = [f"{parts[1]} {parts[0]}"]
        for name in parts:
            fits = 1 < len(name) <= MAX_AUTHOR_CHARACTERS and count_words(name) <= 5
            if fits and not NOT_A_NAME.search(name):
                names.setdefault(name.lower(), name)
    return list(names.values())

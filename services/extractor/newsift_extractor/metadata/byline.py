"""Finding the byline, and the article's authors."""

import re
from collections.abc import Iterable, Iterator, Sequence

from newsift_extractor.content.main_content import MainContent, is_prose
from newsift_extractor.content.paragraphs import Paragraph
from newsift_extractor.markup.layout import Layout, Line
from newsift_extractor.markup.roles import FOREIGN, Role
from newsift_extractor.metadata.headline import names_site
from newsift_extractor.metadata.structured_data import Item, Metadata, strings
from newsift_extractor.phrases import Languages, phrases_of, wording
from newsift_extractor.text import (
    MAX_AUTHOR_CHARACTERS,
    MAX_AUTHORS,
    count_words,
    ends_sentence,
    is_dense,
    size_of,
    tidy,
)
from newsift_shared.calendars import folded, month_named
from newsift_shared.dates import read_date

META_NAMES = [
    "author",
    "article:author",
    "article:author_name",
    "og:article:author",
    "parsely-author",
    "sailthru.author",
    "byl",
    "dc.creator",
    "dcterms.creator",
    "citation_author",
    "cxenseparse:author",
    "dable:author",
    "mediator_author",
]
LINES_AFTER, LINES_BEFORE, LINES_AT_END = 30, 6, 4
MAX_LINE_CHARACTERS = 200
MAX_SIGNATURE_SIZE = 130
SIGNATURE_MARGIN = 50
ELSEWHERE = FOREIGN | {Role.TEASERS, Role.GALLERY, Role.CAPTION, Role.MENU, Role.DIALOG}
BY = r"^\W{0,2}<by>(?: ?[:：] ?| |(?<=[:：|丨/／=＝]) ?)"
SIGNED = rf"{BY}|^\W?<published>\b"
BETWEEN_NAMES = r"[,;&、，،]|(?:^| )<conjunctions> "
AFTER_NAMES = r"[|｜•·(（】\d]|\S*@| [-–—/] | (?:<after_names>|<published>|<updated>)\b| \S+ ?[:：]"
NOT_A_NAME = r"^(?:<not_names>|<by>|<published>)$|^www\.|[{}<>=:：/_©]"
DATE_WITH_STOP = re.compile(r"\d\. ?(?:\w+ )?\d\d?\.$")
PERSON_LINK = re.compile(r"aut[eho]+u?r|/by/|people|profil|staff|writer|journalist|reporter", re.I)


def near_headline(layout: Layout, content: MainContent) -> list[Line]:
    """List the short lines where a byline may stand: after the headline first, then before it."""
    headline, main, body = content.headline, content.main, content.body
    start = headline.number + 1 if headline else body.start
    numbers = [
        *range(start, min(start + LINES_AFTER, main.end)),
        *range(max(body.start - LINES_BEFORE, start), min(body.start + 2, body.end)),
        *range(start - 1, max(start - LINES_BEFORE - 1, main.start if headline else 0) - 1, -1),
    ]
    lines = [layout.lines[number] for number in dict.fromkeys(numbers)]
    return [
        line
        for line in lines
        if line is not headline
        # What stands right by the headline is about it, even in a column named as a sidebar.
        and _may_be_byline(line, abs(line.number - start) <= 3 and Role.DATE in line.roles)
    ]


def at_end(layout: Layout, content: MainContent, paragraphs: Sequence[Paragraph]) -> list[Line]:
    """List the short lines that close the body or follow it at once."""
    last = next((each.line for each in reversed(paragraphs) if each.line), None)
    if last is None:
        return []
    lines = layout.lines[last.number : min(last.number + 1 + LINES_AT_END, content.main.end + 1)]
    return [line for line in lines if _may_be_byline(line)]


def _may_be_byline(line: Line, is_close: bool = False) -> bool:
    roles = line.roles - {Role.TEASERS} if is_close and line.linked < 0.5 else line.roles
    return len(line.text) <= MAX_LINE_CHARACTERS and ELSEWHERE.isdisjoint(roles)


def is_signature(text: str, languages: Languages) -> bool:
    """Tell whether a line says only who wrote the article, or when."""
    if size_of(text) > MAX_SIGNATURE_SIZE or text.endswith(":") or is_sentence(text):
        return False
    if not wording(SIGNED, languages).match(text):
        is_stamp = re.search(r"\d:\d\d", text) or _signed(text, languages)
        return bool(is_stamp and read_date(text, languages))
    names = " ".join(wording(BETWEEN_NAMES, languages).split(_names_alone(text, languages)))
    are_names = 1 < count_words(names) < 9 and not any(word[0].islower() for word in names.split())
    return are_names or read_date(text, languages) is not None


def is_sentence(text: str) -> bool:
    """Some languages end a date with a full stop too."""
    return ends_sentence(text) and not DATE_WITH_STOP.search(text)


def find_authors(
    metadata: Metadata,
    lines: Sequence[Line],
    paragraphs: Sequence[Paragraph],
    site: str | None,
    languages: Languages,
) -> list[str]:
    """Give the names from the first source that names anyone but the outlet itself."""
    declared = [
        *(_from_item(item, metadata) for item in metadata.own_items),
        *(metadata.all_meta(name) for name in META_NAMES),
    ]
    outlet: list[str] = []
    ends = [each.text for each in (*paragraphs[:2], *paragraphs[-1:])]
    for sources in (
        declared,
        (_from_line(line, languages) for line in lines),
        (_signed(text, languages) for text in ends),
    ):
        for names in (_names(source, languages) for source in sources):
            if not all(names_site(name, metadata, site) for name in names):
                return names
            outlet = outlet or names
    return outlet


def _from_item(item: Item, metadata: Metadata) -> Iterator[str]:
    for person in list(metadata.linked(item.get("author") or item.get("creator")))[:MAX_AUTHORS]:
        parts = [person.get(key) for key in ("givenName", "additionalName", "familyName")]
        yield from list(strings(person.get("name"))) or [" ".join(strings(parts))]


def _from_line(line: Line, languages: Languages) -> list[str]:
    text = line.spaced()
    if signed := _signed(text, languages):
        return signed
    opened = wording(BY, languages).match(text) and not (is_prose(line) and ends_sentence(text))
    marked = [(piece, box) for piece, box in line.pieces if Role.BYLINE in box.roles]
    links = [
        piece
        for piece, box in line.pieces
        if box.link
        and (opened or marked or line.size < MAX_SIGNATURE_SIZE)
        and PERSON_LINK.search(f"{box.link.element.attr('href')} {box.link.classes}")
    ]
    unsure = [text] if opened else [" ".join(piece for piece, _ in marked)]
    # Visible text is looser than metadata: neither "By the numbers" nor "Print" names anybody.
    names = _names(links, languages) or [
        name for name in _names(unsure, languages) if count_words(name) > 1 or is_dense(name)
    ]
    return [name for name in names if not name[0].islower() and not name.split()[-1][0].islower()]


def _signed(text: str, languages: Languages) -> list[str]:
    """Find a byline at either end of a line, as Chinese, Japanese and Korean write it."""
    for pattern in (each for one in languages for each in phrases_of(one).get("signatures", ())):
        for found in re.finditer(pattern, text):
            if min(found.start(), len(text) - found.end()) < SIGNATURE_MARGIN:
                # Between the names, not within one whose characters are spaced out.
                return re.split(r"[、，,·]|(?<=\w\w) (?=\w\w)", found[1])
    return []


def _names(texts: Iterable[str], languages: Languages) -> list[str]:
    names: dict[str, str] = {}
    for text in filter(None, texts):
        line = _names_alone(tidy(text[:1000]), languages)
        parts = [part.strip("-–—:：【 ") for part in wording(BETWEEN_NAMES, languages).split(line)]
        if len(parts) == 2 and "," in line and " " not in parts[0] + parts[1] and line.istitle():
            parts = [f"{parts[1]} {parts[0]}"]
        for name in parts:
            fits = 1 < len(name) <= MAX_AUTHOR_CHARACTERS and count_words(name) <= 5
            if fits and not wording(NOT_A_NAME, languages).search(name):
                names.setdefault(name.lower(), name)
    return list(names.values())


def _names_alone(byline: str, languages: Languages) -> str:
    """Cut off what opens a byline, and the date or the job that follows its names."""
    byline = wording(BY, languages).sub("", byline)
    if signed := _signed(byline, languages):
        return ", ".join(signed)
    end = wording(AFTER_NAMES, languages).search(byline)
    if end is None:
        return byline
    names, _, last = byline[: end.start()].rstrip().rpartition(" ")
    is_month = end[0].isdigit() and month_named([folded(last).rstrip(".")], languages)
    return (
        names
        if is_month and re.match(r"\d\d?\D{0,4}(?:\d{4}|$)", byline[end.start() :])
        else byline[: end.start()]
    )

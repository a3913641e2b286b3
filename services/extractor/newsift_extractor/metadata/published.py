"""The publication date, from what the page states about this article and nothing else."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import chain
from typing import NamedTuple

from lxml.html import HtmlElement

from newsift_extractor.content.regions import FOREIGN, Regions, Role
from newsift_extractor.markup import spaced_text_of
from newsift_extractor.metadata.byline import SIGNED
from newsift_extractor.metadata.headline import SEPARATOR, metadata_titles
from newsift_extractor.metadata.structured_data import Metadata
from newsift_extractor.text import FULL_STOPS, count_words
from newsift_shared.dates import format_date, read_date
from newsift_shared.messages import Page, now

META_NAMES = [
    "article:published_time",
    "og:article:published_time",
    "og:published_time",
    "article:published",
    "datepublished",
    "article.published",
    "article:publish_date",
    "parsely-pub-date",
    "sailthru.date",
    "originalpublicationdate",
    "publishdate",
    "publish-date",
    "publish_date",
    "pubdate",
    "pub_date",
    "published_time",
    "published-date",
    "published_at",
    "publication_date",
    "publicationdate",
    "citation_publication_date",
    "dc.date.issued",
    "dcterms.issued",
    "dc.date",
    "dcterms.date",
    "dcterms.created",
    "dc.date.created",
    "cxenseparse:recs:publishtime",
    "cxenseparse:publishtime",
    "og:pubdate",
    "article_date_original",
    "date",
]
OTHER_META_NAME = re.compile(
    r"pub(?:lish(?:ed)?|lication)?[-_.:]?(?:time|date|on|at)$|date.?published$"
)
MAX_DATES = 50
SENTENCE_WORDS = 4
URL_DATE = re.compile(r"/(?:((?:19|20)\d\d)([/-])(\d\d?|[a-z]{3})\2(\d\d?)[/-]|(20\d{6})/)")
SLASHED = re.compile(r"(?<![\d/])(\d\d?)/(\d\d?)/(?=\d{4})")
SHORT_YEAR = re.compile(r"(?<![\d.])(\d\d\.\d\d\.)(?=\d\d(?![\d.:]))")
BARE_DATE = re.compile(r"\d\d?\.\d\d?\.\d{4}|\d{4}-\d\d-\d\d")
DAY_FIRST = re.compile(r"(?i)(?:de|fr|es|it|pt|nl|da|n[ob]|pl|el|tr|en[-_](?:gb|ie|au|nz|in))\b")
UPDATED = re.compile(r"updat|modifi|aktualis|geändert|mis à jour|actualiz", re.IGNORECASE)
# Some clocks are wrong by a zone, and a day begins in the east before it does in UTC.
GRACE = timedelta(days=1)
# What a system writes for a date that was never set.
UNSET = (date(1970, 1, 1), date(1969, 12, 31), date(1900, 1, 1), date(1899, 12, 30))


class Published(NamedTuple):
    at: str
    weekday: int
    source: str


def first_believable(page: Page, stated: Iterator[tuple[str, str]]) -> Published | None:
    """Take the first of these (source, text) pairs that is a whole date and not in the future."""
    latest = ((page.fetched_at or now()) + GRACE).date()
    for source, text in stated:
        if moment := read_date(text):
            day = moment.date() if isinstance(moment, datetime) else moment
            if day <= latest and day not in UNSET:
                return Published(format_date(moment), day.weekday(), source)
    return None


def outlying_dates(headline: HtmlElement | None, regions: Regions) -> list[HtmlElement]:
    """Find dates in the margins of the headline's `article`, but for a teaser's.

    Without an `article`, nothing tells the article's margins from a masthead or a sidebar.
    """
    if headline is None or (article := next(headline.iterancestors("article"), None)) is None:
        return []
    return [
        element
        for element in regions.of(Role.DATE)[:MAX_DATES]
        if next(element.iterancestors("article"), None) is article
        and not regions.inside(element, *FOREIGN)
        and len(spaced_text_of(element)) <= 150
        and not _in_teaser(element, headline)
    ]


def _in_sentence(element: HtmlElement) -> bool:
    """Tell whether a marked-up date is part of a sentence, and so about the article's subject."""
    paragraph = next(element.iterancestors("p"), None)
    text = "" if paragraph is None else spaced_text_of(paragraph)
    around = count_words(text) - count_words(spaced_text_of(element))
    return around >= SENTENCE_WORDS and text.endswith(FULL_STOPS) and not SIGNED.match(text)


def _in_teaser(element: HtmlElement, headline: HtmlElement) -> bool:
    """Look for a linked headline in the largest small box that holds the date."""
    around, box = set(headline.iterancestors()), element
    for parent in element.iterancestors():
        if parent in around or (box is not element and count_words(box.text_content()) > 40):
            break
        box = parent
    return any(count_words(link.text_content()) > 4 for link in box.iter("a"))


def stated_in_input(page: Page) -> Iterator[tuple[str, str]]:
    if page.hints.published_at:
        yield "input", page.hints.published_at


def stated_in_page(
    page: Page,
    metadata: Metadata,
    near: Callable[[], list[HtmlElement]],
    outlying: list[HtmlElement],
) -> Iterator[tuple[str, str]]:
    """List a page's dates, the most reliable first. `near` gives what may be a byline."""
    stated = [("json-ld", text) for text in metadata.own("datePublished")]
    stated += [("meta", text) for text in metadata.all_meta(*META_NAMES)]
    others = filter(OTHER_META_NAME.search, metadata.metas)
    stated += [("meta", text) for text in metadata.all_meta(*others)]
    yield from _exact_first(stated[:MAX_DATES])
    yield from (("json-ld", text) for text in metadata.own("dateCreated", "uploadDate"))
    candidates = near() + outlying
    for element in candidates:
        if "datepublished" in element.get("itemprop", "").lower():
            yield "microdata", _machine_value(element) or spaced_text_of(element)
    day_first = DAY_FIRST.match(metadata.language or "")
    found = URL_DATE.search(page.url or "")
    in_path = (found[5] or f"{found[1]}-{found[3]}-{found[4]}") if found else ""
    ends = (part for title in metadata_titles(metadata) for part in SEPARATOR.split(title)[1:])
    shown = [element for element in candidates if not _in_sentence(element)]
    for visible in chain(_visible(shown), filter(BARE_DATE.fullmatch, ends)):
        text = SHORT_YEAR.sub(r"\g<1>20", SLASHED.sub(r"\1.\2.", visible)) if day_first else visible
        if not _contradicts(text, in_path):
            yield "byline", text
    yield from stated_in_input(page)
    yield "url", in_path


def _contradicts(visible: str, in_path: str) -> bool:
    """Tell whether a date is in another month than the URL's, and so likely a teaser's."""
    filed = read_date(in_path)
    shown = filed and read_date(visible)
    if not filed or not shown or (filed.year, filed.month) == (shown.year, shown.month):
        return False
    return abs(filed.toordinal() - shown.toordinal()) > 2


def _exact_first(stated: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Prefer a time with its zone to a bare date, where both name the same day."""
    moments = [(each, moment) for each in stated if (moment := read_date(each[1]))]
    for each, moment in moments:
        if isinstance(moment, datetime) and moments[0][1] in (moment, moment.date()):
            return [each, *stated]
    return stated


def _machine_value(element: HtmlElement) -> str | None:
    return element.get("datetime") or element.get("content")


def _visible(near: Sequence[HtmlElement]) -> Iterator[str]:
    """Find a date in visible text, leaving out what follows a word for an update."""
    updates: set[HtmlElement] = set()
    for element in near:
        if element in updates:
            continue
        text = spaced_text_of(element)
        names = f"{element.get('class', '')} {element.get('itemprop', '')}"
        # Blog themes mark their only date as both `date` and `updated`.
        if UPDATED.search(names) and not re.search(r"(?i)publish|(?:^| |entry-)date ", names):
            updates.update(element.iter())
            continue
        published, *later = UPDATED.split(text, maxsplit=1)
        if later and not re.search(
            r"\d|publish|veröffentlicht",
            text.replace(later[0], "") + re.sub(r"\d", "", later[0]),
            re.I,
        ):
            updates.update(element.iter())
            continue
        times = list(element.iter("time"))
        if times and (not later or spaced_text_of(times[0]) in published):
            yield _machine_value(times[0]) or ""
        yield published

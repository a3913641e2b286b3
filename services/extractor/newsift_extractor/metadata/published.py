"""The dates of publication and of change, from what the page states about this article alone."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import chain, takewhile
from typing import NamedTuple

from newsift_extractor.content.main_content import MainContent, is_prose
from newsift_extractor.draft import RawPage
from newsift_extractor.markup.layout import HEADINGS, Box, Layout, Line
from newsift_extractor.markup.roles import FOREIGN, Role
from newsift_extractor.metadata.byline import SIGNED, is_sentence
from newsift_extractor.metadata.headline import SEPARATOR, metadata_titles
from newsift_extractor.metadata.structured_data import Metadata
from newsift_extractor.phrases import Languages, wording
from newsift_extractor.text import count_words
from newsift_shared.calendars import date_order
from newsift_shared.dates import format_date, read_date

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
MODIFIED_META_NAMES = [
    "article:modified_time",
    "og:article:modified_time",
    "og:updated_time",
    "datemodified",
    "dcterms.modified",
    "dc.date.modified",
]
MAX_DATES = 50
MAX_STAMP_CHARACTERS = 50
MAX_TEASER_LINES = 4
MAX_UNMARKED_CHARACTERS = 110
SENTENCE_WORDS = 9
URL_DATE = re.compile(
    r"[/_-](?P<y>(?:19|20)\d\d)(?P<s>[/_-]?)(?P<m>\d\d|(?<=[/_-])(?:\d|[a-z]{3})(?=[/_-]))"
    r"[/_-]?(?P<d>\d\d|(?<=[/_-])\d)(?=[/_.-]|$)"
)
# Such as `pubDate` and `datePublished`. A search for literal letters is many times as fast.
IN_SCRIPT = re.compile(
    r"""ub(?:(?:lish(?:ed)?|lication)?_?(?i:date|time|at)|(?<=datePub)li(?:shed|cation))"""
    r"""["']? ?[:=] ?["'](\d{4}[-/.][^"']{3,30})["']"""
)
# A masthead's clock shows seconds too.
MINUTE = re.compile(r"(?<![\d:])\d\d?:\d\d(?![\d:])")
BARE_DATE = re.compile(r"\d\d?\.\d\d?\.\d{4}|\d{4}-\d\d-\d\d")
# Some clocks are wrong by a zone, and a day begins in the east before it does in UTC.
GRACE = timedelta(days=1)
# What a system writes for a date that was never set.
UNSET = (date(1970, 1, 1), date(1969, 12, 31), date(1900, 1, 1), date(1899, 12, 30))


class Stated(NamedTuple):
    moment: datetime | date
    source: str

    @property
    def day(self) -> date:
        """As it was written, which may be a day off UTC."""
        return self.moment.date() if isinstance(self.moment, datetime) else self.moment

    @property
    def at(self) -> str:
        return format_date(self.moment)


class DateReader:
    """Reads dates as one page writes them, and passes over those that cannot be true."""

    def __init__(
        self, source: RawPage, languages: Languages = (), locale: str | None = None
    ) -> None:
        self.source, self.languages, self._locale = source, languages, locale

    def all(self, origin: str, texts: Iterable[str | None]) -> Iterator[Stated]:
        # Only what is shown follows the language. Servers write 3/4/2026 the American way anywhere.
        locale = self._locale if origin == "byline" else None
        latest = (self.source.fetched_at + GRACE).date()
        for text in filter(None, texts):
            moment = read_date(text, self.languages)
            if moment is None and locale and re.search(r"\d[-/.]\d\d?[-/.]\d\d", text):
                moment = read_date(text, self.languages, date_order(locale))
            if (
                moment
                and (found := Stated(moment, origin)).day <= latest
                and found.day not in UNSET
            ):
                yield found

    def first(self, origin: str, texts: Iterable[str | None]) -> Stated | None:
        return next(self.all(origin, texts), None)


def find_modified(reader: DateReader, metadata: Metadata | None) -> Stated | None:
    declared = (
        (*metadata.own("dateModified"), *metadata.all_meta(*MODIFIED_META_NAMES))
        if metadata
        else ()
    )
    return reader.first("meta", (*declared[:MAX_DATES], reader.source.modified_at))


def find_published(
    reader: DateReader,
    metadata: Metadata,
    layout: Layout,
    content: MainContent,
    near: Sequence[Line],
    at_end: Sequence[Line],
) -> Stated | None:
    """Take the most reliable date that there is. `near` and `at_end` may hold a byline."""
    others = filter(OTHER_META_NAME.search, metadata.metas)
    declared = [
        *reader.all("json-ld", list(metadata.own("datePublished"))[:MAX_DATES]),
        *reader.all("meta", list(metadata.all_meta(*META_NAMES, *others))[:MAX_DATES]),
    ]
    if declared:
        return _exact(declared)
    in_path = URL_DATE.finditer(reader.source.url or "")
    filed = reader.first("url", (f"{each['y']}-{each['m']}-{each['d']}" for each in in_path))
    opening = next((line for line in layout.lines_in(content.core) if is_prose(line)), None)
    lines = [*near, *_in_margins(layout, content), *at_end, *_stamps(layout, content)]
    lines = [line for line in lines if re.search(r"\d", line.text) or Role.DATE in line.roles]
    own = (line for line in lines if not _in_teaser(line, layout, content))
    shown = (text for line in own for text in _shown(line, opening, content, reader.languages))
    ends = (part for title in metadata_titles(metadata) for part in SEPARATOR.split(title)[1:])
    visible = reader.all("byline", chain(shown, (end for end in ends if BARE_DATE.fullmatch(end))))
    return (
        reader.first("json-ld", metadata.own("dateCreated", "uploadDate"))
        or reader.first("microdata", _microdata(content))
        or next((each for each in visible if not filed or _agree(each.day, filed.day)), None)
        or reader.first("input", [reader.source.published_at])
        or filed
        or _in_scripts(reader, metadata, content)
    )


def _in_scripts(reader: DateReader, metadata: Metadata, content: MainContent) -> Stated | None:
    """Take the date of publication in a page's scripts, unless they have several days."""
    # Those of JSON-LD have been judged already.
    if any("datePublished" in item for item in metadata.items):
        return None
    page = content.main.element.closest("html") or content.main.element
    texts = {each for script in page.select("script") for each in IN_SCRIPT.findall(script.text)}
    found = list(reader.all("embedded-json", sorted(texts)[:MAX_DATES]))
    return _exact(found) if len({each.day for each in found}) == 1 else None


def _exact(declared: list[Stated]) -> Stated:
    """Prefer a time with its zone to a bare date, where both name the same day."""
    timed = [each for each in declared if isinstance(each.moment, datetime)]
    # The same instant in the publisher's own zone also tells the day that it was there.
    timed.sort(key=lambda each: str(each.moment).endswith("+00:00"))
    return next(
        (each for each in timed if declared[0].moment in (each.moment, each.day)), declared[0]
    )


def _agree(shown: date, filed: date) -> bool:
    """A date in another month than the URL's is likely a teaser's."""
    return shown.replace(day=1) == filed.replace(day=1) or abs((shown - filed).days) <= 2


def _microdata(content: MainContent) -> Iterator[str | None]:
    """Read the `datePublished` of the item that holds the headline or the body, shown or not."""
    inner = (content.headline.block if content.headline else content.core).element
    scope = inner.closest("[itemscope]")
    marked = (scope or content.main.element).select("[itemprop~=datePublished]")
    for each in marked[:MAX_DATES]:
        is_only = len(marked) == 1 and not each.closest("aside, [itemtype$=Comment]")
        if is_only or each.closest("[itemscope]") == scope:
            yield each.attr("datetime") or each.attr("content") or each.text


def _in_margins(layout: Layout, content: MainContent) -> Iterator[Line]:
    """Find dates in the margins of the headline's `article`, but for a teaser's.

    Without an `article`, nothing tells the article's margins from a masthead or a sidebar.
    """
    article = content.headline and content.headline.block.closest("article")
    for line in layout.lines_in(article) if article else ():
        marked = any(Role.DATE in box.roles for _, box in line.pieces)
        if marked and FOREIGN.isdisjoint(line.roles) and line.block.closest("article") is article:
            yield line


def _stamps(layout: Layout, content: MainContent) -> Iterator[Line]:
    """Find lines with a time of day that touch the headline or the body, whatever their box."""
    top = content.headline.number if content.headline else content.body.start
    for line in layout.lines[max(top - 2, 0) : top + 3] + layout.lines[content.body.end :][:2]:
        is_above, is_below = line.number < top, line.number >= top + 3
        is_elsewhere = (
            not FOREIGN.isdisjoint(line.roles)
            or (is_above and (Role.MENU in line.roles or line.block.closest("header")))
            or (is_below and Role.TEASERS in line.roles)
        )
        if len(line.text) < MAX_STAMP_CHARACTERS and MINUTE.search(line.text) and not is_elsewhere:
            yield line


def _in_teaser(line: Line, layout: Layout, content: MainContent) -> bool:
    """Look for a linked headline in the largest small box that holds the line."""
    if content.headline and -1 <= line.number - content.headline.number <= 2:
        return False
    small = takewhile(lambda box: box.end - box.start <= MAX_TEASER_LINES, line.block.chain())
    apart = [box for box in small if not (content.headline and box.holds(content.headline))]
    lines = layout.lines_in(apart[-1]) if apart else [line]
    pieces = (piece for each in lines for piece in each.pieces)
    links = (text for text, box in pieces if box.link and Role.BYLINE not in box.roles)
    return any(count_words(text) > 4 and not re.search(r"\d{4}|://", text) for text in links)


def _shown(
    line: Line, opening: Line | None, content: MainContent, languages: Languages
) -> Iterator[str]:
    """Give what may be the date of publication in a line, leaving out a date of update."""
    text = line.spaced()
    signed = wording(SIGNED, languages).match(text)
    if is_sentence(text) and count_words(text) >= SENTENCE_WORDS and is_prose(line) and not signed:
        return
    marked = any(Role.DATE in box.roles or Role.BYLINE in box.roles for _, box in line.pieces)
    # Once the body has begun, a short line with a date is most often about its subject.
    begun = opening and line.number > opening.number and line.block.parent is content.core
    in_text = begun and (line.block.tag in HEADINGS or is_sentence(text))
    if not (marked or signed) and (len(text) > MAX_UNMARKED_CHARACTERS or in_text):
        return
    updated = wording("<updated>", languages)
    pieces = [(text, box) for text, box in line.pieces if not _is_named_update(box, line)]
    published, *later = updated.split(" ".join(text for text, _ in pieces), maxsplit=1)
    if later and (label := wording("<published>", languages).search(later[0])):
        published += later[0][label.start() :]
    times = (
        box.closest("time") for text, box in pieces if text.strip() and text.strip() in published
    )
    yield from (each.element.attr("datetime") or "" for each in times if each)
    yield published


def _is_named_update(box: Box, line: Line) -> bool:
    names = ""
    for each in box.chain():
        names += f" {each.classes} {each.element.attr('itemprop') or ''}"
        if each is line.block:
            break
    # Blog themes mark their only date as both `date` and `updated`.
    return bool(re.search(r"(?i)updat|modifi", names)) and not re.search(
        r"(?i)publish|(?: |entry-)date ", names
    )

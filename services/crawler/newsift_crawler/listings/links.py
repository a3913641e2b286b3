"""The Listing that a feed, sitemap or OPML file gives, and helpers that clean its fields."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from urllib.parse import urljoin

from newsift_shared import limits
from newsift_shared.dates import parse_date
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Hints, Origin, UrlRequest
from newsift_shared.urls import is_web_url, without_login

# Twice what the sitemap protocol allows.
MAX_LINKS = 100_000
MAX_AUTHORS = 20
MAX_SUMMARY_CHARACTERS = 500
# Feeds write the start of the epoch for a date that they do not know.
EARLIEST_DATE = "1971"
HTML_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")

ListingKind = Literal["feed", "sitemap", "opml", "home"]


class ListingError(NewsiftError):
    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason


class Link(NamedTuple):
    url: str
    title: str | None = None
    description: str | None = None
    authors: tuple[str, ...] = ()
    published_at: str | None = None
    modified_at: str | None = None
    """A sitemap's lastmod, which bounds an article's age but is not its date."""
    tags: tuple[str, ...] = ()
    """The OPML folders around a feed."""

    def request(self, origin: Origin, discovered: bool, backfill: bool = False) -> UrlRequest:
        tags = list(dict.fromkeys([*origin.tags, *self.tags]))[: limits.MAX_TAGS]
        return UrlRequest(
            url=self.url,
            origin=origin.model_copy(update={"submitted_url": self.url, "tags": tags}),
            hints=Hints(
                title=self.title,
                description=self.description,
                authors=list(self.authors),
                published_at=self.published_at,
            ),
            discovered=discovered,
            backfill=backfill,
        )


@dataclass
class Listing:
    kind: ListingKind
    links: list[Link] = field(default_factory=list)
    """Articles."""
    children: list[Link] = field(default_factory=list)
    """Further feeds and sitemaps."""
    problem: str | None = None
    """What was wrong with a listing that could still be used."""
    unusable: int = 0
    cut_off: bool = False

    def add(self, link: Link | None, child: bool = False) -> None:
        if len(self.links) + len(self.children) + self.unusable == MAX_LINKS:
            raise ListingError("too_large", f"It has more than {MAX_LINKS:,} links.")
        if link is None:
            self.unusable += 1
            self.problem = f"Entries with no http or https link: {self.unusable:,}."
        else:
            (self.children if child else self.links).append(link)


def web_url(base: str | None, *choices: object) -> str | None:
    """Give the first choice that is, or resolves to, an http or https URL."""
    for choice in choices:
        if isinstance(choice, str) and (url := re.sub("[\t\r\n]", "", choice).strip()):
            url = url.encode(errors="replace").decode()
            try:
                url = url if url.startswith(("http://", "https://")) else urljoin(base or "", url)
            except ValueError:
                continue
            if is_web_url(url):
                return without_login(url)
    return None


def plain_text(markup: object, limit: int = limits.MAX_TITLE_CHARACTERS) -> str | None:
    if not isinstance(markup, str) or not markup:
        return None
    text = html.unescape(HTML_TAG.sub(" ", markup[: 4 * limit]))
    return " ".join(text.split())[:limit].encode(errors="replace").decode() or None


def summary(markup: object) -> str | None:
    """Give an entry's description, unless it is so long that it must be the whole article."""
    if not isinstance(markup, str) or len(markup) > 4 * MAX_SUMMARY_CHARACTERS:
        return None
    text = plain_text(markup)
    return text if text and len(text) <= MAX_SUMMARY_CHARACTERS else None


def names(found: Iterable[object]) -> tuple[str, ...]:
    """Give authors' names. RSS writes one as `address (Name)`, or as the address alone."""
    texts = (plain_text(each, limits.MAX_TAG_CHARACTERS) or "" for each in found)
    cleaned = (re.sub(r"^\S+@\S+(?: \((.*)\))?$", r"\1", text) for text in texts)
    return tuple(dict.fromkeys(filter(None, cleaned)))[:MAX_AUTHORS]


def first_date(*choices: object) -> str | None:
    dates = (parse_date(choice) for choice in choices if choice and isinstance(choice, str))
    return next((date for date in dates if date and date >= EARLIEST_DATE), None)

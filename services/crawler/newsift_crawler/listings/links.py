"""The Listing that a feed, sitemap or OPML file gives, and helpers that clean its fields."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from urllib.parse import urljoin

from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from newsift_shared import limits
from newsift_shared.dates import parse_date
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Hints, Origin, UrlRequest
from newsift_shared.urls import is_web_url

# Twice what the sitemap protocol allows.
MAX_LINKS = 100_000
MAX_AUTHORS = 20
MAX_SUMMARY_CHARACTERS = 500
# Escaped, it still fits in a request. A longer text is left out, since a part would mislead.
MAX_CONTENT_BYTES = 100_000
# Feeds write the start of the epoch for a date that they do not know.
EARLIEST_DATE = "1971"
HTML_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
BREAKS_OFF = re.compile(r"…|\.\.\.")
CONTROL_CODES = bytes(code for code in range(32) if code not in b"\t\n\r")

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
    """`updated` or `lastmod`, which bounds an article's age but is not its date."""
    tags: tuple[str, ...] = ()
    """The OPML folders around a feed."""
    content: str | None = None

    def request(self, origin: Origin, discovered: bool, backfill: bool = False) -> UrlRequest:
        tags = list(dict.fromkeys([*origin.tags, *self.tags]))[: limits.MAX_TAGS]
        return UrlRequest(
            url=self.url,
            origin=origin.replace(submitted_url=self.url, tags=tags),
            hints=Hints(
                title=self.title,
                description=self.description,
                authors=list(self.authors),
                published_at=self.published_at,
                modified_at=self.modified_at,
                content=self.content,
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

    def inherit(self, authors: tuple[str, ...]) -> None:
        """Give a feed's own authors to the entries that name none."""
        if authors:
            self.links = [each._replace(authors=each.authors or authors) for each in self.links]

    def add(self, link: Link | None, child: bool = False) -> None:
        if len(self.links) + len(self.children) + self.unusable == MAX_LINKS:
            raise ListingError("too_large", f"It has more than {MAX_LINKS:,} links.")
        if link is None:
            self.unusable += 1
            self.problem = f"Entries with no http or https link: {self.unusable:,}."
        else:
            (self.children if child else self.links).append(link)


def decoded(body: bytes, content_type: str | None) -> str:
    """Decode as a browser does, except that a stray byte does not outvote the UTF-8 around it."""
    encoding, text = html_to_unicode(content_type, body)
    declared = http_content_type_encoding(content_type) or html_body_declared_encoding(body)
    if declared or encoding.startswith("utf"):
        return text
    as_utf8 = body.decode(errors="replace")
    beyond_ascii = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    return as_utf8 if 2 * as_utf8.count("\ufffd") <= beyond_ascii else text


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
                return url
    return None


def plain_text(markup: object, limit: int = limits.MAX_TITLE_CHARACTERS) -> str | None:
    if not isinstance(markup, str) or not markup:
        return None
    text = html.unescape(HTML_TAG.sub(" ", markup[: 4 * limit]))
    return " ".join(text.split())[:limit].encode(errors="replace").decode() or None


def as_html(text: object) -> str | None:
    """Give the markup for a field that its format declares to be plain text."""
    return html.escape(text, quote=False) if isinstance(text, str) else None


def full_text(content: object, description: object = None) -> str | None:
    """Give the HTML of an entry's whole article. A long description is taken for one too."""
    if not isinstance(content, str) or not content.strip():
        if not isinstance(description, str) or len(description) <= MAX_SUMMARY_CHARACTERS:
            return None
        text = plain_text(description, MAX_CONTENT_BYTES) or ""
        if len(text) <= MAX_SUMMARY_CHARACTERS or BREAKS_OFF.search(text[-100:]):
            return None
        content = description
    encoded = content.strip().encode(errors="replace").translate(None, CONTROL_CODES)
    return encoded.decode() if len(encoded) <= MAX_CONTENT_BYTES else None


def paragraphs(text: object) -> str | None:
    """Give the HTML for an article in plain text."""
    lines = (as_html(text) or "").splitlines()
    return "".join(f"<p>{line}</p>" for line in lines if line.strip()) or None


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

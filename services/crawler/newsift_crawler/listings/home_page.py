"""Finding a site's feeds and sitemaps, or else its articles, from one of its pages."""

import re
import warnings
from collections.abc import Iterable, Sequence
from urllib.parse import urldefrag, urlsplit

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from bs4.filter import SoupStrainer

from newsift_crawler.listings.links import Link, Listing, decoded, web_url
from newsift_shared.limits import MEGABYTE
from newsift_shared.urls import is_home_page, normal_form, site_of

# The tree costs some forty times the page.
MAX_HOME_PAGE_BYTES = 3 * MEGABYTE
MAX_FEEDS = 100
MAX_SITEMAPS = 100
MAX_PAGE_LINKS = 5_000
HEADLINE_WORDS = 4

FEED_TYPE = re.compile(r"(?:rss|atom|rdf)\+xml|feed\+json", re.IGNORECASE)
# WordPress announces its API as JSON too.
LOOSE_FEED_TYPE = re.compile(r"(?:application|text)/(?:json|xml)$", re.IGNORECASE)
COMMENTS = re.compile(r"\b(?:comments|kommentar|commentaires|comentarios)", re.IGNORECASE)
NEWS_SITEMAP = re.compile(r"news(?!letter)", re.IGNORECASE)
ARTICLE_PATH = re.compile(r"/(?:19|20)\d\d[/-]\d\d?[/-].+\w|\d{5}|[^\W_]+(?:[-_][^\W_]+){3}")
NO_ARTICLE = re.compile(
    r"/(?:tags?|topics?|categor(?:y|ies)|authors?|page|search|log-?in|sign-?in|account|subscribe"
    r"|about(?:-us)?|contact(?:-us)?|privacy[\w-]*|terms(?:-(?:of|and)-[\w-]+)?|cookies?(?:-policy)?"
    r"|newsletters?|feed|rss)(?:/|\.html?$|$)"
    r"|\.(?:jpe?g|png|gif|webp|svg|pdf|zip|mp[34]|css|js|xml|rss|atom|json)$",
    re.IGNORECASE,
)


def read_home_page(
    body: bytes,
    url: str,
    content_type: str | None = None,
    sitemaps: Sequence[str] = (),
    whole_site: bool = True,
) -> Listing:
    """`children` are the feeds and sitemaps, with those of robots.txt; `links` the page's own."""
    text = decoded(body[:MAX_HOME_PAGE_BYTES], content_type)
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        soup = BeautifulSoup(text, "lxml", parse_only=SoupStrainer(["a", "link", "base"]))
    base = web_url(url, *(tag.get("href") for tag in soup("base", limit=1))) or url
    tags = soup("link", href=True)
    feeds = _links(base, (tag["href"] for tag in tags if _is_feed(tag)))
    named = _links(base, [*(tag["href"] for tag in tags if "sitemap" in _rel(tag)), *sitemaps])
    news = [link for link in named if NEWS_SITEMAP.search(urlsplit(link.url).path)]
    if not whole_site:
        # A section was asked for, and the sitemaps cover the whole site.
        named = news = []
    anchors = ((web_url(base, tag["href"]), tag) for tag in soup("a", href=True))
    articles = (urldefrag(to).url for to, tag in anchors if to and _is_article(to, tag, url))
    links, maps = _links(base, articles), news or named
    home = Listing("home", links[:MAX_PAGE_LINKS], feeds[:MAX_FEEDS] + maps[:MAX_SITEMAPS])
    left_out = len(links) + len(feeds) + len(maps) - len(home.links) - len(home.children)
    if left_out or len(body) > MAX_HOME_PAGE_BYTES:
        home.problem = (
            "It is past the limits for a home page. Add its feeds or sitemaps as sources."
        )
    return home


def _links(base: str, found: Iterable[object]) -> list[Link]:
    urls = filter(None, (web_url(base, each) for each in found))
    return list({normal_form(url): Link(url) for url in urls}.values())


def _rel(tag: Tag) -> list[str]:
    return [word.lower() for word in tag.get_attribute_list("rel")]


def _is_feed(tag: Tag) -> bool:
    kind, words = str(tag.get("type", "")), f"{tag['href']} {tag.get('title', '')}"
    loose = LOOSE_FEED_TYPE.match(kind) and re.search("(?i)feed|rss|atom", words)
    declared = "feed" in _rel(tag) or (
        "alternate" in _rel(tag) and (FEED_TYPE.search(kind) or loose)
    )
    return bool(declared and not COMMENTS.search(words))


def _is_article(target: str, anchor: Tag, page: str) -> bool:
    site, parts = site_of(page) or "", urlsplit(target)
    on_site = f".{site_of(target)}".endswith(f".{site}")
    if not on_site or is_home_page(target) or NO_ARTICLE.search(parts.path):
        return False
    if normal_form(target) == normal_form(page):
        return False
    text = anchor.get_text(" ", strip=True)
    # Chinese, Japanese and Thai headlines have no spaces.
    headline = len(text.split()) >= HEADLINE_WORDS or (len(text) >= 12 and max(text) > "\u0e00")
    return headline or bool(ARTICLE_PATH.search(f"{parts.path}?{parts.query}"))

"""Parsing RSS, RDF, Atom, sitemaps and OPML."""

import re
from collections import defaultdict

from newsift_crawler.listings.lenient_xml import MAX_TEXT_BYTES, Element, entries
from newsift_crawler.listings.links import (
    Link,
    Listing,
    as_html,
    first_date,
    full_text,
    names,
    paragraphs,
    plain_text,
    summary,
    web_url,
)
from newsift_shared.limits import MAX_TAG_CHARACTERS

# These have a title, a link or a loc of their own, which is a picture's or a recording's.
MEDIA = ("media", "itunes", "image", "video")
SITEMAP_URL = re.compile(r"sitemap[^/]*\.xml(?:\.gz)?(?:\?|$)", re.IGNORECASE)
DATES = ("pubdate", "published", "issued", "date", "publicationdate", "updated", "modified")
CONTENT = ("encoded", "content", "full-text", "fulltext", "body")
CLOSING_TAG = re.compile(r"</[a-zA-Z]\w*>")


class Fields:
    """An entry's children by name, with those of its own vocabulary first."""

    def __init__(self, entry: Element) -> None:
        self.named: defaultdict[str, list[Element]] = defaultdict(list)
        for child in sorted(entry.children, key=lambda child: child.prefix != entry.prefix):
            if child.prefix not in MEDIA:
                self.named[child.name].append(child)

    def all(self, *wanted: str) -> list[Element]:
        return [each for name in wanted for each in self.named[name]]

    def text(self, *wanted: str) -> str | None:
        return next(filter(None, (each.text for each in self.all(*wanted))), None)


def read_feed(document: bytes, start: int, url: str | None) -> Listing:
    listing = Listing("feed")
    authors: tuple[str, ...] = ()
    for index, entry in enumerate(entries(document, start, ("item", "entry", "feed"))):
        # An Atom feed's own author may stand before, between or after its entries.
        if (feed := entry.parent or entry).name == "feed":
            authors = authors or _authors(Fields(feed))
        if entry.name == "feed":
            continue
        if index == 0 and url is None and entry.parent:
            # A feed on disk has no URL, so its relative links go by the site that it names.
            url = web_url(None, *map(_target, Fields(entry.parent).all("link")))
        listing.add(_feed_link(entry, url, document))
    listing.inherit(authors)
    return listing


def read_sitemap(document: bytes, start: int, url: str | None) -> Listing:
    listing = Listing("sitemap")
    for entry in entries(document, start, ("url", "sitemap")):
        fields = Fields(entry)
        if not (target := web_url(url, fields.text("loc"))):
            listing.add(None)
            continue
        link = Link(target, modified_at=first_date(fields.text("lastmod")))
        for news in map(Fields, fields.all("news")[:1]):
            published_at = first_date(news.text("publication_date"))
            link = link._replace(title=plain_text(news.text("title")), published_at=published_at)
        listing.add(link, child=entry.name == "sitemap" or bool(SITEMAP_URL.search(target)))
    return listing


def read_opml(document: bytes, start: int, url: str | None) -> Listing:
    listing = Listing("opml")
    for outline in entries(document, start, ("outline",)):
        given = filter(None, map(outline.attributes.get, ("xmlurl", "url", "htmlurl")))
        # Feed readers export a scheme of their own, as feed://host or feed:https://host.
        if choices := [
            re.sub("^feed:", "http:", re.sub("^feed:/*(?=https?:)", "", g)) for g in given
        ]:
            target = web_url(url, *choices)
            listing.add(Link(target, tags=_folders(outline)) if target else None, child=True)
    return listing


def _folders(outline: Element) -> tuple[str, ...]:
    around = [each.attributes for each in outline.lineage()[:-1]]
    titles = (plain_text(a.get("text") or a.get("title"), MAX_TAG_CHARACTERS) for a in around)
    return tuple(filter(None, titles))


def _target(link: Element) -> str:
    return link.attributes.get("href") or link.text


def _base(element: Element, url: str | None) -> str | None:
    for each in element.lineage():
        url = web_url(url, each.attributes.get("base")) or url
    return url


def _feed_link(entry: Element, url: str | None, document: bytes) -> Link | None:
    fields = Fields(entry)
    pages = [e for e in fields.all("link") if e.attributes.get("rel", "alternate") == "alternate"]
    pages.sort(key=lambda link: "html" not in link.attributes.get("type", "html"))
    links = [web_url(_base(link, url), _target(link)) for link in pages]
    ids = [e.text for e in fields.all("guid", "id") if e.attributes.get("ispermalink") != "false"]
    target = web_url(None, fields.text("origlink"), *links, *ids, entry.attributes.get("about"))
    if target is None:
        return None
    # Atom says which fields are plain text. RSS never does.
    is_atom = entry.name == "entry"

    def is_plain(element: Element) -> bool:
        # Careless feeds leave out the type of their HTML.
        usual = "html" if not is_atom or CLOSING_TAG.search(element.text) else "text"
        return element.attributes.get("type", usual) in ("text", "text/plain")

    def line(*wanted: str) -> str | None:
        found = (as_html(e.text) if is_plain(e) else e.text for e in fields.all(*wanted))
        return next(filter(None, found), None)

    def body(*wanted: str) -> str | None:
        whole = (e for e in fields.all(*wanted) if e.end - e.start <= MAX_TEXT_BYTES)
        found = (
            paragraphs(e.text) if is_plain(e) and not e.children else e.markup(document)
            for e in whole
        )
        return next(filter(None, found), None)

    copied_from = (_authors(Fields(each)) for each in fields.all("source"))
    return Link(
        target,
        title=plain_text(line("title")),
        description=summary(line("description", "summary")),
        authors=_authors(fields) or next(copied_from, ()),
        published_at=first_date(*(each.text for each in fields.all(*DATES))),
        modified_at=first_date(*(each.text for each in fields.all("updated", "modified"))),
        content=full_text(body(*CONTENT), body("description")),
    )


def _authors(fields: Fields) -> tuple[str, ...]:
    return names(Fields(each).text("name") or each.text for each in fields.all("creator", "author"))

"""RSS, RDF, Atom, sitemaps and OPML."""

import re
from collections import defaultdict

from newsift_crawler.listings.links import (
    Link,
    Listing,
    first_date,
    names,
    plain_text,
    summary,
    web_url,
)
from newsift_crawler.listings.sloppy_xml import Element, entries, local_name, text_of
from newsift_shared.limits import MAX_TAG_CHARACTERS

# These have a title, a link or a loc of their own, which is a picture's or a recording's.
MEDIA = re.compile(r"\{[^}]*(?:mrss|itunes|sitemap-image|sitemap-video)|(?:media|image|video):")
SITEMAP_URL = re.compile(r"sitemap[^/]*\.xml(?:\.gz)?(?:\?|$)", re.IGNORECASE)
XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


class Fields:
    """An entry's children by name, whatever their namespace and letter case."""

    def __init__(self, entry: Element) -> None:
        self.named: defaultdict[str, list[Element]] = defaultdict(list)
        for child in entry:
            if not MEDIA.match(str(child.tag)):
                self.named[local_name(child)].append(child)

    def texts(self, *wanted: str) -> list[str]:
        return [text for name in wanted for each in self.named[name] if (text := text_of(each))]

    def text(self, *wanted: str) -> str | None:
        return next(iter(self.texts(*wanted)), None)


def read_feed(document: bytes, url: str | None) -> Listing:
    listing = Listing("feed")
    site: str | None = None
    for entry in entries(document, ("item", "entry")):
        site = site or url or _site(entry)
        listing.add(_feed_link(entry, site))
    return listing


def read_sitemap(document: bytes, url: str | None) -> Listing:
    listing = Listing("sitemap")
    for entry in entries(document, ("url", "sitemap")):
        fields = Fields(entry)
        if not (target := web_url(url, fields.text("loc"))):
            listing.add(None)
            continue
        link = Link(target, modified_at=first_date(fields.text("lastmod")))
        for news in map(Fields, fields.named["news"][:1]):
            published_at = first_date(news.text("publication_date"))
            link = link._replace(title=plain_text(news.text("title")), published_at=published_at)
        listing.add(link, child=local_name(entry) == "sitemap" or bool(SITEMAP_URL.search(target)))
    return listing


def read_opml(document: bytes, url: str | None) -> Listing:
    listing = Listing("opml")
    for outline in entries(document, ("outline",)):
        given = _attributes(outline)
        if choices := [given[name] for name in ("xmlurl", "url", "htmlurl") if given.get(name)]:
            # Feed readers export their own scheme as feed://host or feed:https://host.
            choices[0] = re.sub(r"^feed:(?://(?!https?:)|(?://)?)", _feed_scheme, choices[0])
            target = web_url(url, *choices)
            listing.add(Link(target, tags=_folders(outline)) if target else None, child=True)
    return listing


def _feed_scheme(found: re.Match[str]) -> str:
    return "" if found.string[found.end() :].startswith(("http:", "https:")) else "http://"


def _attributes(element: Element) -> dict[str, str]:
    return {re.split("[}:]", name)[-1].lower(): value for name, value in element.items()}


def _folders(outline: Element) -> tuple[str, ...]:
    around = [_attributes(each) for each in outline.iterancestors() if local_name(each) != "opml"]
    titles = (plain_text(a.get("text") or a.get("title"), MAX_TAG_CHARACTERS) for a in around[::-1])
    return tuple(filter(None, titles))


def _site(entry: Element) -> str | None:
    """A feed on disk has no URL, so its relative links go by the site that it names."""
    channel = entry.getparent()
    links = [] if channel is None else Fields(channel).named["link"]
    return web_url(None, *(link.get("href") or link.text for link in links))


def _base(element: Element, url: str | None) -> str | None:
    for each in reversed([element, *element.iterancestors()]):
        url = web_url(url, each.get(XML_BASE)) or url
    return url


def _feed_link(entry: Element, url: str | None) -> Link | None:
    fields = Fields(entry)
    pages = [each for each in fields.named["link"] if each.get("rel", "alternate") == "alternate"]
    pages.sort(key=lambda link: "html" not in link.get("type", "html"))
    links = [web_url(_base(link, url), link.get("href"), link.text) for link in pages]
    ids = [each for name in ("guid", "id") for each in fields.named[name]]
    permalinks = [each.text for each in ids if _attributes(each).get("ispermalink") != "false"]
    about = _attributes(entry).get("about")
    target = web_url(None, fields.text("origlink"), *links, *permalinks, about)
    if target is None:
        return None
    people = [each for name in ("creator", "author") for each in fields.named[name]]
    dates = ("pubdate", "published", "issued", "date", "publicationdate", "updated", "modified")
    return Link(
        target,
        title=plain_text(fields.text("title")),
        description=summary(fields.text("description", "summary")),
        authors=names(Fields(each).text("name") or each.text for each in people),
        published_at=first_date(*fields.texts(*dates)),
    )

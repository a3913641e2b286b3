"""The article's title, without the name of the site."""

import re
from itertools import islice

from lxml.html import HtmlElement

from newsift_extractor.markup import spaced_text_of, text_of, words_of
from newsift_extractor.metadata.structured_data import Metadata
from newsift_shared.limits import MAX_TITLE_CHARACTERS

SEPARATOR = re.compile(r" (?:[-|–—•·»/]|::) ")
MAX_HEADINGS = 60


def metadata_titles(metadata: Metadata) -> list[str]:
    titles = [
        *metadata.all_meta("og:title"),
        *metadata.own("headline"),
        *metadata.all_meta("twitter:title"),
        metadata.title,
    ]
    return [title[:MAX_TITLE_CHARACTERS] for title in titles if title][:6]


def find_headline(body: HtmlElement, metadata: Metadata) -> HtmlElement | None:
    """Find the heading most like a declared title. A logo or a notice may be an h1 too."""
    titles = [words_of(max(SEPARATOR.split(title), key=len)) for title in metadata_titles(metadata)]

    def likeness(heading: HtmlElement) -> float:
        words = words_of(spaced_text_of(heading))
        return max((len(words & title) / (len(words | title) or 1) for title in titles), default=0)

    firsts = [h1 for h1 in islice(body.iter("h1"), MAX_HEADINGS) if text_of(h1)]
    best = max(firsts, key=likeness, default=None)
    if best is not None and likeness(best) >= 0.3:
        return best
    second = max(islice(body.iter("h2", "h3"), MAX_HEADINGS), key=likeness, default=None)
    if second is not None and likeness(second) >= 0.7:
        return second
    # Unlike any title and linked, an h1 is a logo or a teaser.
    unlinked = (h1 for h1 in firsts if not (titles and h1.xpath(".//a|ancestor::a")))
    return max(unlinked, key=lambda h1: min(len(text_of(h1).split()), 5), default=None)


def choose_title(metadata: Metadata, heading: str | None, site: str | None) -> str | None:
    for title in metadata_titles(metadata):
        parts = SEPARATOR.split(title)
        if heading and len(parts) > 1 and heading in title and 2 * len(heading) > len(title):
            return heading
        if names_site(title, metadata, site) and (heading or len(parts) > 1):
            continue
        while len(parts) > 1 and names_site(parts[-1], metadata, site):
            title = title[: title.rindex(parts.pop())].rstrip().rpartition(" ")[0]
        return heading if heading in parts and len(str(heading).split()) > 2 else title
    return heading or metadata.title


def names_site(text: str, metadata: Metadata, site: str | None) -> bool:
    names = [*metadata.all_meta("og:site_name", "application-name"), site or ""]
    letters = re.sub(r"\W|^the ", "", text.lower())
    return bool(letters) and any(letters in re.sub(r"\W", "", name.lower()) for name in names)

"""What a page declares about itself, in meta tags and JSON-LD."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from lxml.html import HtmlElement

from newsift_extractor.markup import plain, text_of, words_of
from newsift_shared.limits import MAX_DESCRIPTION_CHARACTERS

Item = dict[str, Any]

MAX_SCHEMA_TYPES = 20
ARTICLE_TYPE = re.compile(r"Article$|Posting$|^Report$", re.IGNORECASE)
PAGE_TYPE = re.compile(r"Page$|^(?:VideoObject|Recipe|Review)$", re.IGNORECASE)
TRAILING_COMMA = re.compile(r",(?=\s{0,200}[]}])")


@dataclass(frozen=True)
class Metadata:
    title: str | None
    canonical: str | None
    language: str | None
    metas: dict[str, list[str]]
    """Values by name or property, in lower case."""
    items: list[Item]
    """The JSON-LD items of the page."""
    own_items: list[Item]
    """Those that describe the article itself, the likeliest first."""
    schema_types: list[str]

    def meta(self, *names: str) -> str | None:
        return next(self.all_meta(*names), None)

    def all_meta(self, *names: str) -> Iterator[str]:
        return (text for name in names for text in strings(self.metas.get(name)))

    def own(self, *keys: str) -> Iterator[str]:
        return (text for item in self.own_items for key in keys for text in strings(item.get(key)))


def read_metadata(tree: HtmlElement) -> Metadata:
    metas: dict[str, list[str]] = {}
    for meta in tree.iter("meta"):
        names = {meta.get("property"), meta.get("name"), meta.get("http-equiv")}
        if (parent := meta.getparent()) is not None and parent.tag == "head":
            names.add(meta.get("itemprop"))
        for name in filter(None, names):
            metas.setdefault(name.strip().lower(), []).append(meta.get("content") or "")
    titles = (
        title for title in tree.iter("title") if not any(True for _ in title.iterancestors("svg"))
    )
    title = next((plain(text_of(title)) for title in titles), None) or None
    links = (link for link in tree.iter("link") if link.get("rel", "").lower() == "canonical")
    items = [item for script in tree.iter("script") for item in _items(script)]
    types = [name for item in items for name in types_of(item)]
    types += [_short(name) for name in tree.xpath("//@itemtype[not(../@itemprop)]")]
    return Metadata(
        title=title,
        canonical=next((link.get("href") for link in links), None),
        language=tree.get("lang") or tree.get("xml:lang"),
        metas=metas,
        items=items,
        own_items=_own(items, " ".join([title or "", *metas.get("og:title", [])])),
        schema_types=sorted(set(filter(None, types)))[:MAX_SCHEMA_TYPES],
    )


def listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def strings(value: object) -> Iterator[str]:
    texts = (each[: 2 * MAX_DESCRIPTION_CHARACTERS] for each in listed(value) if type(each) is str)
    return filter(None, map(plain, texts))


def types_of(item: Item) -> list[str]:
    return [_short(name) for name in strings(item.get("@type"))]


def _short(schema_type: str) -> str:
    return schema_type.strip().rstrip("/").rpartition("/")[2][:50]


def _items(script: HtmlElement) -> list[Item]:
    if "ld+json" not in script.get("type", "").lower():
        return []
    # Some pages wrap the JSON in a comment or in CDATA, or end it with a semicolon.
    source = (script.text or "").replace("<![CDATA[", "")
    opening = re.search(r"[\[{]", source)
    if not opening:
        return []
    try:
        source = TRAILING_COMMA.sub("", source[opening.start() :])
        data, _ = json.JSONDecoder(strict=False).raw_decode(source)
    except (ValueError, RecursionError):
        return []
    tops = [top for top in listed(data) if isinstance(top, dict)]
    inner = [
        each for top in tops for key in ("@graph", "mainEntity") for each in listed(top.get(key))
    ]
    return tops + [each for each in inner if isinstance(each, dict)]


def _own(items: list[Item], title: str) -> list[Item]:
    """Pick the JSON-LD items whose headline is most like the title: teasers have items too."""
    title_words = words_of(title)

    def likeness(item: Item) -> float:
        words = words_of(next(strings(item.get("headline") or item.get("name")), ""))
        return len(words & title_words) / len(words) if words and title_words else 0.4

    articles = [item for item in items if any(map(ARTICLE_TYPE.search, types_of(item)))]
    best = max(map(likeness, articles), default=0)
    if len(articles) > 1:
        articles = [item for item in articles if likeness(item) == best > 0.2]
    return articles + [item for item in items if any(map(PAGE_TYPE.search, types_of(item)))]

"""What a page declares about itself, in meta tags and JSON-LD."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from turbohtml import Document

from newsift_extractor.text import plain, terms_of
from newsift_shared.limits import MAX_DESCRIPTION_CHARACTERS

Item = dict[str, Any]

MAX_SCHEMA_TYPES = 20
ARTICLE_TYPE = re.compile(r"Article$|Posting$|^Report$", re.IGNORECASE)
PAGE_TYPE = re.compile(r"Page$|Gallery$|Episode$|^(?:(?:Video|Audio)Object|Recipe|Review)$", re.I)
LOCK_META = re.compile(r"(?:tier|premium|paid(?:content)?|paywall|subscribers?.only)$")
LOCKED_VALUES = ("true", "1", "yes", "locked", "premium", "paid", "hard")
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

    def linked(self, value: object) -> Iterator[Item]:
        """Give the items that a property holds, refers to by their `@id`, or only names."""
        for each in listed(value):
            stub = each if isinstance(each, dict) else {"@id": each, "name": each}
            same = (item for item in self.items if "@id" in item and item["@id"] == stub.get("@id"))
            yield next(same, {}) | stub if isinstance(each, dict) else stub | next(same, {})

    @property
    def description(self) -> str | None:
        return self.meta("description", "og:description", "twitter:description")

    @property
    def is_locked(self) -> bool:
        """Tell whether the page declares that it, or a part of it, is for subscribers only."""
        parts = [part for item in self.own_items for part in self.linked(item.get("hasPart"))]
        free = (str(each.get("isAccessibleForFree")).lower() for each in self.own_items + parts)
        flags = (self.meta(name) or "" for name in self.metas if LOCK_META.search(name))
        return (
            any(each.endswith("false") for each in free)
            or any(each.lower() in LOCKED_VALUES for each in flags)
            or (self.meta("isaccessibleforfree") or "").lower() == "false"
        )


def read_metadata(document: Document) -> Metadata:
    metas: dict[str, list[str]] = {}
    for meta in document.iter_elements("meta"):
        names = {meta.attr("property"), meta.attr("name"), meta.attr("http-equiv")}
        if (itemprop := meta.attr("itemprop")) and not meta.closest("body [itemscope]"):
            names.add(itemprop)
        for name in filter(None, names):
            metas.setdefault(name.strip().lower(), []).append(meta.attr("content") or "")
    titles = (each for each in document.iter_elements("title") if not each.closest("svg"))
    title = next((plain(each.text) for each in titles), None) or None
    link, root = document.select_one("link[rel=canonical i]"), document.root
    scripts = (
        each
        for each in document.iter_elements("script")
        if "ld+json" in (each.attr("type") or "").lower()
    )
    items = [item for script in scripts for item in _items(script.text)]
    types = [name for item in items for name in types_of(item)]
    scopes = document.select("[itemtype]:not([itemprop])")
    types += [_short(each.attr("itemtype") or "") for each in scopes]
    tags = [root and (root.attr("lang") or root.attr("xml:lang"))]
    tags += [*metas.get("content-language", ()), *metas.get("og:locale", ())]
    return Metadata(
        title=title,
        canonical=link.attr("href") if link else None,
        language=next((tag.strip()[:20] for tag in tags if tag), None),
        metas=metas,
        items=items,
        own_items=_own(items, " ".join([title or "", *metas.get("og:title", [])])),
        schema_types=sorted(set(filter(None, types)))[:MAX_SCHEMA_TYPES],
    )


def listed(value: object) -> list[Any]:
    """Give a property's values, however JSON-LD wraps them."""
    values, waiting = [], [value]
    while waiting:
        each = waiting.pop()
        if isinstance(each, list):
            waiting += reversed(each)
        elif isinstance(each, dict) and ("@value" in each or "@list" in each):
            waiting.append(each.get("@value", each.get("@list")))
        elif each is not None:
            values.append(each)
    return values


def strings(value: object) -> Iterator[str]:
    texts = (each[: 2 * MAX_DESCRIPTION_CHARACTERS] for each in listed(value) if type(each) is str)
    return filter(None, map(plain, texts))


def types_of(item: Item) -> list[str]:
    return [_short(name) for name in strings(item.get("@type"))]


def _short(schema_type: str) -> str:
    return schema_type.strip().rstrip("/").rpartition("/")[2][:50]


def _items(script: str) -> list[Item]:
    # Some pages wrap the JSON in a comment or in CDATA, or end it with a semicolon.
    source = script.replace("<![CDATA[", "")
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
    title_words = terms_of(title)

    def likeness(item: Item) -> float:
        words = terms_of(next(strings(item.get("headline") or item.get("name")), ""))
        return len(words & title_words) / len(words) if words and title_words else 0.4

    articles = [item for item in items if any(map(ARTICLE_TYPE.search, types_of(item)))]
    best = max(map(likeness, articles), default=0)
    if len(articles) > 1:
        articles = [item for item in articles if likeness(item) == best > 0.2]
    return articles + [item for item in items if any(map(PAGE_TYPE.search, types_of(item)))]

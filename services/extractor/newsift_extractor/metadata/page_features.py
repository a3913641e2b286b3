"""Counts that tell an article from a hub, a video page, a gallery or a forum."""

import re
from typing import Any

from lxml.etree import XPath
from lxml.html import HtmlElement

from newsift_extractor.content.regions import Regions, Role
from newsift_extractor.markup import outermost, spaced_text_of
from newsift_extractor.metadata.structured_data import Metadata, listed, strings, types_of
from newsift_extractor.text import MAX_LABEL_CHARACTERS, count_words

PLAYER_SOURCE = re.compile(r"youtu|vimeo|player|video|dailymotion|spotify|soundcloud|podcast")
OFFERS = XPath(
    ".//div/@class[contains(., 'paywall') or contains(., 'regwall')]/parent::*[.//button or .//a]"
)
HEADINGS = ("h1", "h2", "h3", "h4")


def from_metadata(metadata: Metadata, regions: Regions, title: str | None) -> dict[str, Any]:
    free = (str(item.get("isAccessibleForFree")).lower() for item in metadata.own_items)
    return {
        "og_type": (metadata.meta("og:type") or "").lower()[:MAX_LABEL_CHARACTERS] or None,
        "og_video": any(name.startswith(("og:video", "twitter:player")) for name in metadata.metas),
        "schema_types": metadata.schema_types,
        "section": _section(metadata, regions, title),
        "paywalled": "false" in free or metadata.meta("article:content_tier") == "locked",
    }


def count_in_page(body: HtmlElement, regions: Regions) -> dict[str, Any]:
    return {
        "links": _count(body, "a"),
        "forms": _count(body, "form"),
        "article_tags": _count(body, "article"),
        "time_tags": _count(body, "time"),
        "comment_blocks": len(regions.of(Role.COMMENTS)),
        "galleries": len(outermost(regions.of(Role.GALLERY))),
    }


def count_in_main_content(content: HtmlElement, regions: Regions) -> dict[str, Any]:
    inner = set(content.iter())
    players = [player for player in regions.of(Role.PLAYER) if player in inner]
    players += [f for f in content.iter("iframe") if PLAYER_SOURCE.search(f.get("src", ""))]
    headings = list(content.iter(*HEADINGS))
    linked = sum(map(visible_length, outermost(list(content.iter("a")))))
    return {
        "link_density": round(linked / (visible_length(content) or 1), 3),
        "headings": len(headings),
        "linked_headings": sum(bool(each.xpath(".//a|ancestor::a")) for each in headings),
        "list_items": _count(content, "li"),
        "images": _count(content, "img"),
        "players": len(outermost(players)),
    }


def visible_length(element: HtmlElement) -> int:
    return len(" ".join(element.text_content().split()))


def _section(metadata: Metadata, regions: Regions, title: str | None) -> str | None:
    names = [
        *metadata.all_meta("article:section", "parsely-section", "section"),
        *metadata.own("articleSection"),
    ]
    trails = (item for item in metadata.items if "BreadcrumbList" in types_of(item))
    for step in listed(next(trails, {}).get("itemListElement"))[:10]:
        if isinstance(step, dict):
            target = step["item"] if isinstance(step.get("item"), dict) else {}
            names += strings(step.get("name") or target.get("name"))
    for trail in outermost(regions.of(Role.SECTION))[:2]:
        if not regions.inside(trail, Role.TEASERS, Role.HIDDEN):
            names += map(spaced_text_of, trail.findall(".//a")[:10] or [trail])
    short = {name.lower(): name for name in names if 0 < len(name) <= 40 and name != title}
    return " > ".join(short.values())[:MAX_LABEL_CHARACTERS] or None


def stated_words(metadata: Metadata) -> int:
    """Give the length of the whole article, as far as the page tells it."""
    counts = (str(item.get("wordCount")) for item in metadata.own_items)
    stated = [int(count) for count in counts if count.isdecimal() and len(count) < 7]
    return max([*stated, *map(count_words, metadata.own("articleBody"))], default=0)


def locked_part_sent(metadata: Metadata, core: HtmlElement) -> bool:
    """Tell whether the body is within the part that the page declares to be for subscribers."""
    parts = (part for item in metadata.own_items for part in listed(item.get("hasPart")))
    selectors = {s for p in parts if isinstance(p, dict) for s in strings(p.get("cssSelector"))}
    names = " ".join(core.xpath("ancestor-or-self::*/@class")).split()
    return any(f".{name}" in selectors for name in names)


def find_offers(body: HtmlElement) -> list[HtmlElement]:
    """Find short boxes that are named as a paywall's. A long one holds the body instead."""
    return [box for box in OFFERS(body) if 0 < visible_length(box) < 400]


def _count(element: HtmlElement, tag: str) -> int:
    return sum(1 for _ in element.iter(tag))

"""Counts and declarations that tell an article from a hub, a video page, a gallery or a forum."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from turbohtml import Document

from newsift_extractor.content.main_content import MainContent
from newsift_extractor.content.paragraphs import Paragraph
from newsift_extractor.markup.layout import Box, Layout, Line
from newsift_extractor.markup.roles import FOREIGN, Role, words_in_name
from newsift_extractor.metadata.structured_data import Metadata, listed, strings, types_of
from newsift_extractor.text import MAX_LABEL_CHARACTERS, size_of, tidy

PLAYER_SOURCE = re.compile(r"youtu|vimeo|player|video|dailymotion|spotify|soundcloud|podcast")
COUNTED_HEADINGS = ("h1", "h2", "h3", "h4")
SECTION_META_NAMES = ("article:section", "parsely-section", "section", "og:article:section")
MAX_SECTION_SIZE = 40
TRAIL_STEP = re.compile(r" ?(?:>+|[›»→＞]) ?")
MEDIA_WORDS = {
    "video": "video videos vod",
    "audio": "audio podcast podcasts episode",
    "gallery": "gallery galleries galerie galeria slideshow diaporama photos fotogallery "
    "photogallery",
}
MEDIA_KINDS = {word: kind for kind, words in MEDIA_WORDS.items() for word in words.split()}
NOT_SHOWN = FOREIGN | {Role.MENU}
MIN_SLIDES = 4


def declared(metadata: Metadata) -> dict[str, Any]:
    main_types = (name for item in metadata.own_items for name in types_of(item))
    specific = sorted(main_types, key=lambda name: name in ("WebPage", "ItemPage"))
    return {
        "og_type": _label((metadata.meta("og:type") or "").lower()),
        "og_video": any(name.startswith(("og:video", "twitter:player")) for name in metadata.metas),
        "og_audio": any(name.startswith("og:audio") for name in metadata.metas),
        "twitter_card": _label((metadata.meta("twitter:card") or "").lower()),
        "schema_types": metadata.schema_types,
        "main_type": next(iter(specific), None),
        "paywalled": metadata.is_locked,
    }


def counted(document: Document, layout: Layout, content: MainContent) -> dict[str, Any]:
    tags = {tag: len(list(document.iter_elements(tag))) for tag in ("a", "form", "article", "time")}
    boxes = [box for box in content.main.subtree() if NOT_SHOWN.isdisjoint(box.roles)]
    lines = [line for line in layout.lines_in(content.main) if NOT_SHOWN.isdisjoint(line.roles)]
    headings = [box for box in boxes if box.tag in COUNTED_HEADINGS]
    length = sum(len(line.text) for line in lines) or 1
    captions = (line for line in lines if Role.CAPTION in line.roles or Role.GALLERY in line.roles)
    return {
        "links": tags["a"],
        "forms": tags["form"],
        "article_tags": tags["article"],
        "time_tags": tags["time"],
        "comment_blocks": [box.role for box in layout.boxes].count(Role.COMMENTS),
        "galleries": len(_outermost(layout.boxes, Role.GALLERY)),
        "link_density": round(sum(len(line.text) * line.linked for line in lines) / length, 3),
        "headings": len(headings),
        "linked_headings": sum(any(line.linked for line in layout.lines_in(h)) for h in headings),
        "list_items": sum(map(_count_items, boxes)),
        "images": sum(box.tag == "img" for box in boxes),
        "players": len(_players(boxes)),
        "caption_share": round(sum(len(line.text) for line in captions) / length, 3),
    }


def _count_items(box: Box) -> int:
    is_abridged = box.tag == "ul" and box.link is box
    return len(box.element.select("li")) if is_abridged else box.tag == "li"


def shown_length(layout: Layout) -> int:
    return sum(len(line.text) for line in layout.lines if FOREIGN.isdisjoint(line.roles))


def media(layout: Layout, content: MainContent, paragraphs: Sequence[Paragraph]) -> dict[str, Any]:
    """Tell what kind of medium tops the text, and what kind the page's template is named for."""
    first = next(
        (each.line for each in paragraphs if each.line and content.body.holds(each.line)), None
    )
    end = first.number if first else content.body.start
    start = min(content.headline.number if content.headline else end, end)
    top = [
        box
        for box in layout.boxes
        if box.start <= end + 1
        and box.end >= start - 3
        and (box.end <= end + 1 or box.start >= start)
        if box.roles.isdisjoint(NOT_SHOWN | {Role.TEASERS, Role.CLUTTER})
    ]
    kinds = [_kind_of_player(box) for box in _players(top)]
    kinds += [
        "gallery"
        for box in _outermost(top, Role.GALLERY)
        if len(box.element.select("img")) >= MIN_SLIDES
    ]
    around = (content.headline.block if content.headline else content.core).chain()
    names = " ".join(f"{box.classes} {box.element.attr('id') or ''}" for box in around).split()
    words = (word for name in names for word in _own_words(name))
    return {
        "top_media": next(filter(None, kinds), None),
        "media_template": next(filter(None, map(MEDIA_KINDS.get, words)), None),
    }


def _own_words(name: str) -> list[str]:
    """`has-video` and `tag-video` say nothing of what a page is."""
    words = words_in_name(name)
    return [] if {"has", "no", "with", "tag", "without"}.intersection(words) else words


def _kind_of_player(box: Box) -> str:
    names = f"{box.tag} {box.classes} {box.element.attr('src') or ''}".lower()
    heard = re.search("audio|podcast|spotify|soundcloud", names) or box.element.select_one("audio")
    return "audio" if heard else "video"


def _players(boxes: Sequence[Box]) -> list[Box]:
    frames = (box for box in boxes if box.tag == "iframe" and Role.PLAYER not in box.roles)
    embedded = [box for box in frames if PLAYER_SOURCE.search(box.element.attr("src") or "")]
    return _outermost(boxes, Role.PLAYER) + embedded


def _outermost(boxes: Iterable[Box], role: Role) -> list[Box]:
    return [
        box for box in boxes if box.role is role and box.parent and role not in box.parent.roles
    ]


def section(
    metadata: Metadata, layout: Layout, content: MainContent, title: str | None
) -> str | None:
    """Join the names that the page files itself under: declared, in a breadcrumb, as a kicker."""
    names = [*metadata.all_meta(*SECTION_META_NAMES), *metadata.own("articleSection")]
    trails = (item for item in metadata.items if "BreadcrumbList" in types_of(item))
    for step in listed(next(trails, {}).get("itemListElement"))[:10]:
        if isinstance(step, dict):
            target = step["item"] if isinstance(step.get("item"), dict) else {}
            names += strings(step.get("name") or target.get("name"))
    start = content.headline.number if content.headline else content.body.start
    marked = [
        box for box in _outermost(layout.boxes, Role.SECTION) if Role.TEASERS not in box.roles
    ]
    for box in [box for box in marked if box.end > box.start][:2]:
        for line in layout.lines_in(box)[:10]:
            names += [text for text, inner in line.pieces if Role.SECTION in inner.roles]
    above = layout.lines[max(start - 15, 0) : start]
    if trail := next(filter(_is_trail, reversed(above)), None):
        names += [text for text, box in trail.pieces if box.link]
    elif above and content.headline and _is_kicker(above[-1], content.headline):
        names.append(above[-1].text)
    steps = (step.strip(" /|:：-–·•") for name in names for step in TRAIL_STEP.split(tidy(name)))
    short = {
        step.lower(): step
        for step in steps
        if any(map(str.isalpha, step)) and size_of(step) <= MAX_SECTION_SIZE and step != title
    }
    return _label(" > ".join(short.values()))


def _is_trail(line: Line) -> bool:
    """Tell a breadcrumb by its looks: links with arrows between them."""
    arrows = any(TRAIL_STEP.search(text) for text, box in line.pieces[1:] if not box.link)
    return arrows and line.linked > 0 and line.size < 300 and Role.TEASERS not in line.roles


def _is_kicker(line: Line, headline: Line) -> bool:
    """Tell a label of a word or two that shares a small box with the headline."""
    common = next(box for box in line.block.chain() if box.holds(headline))
    close = common.start >= line.number - 1
    return (
        close and line.roles <= {Role.BODY} and line.size <= 25 and not re.search(r"\d", line.text)
    )


def _label(text: str) -> str | None:
    return text[:MAX_LABEL_CHARACTERS] or None

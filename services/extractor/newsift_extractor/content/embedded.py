"""The article's text in the JSON from which a framework would build the page."""

import re
from collections.abc import Iterator

from turbohtml import Document

from newsift_extractor.content.payloads import MAX_DEPTH, payloads
from newsift_extractor.metadata.structured_data import Item
from newsift_extractor.text import terms_of

TITLE_KEYS = ("headline", "title", "headlines")
BODY_KEY = re.compile(
    r"(?:article|story|post|full|main)?_?(?:body|content|text|html)(?:_?(?:html|text|elements|blocks))?"
    r"|blocks|paragraphs",
    re.IGNORECASE,
)
TEXT_KEYS = ("html", "rendered", "text", "value", "content", "children", "blocks", "data", "items")
OTHER_BLOCK = re.compile(r"image|photo|video|gallery|embed|advert|^ad$|promo|related|caption", re.I)
LOCK_KEY = re.compile(
    r"(?:is|has|requires?)?_?(?:premium|paid|paywall(?:ed)?|locked|restricted|subscription"
    r"|(?:subscribers?|members?)_?only)(?:_?(?:content|article))?",
    re.IGNORECASE,
)
FREE_KEY = re.compile(r"(?:is)?_?(?:accessible_?for_?)?free", re.IGNORECASE)
ACCESS_KEY = re.compile(
    r"access\w*|content_?(?:code|tier)|tier|visibility|audience|paywall\w*", re.I
)
LOCKED_VALUE = re.compile(r"premium|paid|subscri|member|locked|hard", re.IGNORECASE)


def embedded_bodies(document: Document, titles: list[str], url: str | None) -> Iterator[str]:
    """Give the text or HTML of each object that is this page's article, unless it is locked."""
    wanted = [terms for terms in map(terms_of, titles) if terms]
    slug = (url or "").partition("?")[0].rstrip("/").rpartition("/")[2]
    for data in payloads(document):
        for item in _objects(data, 0):
            if _is_article(item, wanted, slug) and not _is_locked(data, item):
                yield from (_flat(item[key], 0) for key in item if BODY_KEY.fullmatch(key))


def _objects(value: object, depth: int) -> Iterator[Item]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    for each in value if isinstance(value, list) and depth < MAX_DEPTH else ():
        if isinstance(each, dict | list):
            yield from _objects(each, depth + 1)


def _is_article(item: Item, titles: list[set[str]], slug: str) -> bool:
    for value in (item[key] for key in TITLE_KEYS if key in item):
        text = next(iter(value.values()), None) if isinstance(value, dict) else value
        if isinstance(text, str) and (terms := terms_of(text[:1000])):
            alike = any(len(terms & title) > 0.7 * len(terms) > 2 for title in titles)
            return alike or (bool(slug) and slug in (item.get("slug"), str(item.get("id"))))
    return False


def _is_locked(data: object, item: Item) -> bool:
    """Look for a lock on the article, or on what holds it. A teaser's says nothing of it."""

    def locks(each: Item) -> bool:
        return any(
            (value in (True, "true") and LOCK_KEY.fullmatch(key))
            or (value in (False, "false") and FREE_KEY.fullmatch(key))
            or (isinstance(value, str) and ACCESS_KEY.fullmatch(key) and LOCKED_VALUE.search(value))
            for key, value in each.items()
        )

    def is_about_it(each: Item) -> bool:
        return each is item or each.keys().isdisjoint(TITLE_KEYS)

    return any(locks(each) for each in _objects(data, 0) if is_about_it(each))


def _flat(value: object, depth: int) -> str:
    """Join a tree of blocks, as rich-text editors store them, into HTML or lines."""
    if isinstance(value, str):
        return value
    if depth < MAX_DEPTH and isinstance(value, list):
        return "".join(
            f"{text}\n" if isinstance(each, str) else text
            for each in value
            if (text := _flat(each, depth + 1))
        )
    if depth >= MAX_DEPTH or not isinstance(value, dict):
        return ""
    kind = str(value.get("type") or value.get("_type") or value.get("nodeType") or "")
    texts = (_flat(value[key], depth + 1) for key in TEXT_KEYS if key in value)
    text = "" if OTHER_BLOCK.search(kind) else next(filter(None, texts), "")
    is_inline = depth > 2 and kind in ("text", "span", "link", "hyperlink", "")
    return text if is_inline or not text else f"{text}\n"

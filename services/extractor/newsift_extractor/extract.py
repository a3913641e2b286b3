"""Extracting one page in this process. For pages from outside, `pool` adds a time limit."""

from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from lxml import etree

from newsift_extractor.content.body import read_body
from newsift_extractor.content.boilerplate import without_boilerplate
from newsift_extractor.content.lead import find_lead, with_lead
from newsift_extractor.content.main_content import find_main_content, holds_prose
from newsift_extractor.content.regions import FOREIGN, Role, find_regions, hiding_selectors
from newsift_extractor.markup import (
    INVISIBLE,
    drop,
    parse,
    plain,
    text_of,
    tidy,
)
from newsift_extractor.metadata import page_features
from newsift_extractor.metadata.byline import find_authors, near_headline
from newsift_extractor.metadata.headline import choose_title, find_headline
from newsift_extractor.metadata.language import with_language
from newsift_extractor.metadata.published import (
    Published,
    first_believable,
    outlying_dates,
    stated_in_input,
    stated_in_page,
)
from newsift_extractor.metadata.structured_data import read_metadata
from newsift_extractor.refusal import Refusal
from newsift_extractor.text import (
    MAX_AUTHOR_CHARACTERS,
    MAX_AUTHORS,
    count_words,
    cut,
    refuse_endless,
)
from newsift_extractor.walls.rules import STUB_WORDS, PageContext, refuse_walls
from newsift_shared.limits import MAX_DESCRIPTION_CHARACTERS, MAX_TITLE_CHARACTERS
from newsift_shared.messages import Article, Page, Rejected, rejection
from newsift_shared.messages.page_features import PageFeatures
from newsift_shared.urls import believed_canonical, site_of, url_id

# With either of these, a page without an article is no shell that a later fetch might fill.
FILLED_HEADINGS = 6
FILLED_CHARACTERS = 3_000
MIN_ROW_WORDS = 5
NEVER_SHOWN = ("script", "style", "svg", "template", "noscript", "select", "textarea")


@dataclass
class Draft:
    """What has been read so far. A refusal still tells the title."""

    title: str | None = None
    description: str | None = None
    text: str = ""
    authors: list[str] = field(default_factory=list)
    published: Published | None = None
    canonical: str | None = None
    features: dict[str, Any] = field(default_factory=dict)


def extract(page: Page) -> Article | Rejected:
    """Read a page's HTML or a row's text. The result depends on the page alone."""
    return with_language(page, read_page(page))


def read_page(page: Page) -> Article | Rejected:
    """Do all of `extract` but language detection, which the pool's parent process does."""
    draft = Draft()
    try:
        if page.body is None:
            _read_row(page, draft)
        else:
            _read_html(page, page.body, draft)
    except Refusal as refusal:
        record = rejection(page, "extractor", refusal.reason, detail=refusal.detail)
        return record.model_copy(update={"title": _clip(draft.title or record.title)})
    return _article(page, draft)


def _read_row(page: Page, draft: Draft) -> None:
    text = INVISIBLE.sub("", page.text or "").strip()
    refuse_endless(text)
    title = page.hints.title or ""
    # A row may be no more than a headline and a line of description.
    around = PageContext([title], min_words=max(MIN_ROW_WORDS - count_words(title), 1))
    draft.text = "\n".join(refuse_walls(text.splitlines(), around)).strip()
    draft.published = first_believable(page, stated_in_input(page))


def _read_html(page: Page, source: bytes, draft: Draft) -> None:
    tree = parse(source, page.content_type)
    metadata, hiding = read_metadata(tree), hiding_selectors(tree)
    etree.strip_elements(tree, *NEVER_SHOWN, with_tail=False)
    body = tree.find("body")
    if body is None:
        raise Refusal("empty", "The page has no body.")
    headline = find_headline(body, metadata)
    heading = None if headline is None else text_of(headline)
    draft.title = choose_title(metadata, heading, site_of(page.url))
    draft.description = metadata.meta("description", "og:description", "twitter:description")
    draft.canonical = believed_canonical(page.url, metadata.canonical)

    regions = find_regions(body, headline, hiding)
    found = page_features.from_metadata(metadata, regions, draft.title)
    found |= page_features.count_in_page(body, regions)
    drop(regions.of(*FOREIGN))
    offers = page_features.find_offers(body)
    # A button that was never closed holds the rest of the page.
    buttons = [button for button in body.iter("button") if not holds_prose(button)]
    dates = outlying_dates(headline, regions)
    drop(buttons)
    visible = page_features.visible_length(body)
    drop(menu for menu in regions.of(Role.MENU) if not holds_prose(menu))
    content = find_main_content(body, headline, regions)
    found |= page_features.count_in_main_content(content.main, regions)
    near = cache(partial(near_headline, content, headline, regions))
    draft.authors = find_authors(metadata, near, regions, site_of(page.url))
    draft.published = first_believable(page, stated_in_page(page, metadata, near, dates))

    lead = find_lead(content, headline, regions, draft.description)
    refuse_endless("\n".join(content.body.itertext()))
    # Reading takes the body out of the page, and its clutter out of the body.
    clutter = set(content.body.iter()).intersection(regions.of(Role.CLUTTER))
    around = PageContext(
        titles=[metadata.title or "", heading or ""],
        parts=[body, *buttons, *clutter],
        paywalled=found["paywalled"],
        locked_part_sent=page_features.locked_part_sent(metadata, content.core),
        has_offer=any(content.main in offer.iterancestors() for offer in offers),
        stated_words=page_features.stated_words(metadata),
        asks_consent=bool(regions.of(Role.CONSENT)) and visible < FILLED_CHARACTERS,
        is_filled=found["linked_headings"] >= FILLED_HEADINGS
        or page_features.visible_length(content.main) > FILLED_CHARACTERS,
    )
    lines = refuse_walls(read_body(content, headline, regions), around)
    paragraphs = without_boilerplate(lines)
    # What is left once the boilerplate is gone may be too little.
    if len(paragraphs) < len(lines) and sum(map(count_words, paragraphs)) < STUB_WORDS:
        refuse_walls(paragraphs, around)
    paragraphs = with_lead(lead, paragraphs)
    draft.text = "\n\n".join(paragraphs)
    draft.features = found | {
        "meta_title": _clip(metadata.title),
        "h1": _clip(heading),
        "paragraphs": len(paragraphs),
        "text_html_ratio": round(min(len(draft.text) / len(source), 1), 4),
        "text_share": round(min(len(draft.text) / (visible or 1), 1), 3),
    }


def _article(page: Page, draft: Draft) -> Article:
    text, truncated = cut(draft.text)
    hints, published = page.hints, draft.published
    authors = draft.authors or list(filter(None, map(tidy, hints.authors[:MAX_AUTHORS])))
    address = draft.canonical or page.url
    canonical_id = url_id(address) if address and page.body is not None else None
    dated = {"weekday": published.weekday, "date_source": published.source} if published else {}
    return Article(
        id=page.id,
        canonical_id=None if canonical_id == page.id else canonical_id,
        url=page.url,
        site=site_of(page.url),
        title=_clip(draft.title or tidy(hints.title or "")),
        description=_clip(
            draft.description or plain(hints.description or ""), MAX_DESCRIPTION_CHARACTERS
        ),
        text=text,
        truncated=truncated,
        word_count=count_words(text),
        authors=[name[:MAX_AUTHOR_CHARACTERS] for name in authors[:MAX_AUTHORS]],
        published_at=published and published.at,
        fetched_at=page.fetched_at,
        origin=page.origin,
        page=PageFeatures(**draft.features, **dated),
    )


def _clip(text: str | None, limit: int = MAX_TITLE_CHARACTERS) -> str | None:
    return text[:limit] if text else None

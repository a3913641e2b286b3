"""The text from elsewhere than the page's own paragraphs, for a shell or a stub."""

from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Document

from newsift_extractor.content.boilerplate import without_boilerplate
from newsift_extractor.content.embedded import embedded_bodies
from newsift_extractor.content.fragments import read_fragment
from newsift_extractor.content.paragraphs import Paragraph, as_text
from newsift_extractor.draft import RawPage
from newsift_extractor.metadata.headline import metadata_titles
from newsift_extractor.metadata.structured_data import Metadata
from newsift_extractor.phrases import Languages
from newsift_extractor.refusal import Refusal
from newsift_extractor.text import count_words, refuse_endless, terms_of
from newsift_extractor.walls.rules import (
    BRIEF_WORDS,
    STUB_WORDS,
    Surroundings,
    has_ellipsis,
    refuse_walls,
)

# Less than this is a summary, whatever its feed calls it.
MIN_WORDS = 40
MIN_GAIN = 1.5


class StandIn(NamedTuple):
    paragraphs: list[Paragraph]
    source: str


def carried_by_feed(source: RawPage) -> Iterator[tuple[str, str]]:
    if source.content:
        yield "feed", source.content


def carried_by_page(
    source: RawPage, document: Document, metadata: Metadata, words_shown: int
) -> Iterator[tuple[str, str]]:
    """List the bodies in a free page's JSON."""
    for item in metadata.own_items if words_shown < STUB_WORDS else ():
        updates = [
            each for each in metadata.linked(item.get("liveBlogUpdate")) if each.get("articleBody")
        ]
        parts = [item.get("articleBody")]
        parts += [each.get(key) for each in updates for key in ("headline", "articleBody")]
        yield "json-ld", "\n".join(part for part in parts if isinstance(part, str))
    if words_shown < BRIEF_WORDS:
        titles = [*metadata_titles(metadata), source.title or ""]
        yield from (
            ("embedded-json", body) for body in embedded_bodies(document, titles, source.url)
        )


def choose_stand_in(
    candidates: Iterator[tuple[str, str]],
    shown: list[Paragraph],
    languages: Languages,
    stub_words: int,
) -> StandIn | None:
    """Take the first text that is whole, much longer than what is shown, and goes on from it."""
    words_shown = count_words(as_text(shown))
    least = max(MIN_GAIN * words_shown, MIN_GAIN * stub_words, MIN_WORDS)
    for name, markup in candidates:
        if count_words(markup) < least:
            continue
        try:
            paragraphs = read_fragment(markup)
            refuse_endless(as_text(paragraphs))
            passed = refuse_walls(paragraphs, Surroundings())
        except Refusal:
            continue
        paragraphs = without_boilerplate(passed.paragraphs, languages)
        text = as_text(paragraphs)
        longer = count_words(text) >= least
        opening = terms_of(as_text(shown))
        same = words_shown < MIN_WORDS or len(opening & terms_of(text)) > 0.6 * len(opening)
        if longer and same and not passed.breaks_off and not has_ellipsis(text):
            return StandIn(paragraphs, name)
    return None

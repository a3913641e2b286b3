"""One HTML page, parsed and laid out, with its body found."""

from dataclasses import dataclass
from typing import NamedTuple

from turbohtml import Document, Node

from newsift_extractor.content.body import read_body
from newsift_extractor.content.lead import with_lead
from newsift_extractor.content.main_content import MainContent, find_main_content, is_prose
from newsift_extractor.content.paragraphs import Paragraph, as_text
from newsift_extractor.markup.hidden import all_hidden, may_hide, plainly_hidden
from newsift_extractor.markup.layout import Box, Layout, lay_out
from newsift_extractor.markup.parsing import ends_early, parse, swallows_text
from newsift_extractor.metadata.headline import find_headline
from newsift_extractor.metadata.language import guess_language, language_code
from newsift_extractor.metadata.structured_data import Metadata, read_metadata
from newsift_extractor.phrases import Languages
from newsift_extractor.text import count_words, refuse_endless
from newsift_extractor.walls.notices import OFFER, PAYWALL, notices_in
from newsift_extractor.walls.rules import STUB_WORDS
from newsift_extractor.walls.surroundings import LINES_AT_CUT


@dataclass(frozen=True)
class Survey:
    document: Document
    metadata: Metadata
    layout: Layout
    content: MainContent
    paragraphs: list[Paragraph]
    """Notices and boilerplate are still among them."""
    guessed_language: str | None
    languages: Languages
    """Those whose wording is looked for."""
    is_cut_off: bool
    """The source ends within the body, or part of the body is folded away or swallowed."""


class _Found(NamedTuple):
    layout: Layout
    content: MainContent
    paragraphs: list[Paragraph]


def survey(html: str) -> Survey:
    """Style sheets are slow to apply to a whole page, so they are first tried on what is kept."""
    document = parse(html)
    metadata = read_metadata(document)
    found = first = _find_body(document, metadata, plainly_hidden(document))
    if _may_be_hidden(document, *first):
        hidden = all_hidden(document)
        found = _find_body(document, metadata, hidden.surely | hidden.perhaps)
        # If no more than a lead is left, it is the article that a script would have shown.
        if hidden.perhaps and _prose_count(found) < 2 < _prose_count(first):
            found = _find_body(document, metadata, hidden.surely)
    layout, content, paragraphs = found
    guess = guess_language(as_text(paragraphs) or metadata.title or "")
    languages = tuple(dict.fromkeys(filter(None, (guess, language_code(metadata.language), "en"))))
    is_last = bool(paragraphs) and content.body.end >= len(layout.lines) - 1
    is_folded = _prose_count(first) > 2 * _prose_count(found) + 2
    is_cut_off = (
        is_folded
        or (is_last and ends_early(document, html))
        or swallows_text(content.core.element, html)
    )
    return Survey(document, metadata, layout, content, paragraphs, guess, languages, is_cut_off)


def _find_body(document: Document, metadata: Metadata, hidden: set[Node]) -> _Found:
    layout = lay_out(document, hidden, abridged=True)
    content = find_main_content(layout, find_headline(layout, metadata), metadata)
    refuse_endless("\n".join([line.text for line in layout.lines_in(content.body)]))
    paragraphs = with_lead(read_body(layout, content), layout, content, metadata.description)
    return _Found(layout, content, paragraphs)


def _prose_count(found: _Found) -> int:
    return sum(is_prose(each.line) for each in found.paragraphs if each.line)


def _may_be_hidden(
    document: Document, layout: Layout, content: MainContent, paragraphs: list[Paragraph]
) -> bool:
    """Check the headline and the text, and for a short one the lines where a notice would count."""
    lines = [each.line for each in paragraphs if each.line]
    rows = (each.line.block.closest("tr") for each in paragraphs if each.cells and each.line)
    lines += [line for row in filter(None, rows) for line in layout.lines_in(row)]
    if lines and count_words(as_text(paragraphs)) < STUB_WORDS:
        following = layout.lines[max(line.number for line in lines) + 1 :][:LINES_AT_CUT]
        notices = notices_in([line.text for line in following], wanted=(PAYWALL, OFFER))
        lines += [line for line in following if line.text in notices]
    lines += filter(None, [content.headline])
    holders = {box for line in lines for _, box in line.pieces}
    around: set[Box] = set()
    for holder in holders:
        box = holder.parent
        while box and box not in around:
            around.add(box)
            box = box.parent
    return may_hide(document, {box.element for box in holders}, {box.element for box in around})

"""Table rows as articles to enrich. Unlike the pipeline, this takes a headline alone."""

import logging
from collections.abc import Iterator, Mapping

from newsift.inputs.row_dates import RowDates
from newsift.inputs.rows import read_article
from newsift.inputs.tables import BadRow, Columns, Row, read_table
from newsift_enricher.nlp.words import english_share, has_words
from newsift_extractor.content.fragments import visible_text
from newsift_extractor.metadata.language import detect_language, load_identifier
from newsift_shared import limits
from newsift_shared.messages import Content
from newsift_shared.urls import text_id

log = logging.getLogger(__name__)

SHORT_TEXT_CHARACTERS = 200
# In the log of the odds. A headline of English words is seldom further behind the best guess.
ENGLISH_MARGIN = 20
OTHER_NAMES = {
    "category": ("section",),
    "topic": ("category", "section"),
    "bias": ("types", "bias_types"),
    "summary": ("highlights", "reference"),
    "story": ("story_id", "event", "cluster"),
}


def read_enrichment_rows(
    path: str, overrides: Mapping[str, str], answer: str | None = None
) -> Iterator[Row | BadRow]:
    roles = dict(overrides)
    optional = ["short_description", "language", "date"]
    needed = ["text|title"]
    if answer:
        if "label" in roles:
            roles[answer] = roles.pop("label")
        needed.append(f"{answer}|label")
    warned = False
    for row in read_table(path, Columns(needed, optional, roles, OTHER_NAMES)):
        if (
            isinstance(row, Row)
            and not warned
            and row.columns.keys().isdisjoint(["text", optional[0]])
        ):
            log.warning(
                "%s has only a title. If it has a text, pass --column text=NAME.", row.place
            )
            warned = True
        yield row


def content_of(row: Row, dates: RowDates | None = None) -> Content:
    _, _, text, hints = read_article(row, dates)
    title, text = visible_text(hints.title or ""), visible_text(text or "")
    text = text[: limits.MAX_TEXT_CHARACTERS]
    return Content(
        id=text_id(f"{row.line} {title} {text}"),
        title=title or None,
        text=text,
        language=hints.language or _language(f"{title} {text}".strip()),
        published_at=hints.published_at,
    )


def _language(text: str) -> str | None:
    # Capitals throw the identifier off, and a headline gives it little to go on.
    text = text.lower() if text.isupper() else text
    if len(text) <= SHORT_TEXT_CHARACTERS and has_words(text):
        scores = dict(load_identifier().rank(text))
        if max(scores.values()) - scores["en"] <= ENGLISH_MARGIN * english_share(text) ** 2:
            return "en"
    return detect_language(text)

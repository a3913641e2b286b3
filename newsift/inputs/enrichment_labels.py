"""A table's rows as articles to enrich, or as examples to train and measure enrichments on."""

import json
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from newsift.inputs.row_dates import DATE_ORDER, RowDates
from newsift.inputs.rows import MISSING
from newsift.inputs.tables import BadRow, Columns, Row, read_table
from newsift.inputs.tables.rows import as_text
from newsift_enricher.enrichments.entities import TYPES
from newsift_enricher.nlp.words import english_share, has_words
from newsift_enricher.training.examples import UNTYPED, Example
from newsift_extractor.metadata.language import LANGUAGE_TAG, detect_language, load_identifier
from newsift_shared import limits
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Content
from newsift_shared.urls import text_id

log = logging.getLogger(__name__)

MAX_EXAMPLES = 300_000
MAX_LABEL_CHARACTERS = 200
WARNINGS_SHOWN = 5
SHORT_TEXT_CHARACTERS = 200
# In the log of the odds. A headline of English words is seldom further behind the best guess.
ENGLISH_MARGIN = 20

# The column that holds each kind's answer, where it is not simply called "label".
ANSWERS = {"author": "authors", "topics": "topic"}
OTHER_NAMES = {
    "category": ("section",),
    "topic": ("category", "section"),
    "bias": ("types", "bias_types"),
    "summary": ("highlights", "reference"),
    "story": ("story_id", "event", "cluster"),
}
UNBIASED = {"none", "neutral", "unbiased", "non_biased", "not_biased", "no", "false", "0"}
BIASED = {"bias", "yes", "true", "1"}


def read_rows(
    path: str, overrides: Mapping[str, str], answer: str | None = None
) -> Iterator[Row | BadRow]:
    roles = {role: name for role, name in overrides.items() if role != DATE_ORDER}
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
    title = (_filled(row, "title") or "")[: limits.MAX_TITLE_CHARACTERS]
    text = ""
    if _filled(row, role := "text" if "text" in row.columns else "short_description"):
        # Bias spans count from the start of the text as it stands, white space included.
        raw, text = row.get(role), row.text(role) or ""
        text = raw[: len(raw) - len(raw.lstrip())] + text if isinstance(raw, str) else text
        text = text[: limits.MAX_TEXT_CHARACTERS]
    stated = LANGUAGE_TAG.fullmatch((_filled(row, "language") or "")[:20].lower())
    return Content(
        id=text_id(f"{row.line} {title} {text}"),
        title=title or None,
        text=text,
        language=stated[1] if stated else _language(f"{title} {text}".strip()),
        published_at=dates.read(row, _filled(row, "date")) if dates else None,
    )


def _filled(row: Row, role: str) -> str | None:
    text = row.text(role)
    return None if text is None or text[:5].lower() in MISSING else text


def _language(text: str) -> str | None:
    # Capitals throw the identifier off, and a headline gives it little to go on.
    text = text.lower() if text.isupper() else text
    if len(text) <= SHORT_TEXT_CHARACTERS and has_words(text):
        scores = dict(load_identifier().rank(text))
        if max(scores.values()) - scores["en"] <= ENGLISH_MARGIN * english_share(text) ** 2:
            return "en"
    return detect_language(text)


def read_articles(paths: Sequence[str], overrides: Mapping[str, str]) -> Iterator[Content]:
    """Stream the English articles, which are what topics are made of."""
    skipped = Skipped()
    for row in (row for path in paths for row in read_rows(path, overrides)):
        if isinstance(row, BadRow):
            skipped.add(row.place, row.problem)
        elif (content := content_of(row)).language == "en":
            yield content
        else:
            skipped.add(row.place, "has no English text")
    skipped.sum_up()


def read_examples(kind: str, paths: Sequence[str], overrides: Mapping[str, str]) -> list[Example]:
    answer = ANSWERS.get(kind, kind)
    examples, skipped = [], Skipped()
    for row in (row for path in paths for row in read_rows(path, overrides, answer)):
        if isinstance(row, BadRow):
            skipped.add(row.place, row.problem)
            continue
        try:
            labels = _labels(kind, row.get(answer if answer in row.columns else "label"))
            content = content_of(row)
            if not (content.title or content.text):
                raise ValueError("has no text")
            examples.append(Example(content, labels))
        except ValueError as error:
            skipped.add(row.place, str(error))
        if len(examples) > MAX_EXAMPLES:
            raise NewsiftError(f"The limit is {MAX_EXAMPLES:,} labelled rows. Use a sample.")
    skipped.sum_up()
    if not examples:
        raise NewsiftError(f"No row of {', '.join(paths)} has both a text and a label.")
    return examples if kind in ("summary", "story", "entities") else _in_one_spelling(examples)


def _labels(kind: str, value: object) -> tuple[str, ...]:
    if kind == "entities":
        return _entities(value)
    if kind == "summary" and (summary := as_text(value)):
        return (summary,)
    cells = [as_text(each) or "" for each in (value if isinstance(value, list) else [value])]
    cells = [unicodedata.normalize("NFKC", cell) for cell in cells]
    # A data frame with a gap in a column of whole numbers writes 1 as 1.0.
    labels = [re.sub(r"^(-?\d+)[.,]0+$", r"\1", " ".join(cell.split())) for cell in cells]
    if any(len(label) > MAX_LABEL_CHARACTERS for label in labels):
        raise ValueError(f"has a label of over {MAX_LABEL_CHARACTERS} characters")
    if kind == "bias":
        names = [each.strip(" []'\"").lower() for each in re.split("[,;|]", ",".join(labels))]
        types = {re.sub("[ -]", "_", name) for name in names if name and name not in MISSING}
        return tuple(sorted({UNTYPED if name in BIASED else name for name in types - UNBIASED}))
    labels = [label for label in labels if label and label.lower() not in MISSING - {"none"}]
    if len(labels) != 1:
        raise ValueError("has several labels" if labels else "has no label")
    return (labels[0].lower() if kind in ("sentiment", "emotion") else labels[0],)


def _entities(value: object) -> tuple[str, ...]:
    types = TYPES | {name.upper(): name for name in TYPES.values()}
    try:
        listed = json.loads(value or "[]") if isinstance(value, str | None) else value
        pairs = [(each["type"].upper(), each["text"]) for each in listed]  # type: ignore[union-attr]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise ValueError('has entities that are no list of {"text": ..., "type": ...}') from None
    return tuple(f"{types[tag]}:{text}" for tag, text in pairs if tag in types)


def _in_one_spelling(examples: list[Example]) -> list[Example]:
    """Make "Sport", "sport" and "sport." one label, spelled the commonest way."""

    def key(label: str) -> str:
        return label.casefold().rstrip(".")

    usual: dict[str, str] = {}
    for label, _ in Counter(label for each in examples for label in each.labels).most_common():
        usual.setdefault(key(label), label)
    return [
        each._replace(labels=tuple(usual[key(label)] for label in each.labels)) for each in examples
    ]


class Skipped:
    def __init__(self) -> None:
        self.count = 0

    def add(self, place: str, problem: str) -> None:
        self.count += 1
        if self.count <= WARNINGS_SHOWN:
            log.warning("Skipped: %s %s.", place, problem)

    def sum_up(self) -> None:
        if self.count > WARNINGS_SHOWN:
            log.warning("Skipped %d rows in all.", self.count)

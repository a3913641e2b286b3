"""A table's rows as articles to enrich, or as examples to train and measure enrichments on."""

import json
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from newsift.inputs.enrichment_rows import content_of, read_enrichment_rows
from newsift.inputs.rows import MISSING
from newsift.inputs.tables import BadRow
from newsift.inputs.tables.rows import as_text
from newsift_enricher.nlp.names import TYPES
from newsift_enricher.training.examples import UNTYPED, Example
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Content

log = logging.getLogger(__name__)

MAX_EXAMPLES = 300_000
MAX_LABEL_CHARACTERS = 200
WARNINGS_SHOWN = 5

# The column that holds each kind's answer, where it is not simply called "label".
ANSWERS = {"author": "authors", "topics": "topic"}
UNBIASED = {"none", "neutral", "unbiased", "non_biased", "not_biased", "no", "false", "0"}
BIASED = {"bias", "yes", "true", "1"}


def read_corpus(paths: Sequence[str], overrides: Mapping[str, str]) -> Iterator[Content]:
    """Stream the articles that topics are made of."""
    skipped = Skipped()
    for row in (row for path in paths for row in read_enrichment_rows(path, overrides)):
        if isinstance(row, BadRow):
            skipped.add(row.place, row.problem)
        elif (content := content_of(row)).language:
            yield content
        else:
            skipped.add(row.place, "has no text in a known language")
    skipped.sum_up()


def read_examples(kind: str, paths: Sequence[str], overrides: Mapping[str, str]) -> list[Example]:
    answer = ANSWERS.get(kind, kind)
    examples, skipped = [], Skipped()
    for row in (row for path in paths for row in read_enrichment_rows(path, overrides, answer)):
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

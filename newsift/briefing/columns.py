"""The export's columns. They are the same whatever the records hold, and each has one type."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pydantic_core import to_json

from newsift.briefing.stored import StoredArticle

Fields = dict[str, Any]
# A list of one type is that type in brackets, and a struct is a dict of its fields' types.
Kind = str | list[Any] | dict[str, Any]

TEXT, WHOLE, NUMBER, FLAG, TIME = "text", "whole", "number", "flag", "time"
VECTOR = ["float32"]


class Column(NamedTuple):
    name: str
    kind: Kind
    path: str
    """Where the value is in a record."""
    convert: Callable[[Any], Any] | None = None


def _time(written: str | datetime) -> datetime | None:
    """Read a time. A bare date becomes its midnight in UTC, and a column beside it says so."""
    try:
        moment = datetime.fromisoformat(written) if isinstance(written, str) else written
    except ValueError:
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).replace(microsecond=0)


def _json(value: object) -> str:
    """Keep as JSON text whatever has keys of the user's choosing, which no schema can fix."""
    return to_json(value, inf_nan_mode="null").decode()


def _same(kind: Kind, names: str, within: str = "") -> list[Column]:
    return [Column(name, kind, f"{within}{name}") for name in names.split()]


def _dated(name: str) -> list[Column]:
    return [
        Column(f"{name}_at", TIME, f"{name}_at", _time),
        Column(f"{name}_has_time", FLAG, f"{name}_at", lambda written: "T" in written),
    ]


def _labelled(name: str, path: str) -> list[Column]:
    return [
        Column(name, TEXT, f"enrichment.{path}.label"),
        Column(f"{name}_score", NUMBER, f"enrichment.{path}.score"),
    ]


COLUMNS = [
    *_same(TEXT, "id url canonical_url site site_name image_url title description text language"),
    *_same([TEXT], "authors"),
    *_dated("published"),
    *_dated("modified"),
    Column("fetched_at", TIME, "fetched_at", _time),
    Column("forwarded_at", TIME, "forwarded_at", _time),
    *_same(WHOLE, "revision word_count"),
    *_same(FLAG, "truncated"),
    *_same(TEXT, "submitted_url source", "origin."),
    *_same([TEXT], "tags", "origin."),
    Column("metadata", TEXT, "origin.metadata", _json),
    Column("also_listed", TEXT, "also_listed", _json),
    Column("relevance_score", NUMBER, "relevance.score"),
    Column("relevance_threshold", NUMBER, "relevance.threshold"),
    Column("relevance_kind", TEXT, "relevance.kind"),
    Column("relevance_model", TEXT, "relevance.model"),
    *_same([{"name": TEXT, "terms": [TEXT], "score": NUMBER}], "watches"),
    *_same(TEXT, "summary", "enrichment."),
    *_labelled("category", "category"),
    *_labelled("headline_sentiment", "sentiment.headline"),
    *_labelled("summary_sentiment", "sentiment.summary"),
    *_labelled("headline_emotion", "emotion.headline"),
    *_labelled("summary_emotion", "emotion.summary"),
    *_labelled("likely_author", "likely_author"),
    Column("story_id", TEXT, "enrichment.story.id"),
    Column("story_first", FLAG, "enrichment.story.first"),
    Column("topic_id", WHOLE, "enrichment.topic.id"),
    Column("topic_words", [TEXT], "enrichment.topic.words"),
    *_same([TEXT], "keywords", "enrichment."),
    *_same([{"text": TEXT, "type": TEXT}], "entities", "enrichment."),
    *_same(
        [{"start": WHOLE, "end": WHOLE, "types": [TEXT], "score": NUMBER}], "bias", "enrichment."
    ),
    *_same(VECTOR, "embedding", "enrichment."),
    *_same([{"start": WHOLE, "end": WHOLE, "text": TEXT, "embedding": VECTOR}], "chunks"),
    Column("plugins", TEXT, "plugins", _json),
    Column("page", TEXT, "page", _json),
]
_STEPS = [(column.name, column.path.split("."), column.convert) for column in COLUMNS]


def row_of(article: StoredArticle) -> Fields:
    record = article.record
    fields = record.model_dump() | {
        "revision": article.revision,
        "forwarded_at": article.forwarded_at,
        "also_listed": article.also_listed,
        "plugins": record.enrichment.model_extra,
    }
    if (chunks := fields["enrichment"]["chunks"]) is not None:
        fields["chunks"] = [
            each | {"text": record.text[each["start"] : each["end"]]} for each in chunks
        ]
    row = {}
    for name, path, convert in _STEPS:
        value: Any = fields
        for key in path:
            value = None if value is None else value.get(key)
        row[name] = convert(value) if convert and value is not None else value
    return row

"""Headlines and leads with sentiment, emotion and category: model-labelled or model-written."""

import zlib
from functools import cache
from typing import NamedTuple

from benchmarks.data import read_rows
from benchmarks.enrichment import own_rows
from benchmarks.enrichment.corpus import NEWS, documents, languages_of_lines
from newsift_enricher.reading import Reading
from newsift_shared.messages import Content

KINDS = ("sentiment", "emotion", "category")


class ToneRow(NamedTuple):
    text: str
    labels: dict[str, str]
    """By kind. Any may be missing."""
    english: str | None
    """The text itself if it is English, or its translation if it has one."""
    written: bool = False

    @property
    def held_out(self) -> bool:
        return not self.written and zlib.crc32(self.text.encode()) % 20 == 0


@cache
def labelled_rows() -> list[ToneRow]:
    given = read_rows("model-labelled/tone.train.jsonl.gz")
    rows = [ToneRow(r["text"], {kind: r[kind] for kind in KINDS}, r["text"]) for r in given]
    public = [row["text"] for row in read_rows("category/huffpost.train.jsonl.gz")]
    public += [row["title"] for row in read_rows("stories/uci_aggregator.train.jsonl.gz")]
    summaries = (row["summary"] for row in read_rows("summary/cnndm.train.jsonl.gz"))
    public += [line for summary in summaries for line in summary.splitlines()]
    languages = languages_of_lines("train")
    for text, labels in own_rows.labelled("tone", [*public, *languages]):
        english = text if languages.get(text, "en") == "en" else None
        rows.append(ToneRow(text, dict(zip(KINDS, labels, strict=False)), english))
    for versions, labels in own_rows.written("tone"):
        by_kind = dict(zip(KINDS, labels, strict=False))
        rows += [ToneRow(text, by_kind, versions[-1], written=True) for text in versions]
    return rows


def label_names(kind: str) -> list[str]:
    return sorted({row.labels[kind] for row in labelled_rows() if kind in row.labels})


@cache
def summary_rows() -> list[ToneRow]:
    """Give the summaries of news pages, each with its headline's category where that is known."""
    categories = {row.text: row.labels.get("category") for row in labelled_rows()}
    rows = []
    for page in documents("train"):
        if page["kind"] in NEWS:
            content = Content(id="", title=page["title"], text=page["text"], language=page["lang"])
            reading = Reading(content)
            labels = {"category": known} if (known := categories.get(reading.title)) else {}
            rows.append(ToneRow(reading.summary, labels, None))
    return [row for row in rows if row.text]

"""The tagger's training sentences: labelled by people, by a model, and by an English tagger."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from benchmarks.data import cached_rows, read_rows
from benchmarks.enrichment import own_rows
from benchmarks.enrichment.corpus import documents, languages_of_lines, sentences

TEACHER, TAUGHT, MIN_TEACHER_SCORE = "dslim/bert-base-NER", 20_000, 0.8
# The types that each set leaves unmarked, and how often a sentence of it is seen in an epoch.
PUBLIC = {
    "factrueval.ru": (("MISC", "TERM"), 0.6),
    "germeval2014.de": (("TERM",), 0.6),
    "idner_news.id": (("MISC", "TERM"), 0.5),
    "ilner.hi": (("MISC", "TERM"), 0.3),
}
OWN_WEIGHT, TAUGHT_WEIGHT = 1.6, 0.45
SWAPPED, RECASED = 0.3, 0.05
# Running text has next to no results and datelines, so these are filled with names from it.
RESULT_LINES = (
    "{n}. {PER} ({LOC}) {n}.{nn}",
    "{PER} ({LOC}) beat {PER} ({LOC}) {n}-{n} {n}-{n}",
    "{ORG} {n} {ORG} {n}",
    "{TEAM} {n} {TEAM} {n}",
    "{TEAM} {nn} {n} {n} {n} {nn} {nn}",
    "{CITY} 20{nn}-0{n}-1{n}",
    "Scorers: {PER} ({nn}), {PER} ({nn}, {nn})",
    "{nn} {PER} {nn} {nn}, {PER} ({LOC}) {nn} {nn}",
    "{TEAM} v {TEAM}",
)
LINES_PER_EPOCH = 600

Span = tuple[int, int, str]
Names = dict[tuple[str, str], list[str]]


class Marked(NamedTuple):
    text: str
    spans: list[Span]
    language: str
    unmarked: tuple[str, ...] = ()
    weight: float = 1


def marked_sentences() -> list[Marked]:
    languages, rows = languages_of_lines("train"), []
    for text, written in own_rows.with_spans("names", languages):
        parts = (each.split(":") for each in written)
        spans = [(int(start), int(end), kind) for kind, start, end in parts]
        rows.append(Marked(text, spans, languages[text], (), OWN_WEIGHT))
    for name, (unmarked, weight) in PUBLIC.items():
        for row in read_rows(f"world/entities/{name}.train.jsonl.gz"):
            spans = [(each["start"], each["end"], each["type"]) for each in row["entities"]]
            rows.append(Marked(row["text"], spans, name[-2:], unmarked, weight))
    return rows + [
        Marked(row["text"], list(map(tuple, row["spans"])), "en", ("TERM",), TAUGHT_WEIGHT)
        for row in cached_rows("taught-names", _taught())
        if row["sure"] > MIN_TEACHER_SCORE
    ]


def english_sentences() -> list[str]:
    pages = [row for row in documents("train") if row["lang"] == "en"]
    sources = (
        ([row for row in pages if row["kind"] in ("news", "analysis", "release")], 20),
        (read_rows("summary/cnndm.train.jsonl.gz"), 8),
        (read_rows("articles/train.jsonl.gz")[::3], 2),
    )
    found = (
        s for rows, most in sources for row in rows for s in sentences(row["text"], "en")[:most]
    )
    texts = [text for text in dict.fromkeys(found) if 20 < len(text) < 300]
    return sorted(random.Random(0).sample(texts, min(TAUGHT, len(texts))), key=len)


def _taught() -> Iterator[dict[str, Any]]:
    import transformers

    texts = english_sentences()
    tag = transformers.pipeline("ner", TEACHER, aggregation_strategy="first", dtype="bfloat16")
    for text, found in zip(texts, tag(texts, batch_size=32), strict=True):
        spans = [(each["start"], each["end"], each["entity_group"]) for each in found]
        sure = min((float(each["score"]) for each in found), default=1)
        yield {"text": text, "spans": spans, "sure": sure}


def epoch(rows: Sequence[Marked], rng: random.Random) -> list[Marked]:
    """Draw sentences by weight, with some names swapped, so that the context has to be read."""
    names: Names = defaultdict(list)
    for row in rows:
        for start, end, kind in row.spans:
            names[row.language, kind].append(row.text[start:end])
    names.update({key: sorted(set(found)) for key, found in names.items()})
    drawn = (row for row in rows for _ in range(int(row.weight + rng.random())))
    lines = [_result_line(names, rng) for _ in range(LINES_PER_EPOCH)]
    return lines + [_recased(_swapped(row, names, rng), rng) for row in drawn]


def _swapped(row: Marked, names: Names, rng: random.Random) -> Marked:
    text, spans, done = "", [], 0
    for start, end, kind in sorted(row.spans):
        if start >= done:
            swap = kind in ("PER", "ORG", "LOC") and rng.random() < SWAPPED
            name = rng.choice(names[row.language, kind]) if swap else row.text[start:end]
            text += row.text[done:start] + name
            spans.append((len(text) - len(name), len(text), kind))
            done = end
    return row._replace(text=text + row.text[done:], spans=spans)


def _recased(row: Marked, rng: random.Random) -> Marked:
    """Write some short sentences as headlines are written."""
    title_case = re.sub(r"(?<![\w'’])[a-z](?=\w{2})", lambda first: first[0].upper(), row.text)
    forms, weights = [row.text.upper(), title_case, row.text], [RECASED, RECASED, 1 - 2 * RECASED]
    text = rng.choices(forms, weights)[0]
    return row._replace(text=text) if len(text) == len(row.text) < 140 else row


def _result_line(names: Names, rng: random.Random) -> Marked:
    text, spans = "", []
    for literal, slot in re.findall(r"([^{]*)(?:\{(\w+)\})?", rng.choice(RESULT_LINES)):
        text += literal
        if slot in ("n", "nn"):
            text += str(rng.randint(1, 9) if slot == "n" else rng.randint(10, 79))
        elif slot:
            name = rng.choice(names["en", "LOC" if slot in ("TEAM", "CITY") else slot])
            text += name.upper() if slot == "CITY" or rng.random() < 0.1 else name
            kind = {"TEAM": "ORG", "CITY": "LOC"}.get(slot, slot)
            spans.append((len(text) - len(name), len(text), kind))
    return Marked(text, spans, "en", ("TERM",))

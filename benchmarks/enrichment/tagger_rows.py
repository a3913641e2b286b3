"""The tagger's training sentences: labelled by people, by a model, and by an English tagger."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from benchmarks.data import cached_rows, read_rows
from benchmarks.enrichment import own_rows
from benchmarks.enrichment.corpus import NEWS, documents, languages_of_lines, sentences

TEACHER, TAUGHT, MIN_TEACHER_SCORE = "dslim/bert-base-NER", 20_000, 0.8
MORE_TAUGHT, RARE_BELOW = 30_000, 3
# The types that each set leaves unmarked, and how often a sentence of it is seen in an epoch.
PUBLIC = {
    "factrueval.ru": (("MISC", "TERM"), 0.6),
    "germeval2014.de": (("TERM",), 0.6),
    "idner_news.id": (("MISC", "TERM"), 0.5),
    "ilner.hi": (("MISC", "TERM"), 0.3),
}
TAUGHT_WEIGHT = 0.5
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
LAST_INITIAL = re.compile(r"\.[A-Z]\.")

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
        rows.append(Marked(text, spans, languages[text]))
    for name, (unmarked, weight) in PUBLIC.items():
        for row in read_rows(f"world/entities/{name}.train.jsonl.gz"):
            spans = [(each["start"], each["end"], each["type"]) for each in row["entities"]]
            rows.append(Marked(row["text"], spans, name[-2:], unmarked, weight))
    return rows + _taught("taught-names", english_sentences, TAUGHT_WEIGHT)


def more_english() -> list[Marked]:
    return _taught("more-taught-names", sentences_with_rare_names, 1)


def english_sentences() -> list[str]:
    pages = [row for row in documents("train") if row["lang"] == "en"]
    sources = (
        ([row for row in pages if row["kind"] in NEWS], 20),
        (read_rows("summary/cnndm.train.jsonl.gz"), 8),
        (read_rows("articles/train.jsonl.gz")[::3], 2),
    )
    found = (
        s for rows, most in sources for row in rows for s in sentences(row["text"], "en")[:most]
    )
    texts = [text for text in dict.fromkeys(found) if 20 < len(text) < 300]
    return sorted(random.Random(0).sample(texts, min(TAUGHT, len(texts))), key=len)


def sentences_with_rare_names() -> list[str]:
    rows = [row for row in documents("train") if row["lang"] == "en" and row["kind"] in NEWS]
    for name in ("summary/cnndm.train", "stories/ecbplus.train", "articles/train"):
        rows += read_rows(f"{name}.jsonl.gz")
    lines = {text for row in rows for text in sentences(row["text"], "en")}
    texts = sorted(text for text in lines - {*english_sentences()} if 15 < len(text) < 220)
    seen: Counter[str] = Counter()
    chosen = []
    for text in random.Random(0).sample(texts, len(texts)):
        words = re.findall(r"(?<= )[A-Z][\w-]+", text)
        # Its teacher takes most words of a heading for names.
        is_heading = len(words) * 2 > text.count(" ") and text[-1] not in '."”'
        if not is_heading and any(seen[word] < RARE_BELOW for word in words):
            seen.update(words)
            chosen.append(text)
    return sorted(chosen[:MORE_TAUGHT], key=len)


def _taught(name: str, find: Callable[[], list[str]], weight: float) -> list[Marked]:
    def tagged() -> Iterator[dict[str, Any]]:
        import transformers

        texts = find()
        tag = transformers.pipeline("ner", TEACHER, aggregation_strategy="first", dtype="bfloat16")
        for text, found in zip(texts, tag(texts, batch_size=32), strict=True):
            spans = [(each["start"], each["end"], each["entity_group"]) for each in found]
            sure = min((float(each["score"]) for each in found), default=1)
            yield {"text": text, "spans": spans, "sure": sure}

    return [
        Marked(row["text"], _joined(row["text"], row["spans"]), "en", ("TERM",), weight)
        for row in cached_rows(name, tagged())
        if row["sure"] > MIN_TEACHER_SCORE
    ]


def _joined(text: str, spans: Sequence[Span]) -> list[Span]:
    """The teacher cuts a name at its hyphens and full stops."""
    whole: list[Span] = []
    for start, end, kind in spans:
        if whole and text[whole[-1][1] : start] in ("", "-", ".") and whole[-1][2] == kind:
            start = whole.pop()[0]
        whole.append((start, end, kind))
    return [
        (start, end + bool(LAST_INITIAL.match(text, max(0, end - 2))), kind)
        for start, end, kind in whole
    ]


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

"""CPU on one core for the other ways in, on a small and a large input, with start-up."""

import json
import random
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.data import read_rows
from benchmarks.speed.baselines import first_release, trafilatura_seconds
from benchmarks.speed.commands import MODELS, TODAY, row
from benchmarks.speed.meter import measure
from benchmarks.speed.stream import english_news
from newsift_extractor.extract import extract
from newsift_shared.messages import Article
from tools.fixtures.corpus import write_warc

SIFT = """
import sys, newsift, newsift.inputs
with newsift.Sifter(models=sys.argv[2]) as sifter:
    for page in newsift.inputs.read_input(sys.argv[1]):
        sifter.sift(html=page.body, url=page.url)
"""
TRAINING_ROWS = 600


def interfaces(folder: Path) -> None:
    pages, programs = english_news(), [first_release(), TODAY]
    articles = [each for each in map(extract, pages) if isinstance(each, Article)]
    news = [{"title": each.title, "text": each.text} for each in articles]
    judged = [r for r in read_rows("articles/test.jsonl.gz") if r["relevant"] is not None]
    labelled = [{"title": r["title"], "text": r["text"], "label": r["relevant"]} for r in judged]
    sections = read_rows("category/bbc.test.jsonl.gz")
    print("| CPU for a tenth and for the whole | 0.1.0 | Now |\n|---|---|---|")
    for words, rows in (
        ("enrich", news),
        ("train category", sections[:TRAINING_ROWS]),
        ("train topics", sections[:TRAINING_ROWS]),
        ("train relevance", random.Random(0).sample(labelled, TRAINING_ROWS)),
    ):
        cells = (_cell(folder, rows, partial(_on_table, each, words)) for each in programs)
        row(f"`{words}`, {len(rows)} rows", *cells)
    baseline = trafilatura_seconds(pages) * len(pages)
    title = f"`Sifter.sift`, {len(pages)} pages; trafilatura takes {baseline:.1f} s"
    row(title, "", _cell(folder, pages, _sift))


def _cell(
    folder: Path, items: Sequence[Any], command: Callable[[Sequence[Any], Path], list[object]]
) -> str:
    costs = []
    for part in (items[::10], items):
        place = Path(tempfile.mkdtemp(dir=folder))
        costs.append(measure(command(part, place), place / "run", 1))
    return f"{costs[0].cpu:.1f} s; {costs[1].cpu:.1f} s, {costs[1].megabytes:,.0f} MB"


def _on_table(program: Sequence[str], words: str, rows: Sequence[Any], place: Path) -> list[object]:
    (table := place / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return [*program, *words.split(), table, *(["--models", place] if "train" in words else [])]


def _sift(pages: Sequence[Any], place: Path) -> list[object]:
    return [sys.executable, "-c", SIFT, write_warc(place / "pages.warc.gz", pages), MODELS]

"""The enrichments on the sets in other languages."""

import asyncio
import random
from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.data import data_path, read_rows
from newsift_enricher.nlp.tagging import find_mentions, load_tagger
from newsift_enricher.reading import Reading
from newsift_enricher.training.evaluation import (
    Measurements,
    evaluate,
    group,
    story_signatures,
    values_of,
)
from newsift_enricher.training.examples import Example
from newsift_enricher.training.metrics import pooled_f1
from newsift_shared.messages import Content
from newsift_shared.settings import Settings

Results = Iterator[tuple[str, Measurements]]

# Fixed before anything was scored. A section that fits no one topic is left out.
SECTIONS = {
    "10kgnad": "Wirtschaft:economy Sport:sport Wissenschaft:science_tech Web:science_tech "
    "Kultur:arts Etat:arts Inland:politics",
    "antcorpus": "economy:economy politic:politics sport:sport culture:arts "
    "technology:science_tech society:society",
    "bbc_hindi": "sport:sport entertainment:arts science:science_tech",
    "thucnews": "entertainment:arts science:science_tech society:society sports:sport "
    "game:lifestyle politics:politics education:education finance:economy stocks:economy "
    "realty:economy",
    "tr_haber": "spor:sport magazin:human_interest saglik:health ekonomi:economy",
}
MAX_ROWS = 600
# Headlines and the first paragraphs decide, and the rest only takes time.
CHARACTERS = 2_500
SAME_EVENT, OTHER_EVENT = 1.5, 3


def _example(row: dict[str, Any], label: str) -> Example:
    text = row["text"][:CHARACTERS]
    return Example(
        Content(id="", title=row.get("title"), text=text, language=row["lang"]), (label,)
    )


def _sample(rows: list[Any]) -> list[Any]:
    return random.Random(0).sample(rows, min(MAX_ROWS, len(rows)))


def category() -> Results:
    scores = {}
    for name, written in SECTIONS.items():
        topics = dict(pair.split(":") for pair in written.split())
        rows = [
            row for row in read_rows(f"world/category/{name}.jsonl.gz") if row["label"] in topics
        ]
        test = [_example(row, topics[row["label"]]) for row in _sample(rows)]
        scores[f"{name} ({rows[0]['lang']})"] = evaluate("category", test, Settings())["accuracy"]
    yield "accuracy", scores | {"mean": fmean(scores.values())}


def tone() -> Results:
    rows = read_rows("world/stories/ntrex.jsonl.gz")
    headlines = [_example(row | {"text": ""}, row["story"]) for row in rows]
    for kind in ("sentiment", "emotion"):
        found: dict[str, dict[str, Any]] = defaultdict(dict)
        for row, value in zip(rows, values_of(kind, headlines, Settings()), strict=True):
            found[row["lang"]][row["story"]] = value and value.headline.label
        english = found.pop("en")
        same = {
            language: fmean(label == english[story] for story, label in labels.items())
            for language, labels in sorted(found.items())
        }
        yield f"{kind}, as for the English headline", same | {"mean": fmean(same.values())}
    fines = [_example(row, row["label"]) for row in read_rows("world/sentiment/fines.jsonl.gz")]
    yield "fines", evaluate("sentiment", fines, Settings())


def mention_f1(rows: list[dict[str, Any]], types: tuple[str, ...]) -> float:
    tagger, wanted, found = load_tagger(Settings()), [], []
    for row in rows:
        mentions = find_mentions(Reading(Content(id="", text="")), tagger, row["text"])
        found.append({each[:3] for each in mentions if each.tag in types})
        marked = (each for each in row["entities"] if each["type"] in types)
        wanted.append({(each["start"], each["end"], each["type"]) for each in marked})
    return pooled_f1(wanted, found)


def entities() -> Results:
    scores = {
        path.name.removesuffix(".test.jsonl.gz"): mention_f1(
            _sample(read_rows(f"world/entities/{path.name}")), ("PER", "ORG", "LOC")
        )
        for path in sorted(data_path("world/entities").glob("*.test.jsonl.gz"))
    }
    abroad = [score for name, score in scores.items() if not name.endswith(".en")]
    yield "every mention, F1", scores | {"mean outside English": fmean(abroad)}


def story() -> Results:
    ntrex = [_example(row, row["story"]) for row in read_rows("world/stories/ntrex.jsonl.gz")]
    yield "ntrex", evaluate("story", ntrex, Settings())
    pairs = defaultdict(list)
    for row in read_rows("world/stories/semeval2022_pairs.jsonl.gz"):
        pairs[row["pair"]].append(row)
    ratings, likeness, joined = [], [], []
    for pair in _sample([each for each in pairs.values() if len(each) == 2]):
        one, other = story_signatures([_example(row, "") for row in pair], Settings())
        ratings.append(pair[0]["overall"])
        likeness.append(one.similarity(other) if one and other else 0)
        joined.append(len(set(asyncio.run(group([one, other], Settings())))) == 1)
    rated = np.array(ratings)
    figures = {
        "Pearson's r with the ratings": -np.corrcoef(rated, likeness)[0, 1],
        "pairs on one event joined": np.mean(joined, where=rated <= SAME_EVENT),
        "pairs on different events joined": np.mean(joined, where=rated >= OTHER_EVENT),
    }
    yield "semeval2022_pairs", figures

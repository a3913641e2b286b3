"""What 10,000 watches add to the enricher's CPU time: `python -m benchmarks.watches.cost`.

Each watch has three terms, one word that rules out, and a description. Most terms are phrases of
other real pages, so that some of them match. The descriptions' vectors are random, since that
costs the same.
"""

import random
import re
import time

import numpy as np

from benchmarks.enrichment.corpus import documents
from benchmarks.watches.samples import reading_of, sample
from newsift_enricher.nlp.embedding import normalize
from newsift_enricher.pipeline import load_enricher
from newsift_enricher.watches.matching import Watchlist
from newsift_enricher.watches.store import Watch, new_watch
from newsift_enricher.watches.subjects import STORED
from newsift_enricher.weights import shipped_model
from newsift_shared.settings import Settings

WATCHES, ARTICLES, WIDTH = 10_000, 60, 384


def made_up_watches(with_about: bool) -> list[Watch]:
    text = " ".join(row["text"] for row in documents("train"))
    names = sorted(set(re.findall(r"(?<=[a-z] )[A-Z]\w{3,30}(?: [A-Z]\w{2,30})?", text)))
    draw = random.Random(0)
    vectors = normalize(np.random.default_rng(0).normal(size=(WATCHES, WIDTH))).astype(STORED)
    today = shipped_model("subjects").version
    return [
        new_watch(
            name=f"watch {number}",
            terms=draw.sample(names, 3),
            without=draw.sample(names, 1),
            **({"about": "x", "vector": vector.tobytes(), "encoder": today} if with_about else {}),
        )
        for number, vector in enumerate(vectors)
    ]


def main() -> None:
    settings, lists = Settings(), {}
    for name, with_about in (("terms", False), ("terms and about", True)):
        watches, started = made_up_watches(with_about), time.process_time()
        lists[name] = Watchlist(watches, settings)
        print(f"Indexing {name}: {time.process_time() - started:.2f} s")
    steps = [step for step in load_enricher(settings).steps.values() if step]
    enriching, seconds, matches = 0.0, dict.fromkeys(lists, 0.0), dict.fromkeys(lists, 0)
    for row in sample([row for row in documents("test") if row["relevant"]], ARTICLES):
        # As in the service, the watches share the reading, and so its vectors.
        reading, started = reading_of(row), time.process_time()
        for step in steps:
            if step.accepts(reading.content.language):
                step.run(reading)
        enriching += time.process_time() - started
        for name, watchlist in lists.items():
            started = time.process_time()
            matches[name] += len(watchlist.match(reading))
            seconds[name] += time.process_time() - started
    print(f"Enrichments: {enriching / ARTICLES * 1e3:.1f} ms an article")
    for name, spent in seconds.items():
        cost = f"{spent / ARTICLES * 1e3:.1f} ms, {spent / enriching:.1%} more"
        print(f"{name}: {cost}; {matches[name] / ARTICLES:.0f} matches an article")


if __name__ == "__main__":
    main()

"""Stories among many open ones, and topics on a large corpus."""

import asyncio
import random
import resource
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from benchmarks.enrichment.build_heads import STORY_DIMENSIONS
from benchmarks.enrichment.cache import remember_embeddings
from benchmarks.enrichment.quality import examples
from newsift_enricher.dedup.signature import Signature
from newsift_enricher.dedup.stories import Stories
from newsift_enricher.enrichments.story import named_days, term_weights
from newsift_enricher.nlp.embedding import READER, load_embedder, normalize
from newsift_enricher.reading import Reading
from newsift_enricher.training.evaluation import story_signatures
from newsift_enricher.training.examples import Example
from newsift_enricher.training.metrics import b_cubed
from newsift_enricher.training.topics import train_topics
from newsift_shared.messages import Content
from newsift_shared.settings import Settings
from newsift_shared.state.sqlite import temporary_state

CROWDS = (0, 3_000, 30_000)
CORPUS = 100_000


def bystanders() -> Iterator[Signature]:
    """Real words, which crowd the index, with random meanings, so that each founds a story."""
    names = ("stories/allsides.train", "category/agnews.train", "category/agnews.test")
    rows = [each for name in names for each in examples("story", name)]
    readings = (Reading(each.content) for each in rows)
    tokenizer: Any = load_embedder(READER, Settings()).encoder.tokenizer
    traits = [(term_weights(reading, tokenizer), named_days(reading)) for reading in readings]
    generator = np.random.default_rng(0)
    while True:
        for row in generator.permutation(len(traits)):
            words, days = traits[row]
            meaning = normalize(generator.normal(size=STORY_DIMENSIONS)) * 0.01
            yield Signature(time.time(), words, {}, {}, meaning, days)


async def among_others(test: Sequence[Example], crowd: int, others: Iterator[Signature]) -> None:
    reports = list(zip(story_signatures(test, Settings()), test, strict=True))
    random.Random(0).shuffle(reports)
    groups, spent = [], 0.0
    with temporary_state() as state:
        stories = Stories(state, Settings())
        for row, (signature, _) in enumerate(reports):
            for other in range(crowd // len(reports)):
                await stories.add(f"{row} {other}", next(others))
            start = time.process_time()
            groups.append((await stories.add(str(row), signature)).id)
            spent += time.process_time() - start
    score = b_cubed([each.labels[0] for _, each in reports], groups)[2]
    print(f"among {crowd:>6,} others: B-cubed F1 {score:.3f}, {spent / len(reports) * 1e3:.2f} ms")


def stories() -> None:
    test, others = examples("story", "stories/allsides2021.test"), bystanders()
    for crowd in CROWDS:
        asyncio.run(among_others(test, crowd, others))


def topics() -> None:
    """Each text joins a real opening, whose embedding is cached, to the end of another article."""
    real, choose = [e.content for e in examples("topics", "category/bbc.train")], random.Random(0)

    def corpus() -> Iterator[Content]:
        for _ in range(CORPUS):
            one, other = choose.sample(real, 2)
            yield one.model_copy(update={"text": f"{one.text[:900]} {other.text[-3000:]}"})

    trained, _ = train_topics(corpus(), Settings())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{trained.note}\n{CORPUS:,} articles: peak memory {peak:,} MB")


if __name__ == "__main__":
    remember_embeddings()
    for part in sys.argv[1:] or ("topics", "stories"):
        {"topics": topics, "stories": stories}[part]()

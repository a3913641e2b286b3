"""How quickly the review page answers over a large folder, beside a small one.

python -m benchmarks.review [--articles 100000]

The records are made up: 400 words each, drawn from 30,000 with a natural skew, and as many rejects.
"""

import argparse
import asyncio
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path

import httpx2

from newsift.review.context import PageContext
from newsift.review.follower import BATCH
from newsift.review.index import Index
from newsift.review.views import build_app
from newsift_shared.bus import Delivery
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Article, FeedRecord, Relevance, Topic, rejection
from newsift_shared.messages.enrichment import Enrichment, Label, Story, Tone
from newsift_shared.settings import Settings

SMALL = 1_000
WORDS = [f"w{number:x}z" for number in range(30_000)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
PATHS = (
    "/",
    "/?page=30",
    "/?category=c3&sentiment=s1&language=en",
    "/?site=site7.example",
    f"/?q={WORDS[0]}",
    f"/?q={WORDS[20_000]}",
    "/rejected",
    "/rejected?reason=robots",
    "/article?id=feed-7",
    "/correct",
)


def made_up(topic: Topic, count: int) -> Iterator[Delivery]:
    chance = random.Random(0)
    for number in range(count):
        text = " ".join(chance.choices(WORDS, cum_weights=WEIGHTS, k=400))
        article = Article(
            id=f"{topic}-{number}",
            url=f"https://site{number % 2_000}.example/{number}",
            title=text[:60],
            text=text,
            language="de" if number % 5 == 0 else "en",
            relevance=Relevance(score=chance.random(), threshold=0.8, kind="news", model=""),
        )
        if topic is Topic.FEED:
            enrichment = Enrichment(
                summary=text[:250],
                category=Label(label=f"c{number % 17}", score=1),
                sentiment=Tone(headline=Label(label=f"s{number % 3}", score=1)),
                story=Story(id=f"story-{number // 2}", first=number % 2 == 0),
            )
            value = FeedRecord(**article.model_dump(), enrichment=enrichment).encode()
        elif number % 10:
            value = rejection(article, "classifier", "not_news", article=article).encode()
        else:
            value = rejection(article, "crawler", "robots").encode()
        yield Delivery(article.id, value, 0, number, number)


def fill(index: Index, count: int) -> float:
    seconds = 0.0
    for topic in (Topic.FEED, Topic.REJECTED):
        deliveries = made_up(topic, count)
        while batch := list(islice(deliveries, BATCH)):
            started = time.process_time()
            index.add(topic, batch)
            seconds += time.process_time() - started
    return seconds


async def measure(folder: Path, count: int) -> dict[str, str]:
    """Give the median processor time of each view. The first request fills the caches."""
    context = PageContext.open(Settings(data_dir=folder))
    index = context.index
    cells = {"Reading the topics, once": f"{fill(index, count):.0f} s"}
    cells["Index on disk"] = f"{index.path.stat().st_size // MEGABYTE} MB"
    transport = httpx2.ASGITransport(build_app(context))
    async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as client:
        for path in PATHS:
            while "data-fill" in (await client.get(path)).raise_for_status().text:
                pass
            seconds = []
            for _ in range(5):
                started = time.process_time()
                await client.get(path)
                seconds.append(time.process_time() - started)
            cells[f"`{path}`"] = f"{1000 * statistics.median(seconds):.0f} ms"
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--articles", type=int, default=100_000)
    counts, columns = (SMALL, parser.parse_args().articles), []
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            columns.append(asyncio.run(measure(Path(folder), count)))
    print(f"| Articles | {counts[0]:,} | {counts[1]:,} |\n|---|---|---|")
    for name in columns[0]:
        print(f"| {name} | {columns[0][name]} | {columns[1][name]} |")


if __name__ == "__main__":
    main()

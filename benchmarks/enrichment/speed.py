"""What the default enrichments cost on real articles, against trafilatura on the same pages."""

import time
from collections.abc import Iterator, Sequence
from typing import cast

import psutil
import trafilatura

from benchmarks.data import data_path, read_rows
from benchmarks.enrichment.cache import remember_embeddings
from newsift.inputs import read_input
from newsift_enricher import bias
from newsift_enricher.bias import SENTENCES_READ
from newsift_enricher.frame import load_enricher
from newsift_enricher.reading import Reading
from newsift_extractor.extract import extract
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Article, Page
from newsift_shared.settings import Settings


def english_news(archive: str, split: str) -> Iterator[tuple[Page, Article]]:
    wanted = {row["url"] for row in read_rows(f"pages/{split}.labels.jsonl") if row["relevant"]}
    for page in read_input(str(data_path(f"pages/{archive}.warc.gz"))):
        if isinstance(page, Page) and page.url in wanted:
            article = extract(page)
            if isinstance(article, Article) and article.language == "en":
                yield page, article


def bias_by_patience(articles: Sequence[Article]) -> None:
    """How many of the flags that a full reading gives are kept by stopping early."""
    remember_embeddings()
    for patience in (1, 2, SENTENCES_READ):
        step = bias.load(Settings(bias_patience=patience))
        spans = [cast(list[object], step.run(Reading(article)) or []) for article in articles]
        flags, flagged = sum(map(len, spans)), sum(map(bool, spans))
        print(f"bias, patience {patience}: {flags} flags in {flagged} articles")


def main() -> None:
    """A field's time includes the shared work that it is the first to ask for."""
    steps = {name: step for name, step in load_enricher(Settings()).steps.items() if step}
    seconds: dict[str, float] = dict.fromkeys(steps, 0.0)
    baseline, articles = 0.0, []
    for page, article in english_news("test", "test"):
        start = time.process_time()
        trafilatura.bare_extraction(page.body or b"", url=page.url, with_metadata=True)
        baseline += time.process_time() - start
        articles.append(article)
        reading = Reading(article)
        for name, step in steps.items():
            start = time.process_time()
            step.run(reading)
            seconds[name] += time.process_time() - start
    count = len(articles)
    print(f"{count} English news pages; T is {baseline / count * 1000:.0f} ms")
    for name, spent in {**seconds, "all": sum(seconds.values())}.items():
        print(f"{name:<10} {spent / count * 1000:6.1f} ms {spent / baseline:5.2f} T")
    print(f"memory, the extractor included: {psutil.Process().memory_info().rss // MEGABYTE} MB")
    bias_by_patience(articles)


if __name__ == "__main__":
    main()

"""What the default enrichments cost on real articles, against trafilatura on the same pages."""

import time
from collections import Counter
from collections.abc import Iterator

import psutil
import trafilatura

from benchmarks.data import data_path, read_rows
from newsift.inputs import read_input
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


def main() -> None:
    """A field's time includes the shared work that it is the first to ask for."""
    steps = {name: step for name, step in load_enricher(Settings()).steps.items() if step}
    seconds: dict[str, float] = Counter()
    baseline, count = 0.0, 0
    for page, article in english_news("test", "test"):
        start = time.process_time()
        trafilatura.bare_extraction(page.body, url=page.url, with_metadata=True)
        baseline += time.process_time() - start
        count += 1
        reading = Reading(article)
        for name, step in steps.items():
            start = time.process_time()
            step.run(reading)
            seconds[name] += time.process_time() - start
    print(f"{count} English news pages; T is {baseline / count * 1000:.0f} ms")
    for name, spent in {**seconds, "all": sum(seconds.values())}.items():
        print(f"{name:<10} {spent / count * 1000:6.1f} ms {spent / baseline:5.2f} T")
    print(f"memory, the extractor included: {psutil.Process().memory_info().rss // MEGABYTE} MB")


if __name__ == "__main__":
    main()

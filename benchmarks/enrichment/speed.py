"""What the default enrichments cost on real articles, against trafilatura on the same pages."""

import time

from threadpoolctl import threadpool_limits

from benchmarks.speed.baselines import trafilatura_seconds
from benchmarks.speed.stream import english_news
from newsift_enricher.pipeline import load_enricher
from newsift_enricher.reading import Reading
from newsift_extractor.extract import extract
from newsift_shared.messages import Article
from newsift_shared.settings import Settings


def main() -> None:
    """A field's time includes the shared work that it is the first to ask for."""
    pages = english_news()
    articles = [each for each in map(extract, pages) if isinstance(each, Article)]
    steps = {name: step for name, step in load_enricher(Settings()).steps.items() if step}
    seconds: dict[str, float] = dict.fromkeys(steps, 0.0)
    for article in articles:
        reading = Reading(article)
        for name, step in steps.items():
            start = time.process_time()
            step.run(reading)
            seconds[name] += (time.process_time() - start) / len(articles)
    baseline = trafilatura_seconds(pages)
    print(f"{len(articles)} English news pages; T is {baseline * 1000:.0f} ms")
    for name, spent in {**seconds, "all": sum(seconds.values())}.items():
        print(f"{name:<10} {spent * 1000:6.1f} ms {spent / baseline:5.2f} T")


if __name__ == "__main__":
    # As in the command line. Idle BLAS threads spin, which would count as the enrichments' time.
    with threadpool_limits(1):
        main()

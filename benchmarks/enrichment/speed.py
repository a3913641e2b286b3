"""What the default enrichments cost on real articles, against trafilatura on the same pages."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

from threadpoolctl import threadpool_limits

from benchmarks.data import data_path, read_rows
from benchmarks.enrichment.cache import remember_embeddings
from benchmarks.speed.baselines import measure_baselines
from newsift.inputs import read_input
from newsift_enricher.enrichments.bias import open_bias_model
from newsift_enricher.pipeline import load_enricher
from newsift_enricher.reading import Reading
from newsift_enricher.weights import shipped_model
from newsift_extractor.extract import extract
from newsift_shared.messages import Article, Page
from newsift_shared.settings import Settings


def english_news(archive: str, split: str) -> Iterator[tuple[Page, Article]]:
    wanted = {row["url"] for row in read_rows(f"pages/{split}.labels.jsonl") if row["relevant"]}
    for page in read_input(str(data_path(f"pages/{archive}.warc.gz"))):
        if isinstance(page, Page) and page.url in wanted:
            article = extract(page)
            if isinstance(article, Article) and article.language == "en":
                yield page, article


def bias_against_full_reading(articles: Sequence[Article]) -> None:
    """How many flags are lost by reading closely only the sentences that the glance suspects."""
    remember_embeddings()
    settings = Settings()
    model = open_bias_model(shipped_model("bias"), settings)
    for name, each in {"default": model, "all read closely": replace(model, reach=inf)}.items():
        spans = [each.spans(Reading(one), settings.bias_threshold) or [] for one in articles]
        print(f"bias, {name}: {sum(map(len, spans))} flags in {sum(map(bool, spans))} articles")


def main() -> None:
    """A field's time includes the shared work that it is the first to ask for."""
    pages, articles = zip(*english_news("test", "test"), strict=True)
    steps = {name: step for name, step in load_enricher(Settings()).steps.items() if step}
    seconds: dict[str, float] = dict.fromkeys(steps, 0.0)
    for article in articles:
        reading = Reading(article)
        for name, step in steps.items():
            start = time.process_time()
            step.run(reading)
            seconds[name] += (time.process_time() - start) / len(articles)
    baseline = measure_baselines(pages).trafilatura
    print(f"{len(articles)} English news pages; T is {baseline * 1000:.0f} ms")
    for name, spent in {**seconds, "all": sum(seconds.values())}.items():
        print(f"{name:<10} {spent * 1000:6.1f} ms {spent / baseline:5.2f} T")
    bias_against_full_reading(articles)


if __name__ == "__main__":
    # As in the command line. Idle BLAS threads spin, which would count as the enrichments' time.
    with threadpool_limits(1):
        main()

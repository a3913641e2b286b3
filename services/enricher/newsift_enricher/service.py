"""The enricher stage: news events in, feed records out, each once."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from newsift_enricher.dedup.claims import STAGE, Candidate, feed_record, open_claims
from newsift_enricher.dedup.fingerprint import fingerprint
from newsift_enricher.pipeline import load_enricher
from newsift_shared.limits import MAX_FEED_BYTES
from newsift_shared.messages import Article
from newsift_shared.ops import metrics
from newsift_shared.ops.concurrency import available_cpus
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.stage import Outcome, Stage
from newsift_shared.runner.tally import FAILED_ENRICHMENT, Result
from newsift_shared.settings import Settings

# Small batches keep an article from waiting for many others.
BATCH_SIZE = 8


def parse(value: bytes) -> Article:
    article = Article.model_validate_json(value)
    if article.relevance is None:
        raise ValueError("the article has not been judged")
    return article


@asynccontextmanager
async def open_stage(settings: Settings, context: StageContext) -> AsyncIterator[Stage[Article]]:
    enricher = await asyncio.to_thread(load_enricher, settings)
    for kind, version in enricher.versions.items():
        metrics.MODEL.labels(kind, version).set(1)
    claims = await open_claims(context.state, settings)
    loop = asyncio.get_running_loop()

    with ThreadPoolExecutor(available_cpus(), STAGE) as threads:

        async def prepare(article: Article) -> Outcome:
            text_print = await loop.run_in_executor(threads, fingerprint, article)
            if copy := await claims.known_copy(article, text_print):
                return copy
            # Offsets in enrichments are into the text as it is sent.
            article = article.formatted()
            enriched = await loop.run_in_executor(threads, enricher.enrich, article)
            for name in enriched.failed:
                metrics.ENRICHMENT_FAILURES.labels(name).inc()
                await context.add(Counter([Result(STAGE, FAILED_ENRICHMENT, name)]))
            record = feed_record(article, enriched.enrichment)
            if (size := len(record.encode())) > MAX_FEED_BYTES:
                raise ValueError(f"a record of {size:,} bytes is too large for the feed's readers")
            return Candidate(record, text_print, enriched.pending)

        async def process(articles: Sequence[Article]) -> list[Outcome]:
            return await asyncio.gather(*map(prepare, articles))

        yield Stage(STAGE, parse, process, claims.claim, batch_size=BATCH_SIZE)

"""The enricher stage: news events in; feed records and their updates out, each once."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial

from pydantic import TypeAdapter

from newsift_enricher.dedup.claims import (
    SIGHTING,
    STAGE,
    Candidate,
    Unenriched,
    feed_record,
    open_claims,
)
from newsift_enricher.dedup.fingerprint import Fingerprint, fingerprint
from newsift_enricher.pipeline import load_enricher
from newsift_shared.limits import MAX_FEED_BYTES
from newsift_shared.messages import Article, Update
from newsift_shared.ops import metrics
from newsift_shared.ops.concurrency import available_cpus
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.stage import Outcome, Stage
from newsift_shared.settings import Settings

# Small batches keep an article from waiting for many others.
BATCH_SIZE = 8
MESSAGES: TypeAdapter[Article | Update] = TypeAdapter(Article | Update)


def parse(value: bytes) -> Article | Update:
    message = MESSAGES.validate_json(value)
    if isinstance(message, Article) and message.relevance is None:
        raise ValueError("the article has not been judged")
    if isinstance(message, Update) and message.origin is None:
        raise ValueError("the sighting has no origin")
    return message


@asynccontextmanager
async def open_stage(
    settings: Settings, context: StageContext
) -> AsyncIterator[Stage[Article | Update]]:
    enricher = await asyncio.to_thread(load_enricher, settings)
    for kind, version in enricher.versions.items():
        metrics.MODEL.labels(kind, version).set(1)
    claims = await open_claims(context.state, settings)
    loop = asyncio.get_running_loop()

    with ThreadPoolExecutor(available_cpus(), STAGE) as threads:

        async def prepare(article: Article | Update) -> Outcome:
            if isinstance(article, Update):
                return SIGHTING
            text_print = await loop.run_in_executor(threads, fingerprint, article)
            if await claims.preview(article, text_print):
                return Unenriched("seen", text_print, partial(enrich, article, text_print))
            return await enrich(article, text_print)

        async def enrich(article: Article, text_print: Fingerprint) -> Candidate:
            # Offsets in enrichments are into the text as it is sent.
            article = article.formatted()
            enriched = await loop.run_in_executor(threads, enricher.enrich, article)
            for name in enriched.failed:
                metrics.ENRICHMENT_FAILURES.labels(name).inc()
            record = feed_record(article, enriched.enrichment)
            if (size := len(record.encode())) > MAX_FEED_BYTES:
                raise ValueError(f"a record of {size:,} bytes is too large for the feed's readers")
            return Candidate(record, text_print, enriched.pending)

        async def process(articles: Sequence[Article | Update]) -> list[Outcome]:
            return await asyncio.gather(*map(prepare, articles))

        yield Stage(STAGE, parse, process, claims.claim, batch_size=BATCH_SIZE)

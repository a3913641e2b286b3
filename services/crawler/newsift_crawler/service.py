"""The crawler stage. Its batches only fill the frontier, so no host can hold up the topic."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress

from newsift_crawler.crawl import Crawl
from newsift_crawler.frontier.batching import Batcher
from newsift_crawler.frontier.jobs import STAGE, Job
from newsift_crawler.http.client import Client
from newsift_crawler.outcomes import OutcomeHandler
from newsift_crawler.requests import is_stale, parse_request
from newsift_shared.messages import Rejected, UrlRequest
from newsift_shared.ops.concurrency import first_of
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.stage import Outcome, Reject, Stage
from newsift_shared.settings import Settings

BATCH_SIZE = 500
RESIGN_SECONDS = 2


@asynccontextmanager
async def open_stage(
    settings: Settings, context: StageContext
) -> AsyncIterator[Stage[UrlRequest | Rejected]]:
    async with aclosing(Client(settings)) as client:

        async def emit_together(batches: Sequence[Sequence[Outcome]]) -> list[None]:
            await context.emit([outcome for batch in batches for outcome in batch])
            crawl.wake.set()
            return [None] * len(batches)

        async def emit(outcomes: Sequence[Outcome]) -> None:
            if outcomes:
                await emitting.submit(outcomes)

        emitting = Batcher(emit_together)
        handler = OutcomeHandler(context.state, settings, emit)
        crawl = Crawl(settings, context.state, client, handler, context.backlog)

        async def process(messages: Sequence[UrlRequest | Rejected]) -> list[Outcome]:
            requests = {i: each for i, each in enumerate(messages) if isinstance(each, UrlRequest)}
            stale = {i: each for i, each in requests.items() if is_stale(each, settings)}
            jobs = {i: Job.of(each) for i, each in requests.items() if i not in stale}
            refused = await crawl.frontier.refuse_stale([*stale.values()])
            admitted = await crawl.frontier.admit([*jobs.values()])
            crawl.wake.set()
            outcomes = dict(zip([*stale, *jobs], refused + admitted, strict=True))
            return [
                Reject(each) if isinstance(each, Rejected) else outcomes[i]
                for i, each in enumerate(messages)
            ]

        try:
            yield Stage(
                STAGE,
                parse_request,
                process,
                background=lambda: first_of(crawl.run(), emitting.run()),
                idle=crawl.idle,
                batch_size=BATCH_SIZE,
            )
        finally:
            # Without this, the leases run out with the heartbeat a few seconds later.
            with suppress(TimeoutError):
                async with asyncio.timeout(RESIGN_SECONDS):
                    await crawl.schedule.release_all()

"""The crawler stage. Its batches only fill the frontier, so no host can hold up the topic."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager, suppress

from newsift_crawler.crawl import Crawl
from newsift_crawler.frontier.admission import Frontier
from newsift_crawler.frontier.batching import Batcher
from newsift_crawler.frontier.jobs import STAGE
from newsift_crawler.http.client import Client
from newsift_crawler.outcomes import OutcomeHandler
from newsift_crawler.requests import parse_request
from newsift_crawler.submissions import keep_taking_overflow, take_requests
from newsift_shared.messages import Rejected, UrlRequest
from newsift_shared.ops.concurrency import all_of
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.old_ids import migrate_ids
from newsift_shared.runner.stage import Outcome, Stage
from newsift_shared.settings import Settings

BATCH_SIZE = 500
RESIGN_SECONDS = 2
MIGRATION_SECONDS = 20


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
        frontier = Frontier(context.backend.bus, context.state, settings)
        handler = OutcomeHandler(frontier, emit)
        crawl = Crawl(settings, context.state, client, handler, context.backlog)

        async def process(messages: Sequence[UrlRequest | Rejected]) -> list[Outcome]:
            outcomes = await take_requests(frontier, messages)
            crawl.wake.set()
            return outcomes

        async def background() -> None:
            work = (crawl.run(), emitting.run(), keep_taking_overflow(frontier, emit))
            await all_of(*work, migrate_ids(context.backend, settings))

        # A long feed is gone through in the background. Meanwhile its copies are still recognised.
        with suppress(TimeoutError):
            async with asyncio.timeout(MIGRATION_SECONDS):
                await migrate_ids(context.backend, settings)
        try:
            yield Stage(
                STAGE,
                parse_request,
                process,
                background=background,
                idle=crawl.idle,
                batch_size=BATCH_SIZE,
            )
        finally:
            # Without this, the leases run out with the heartbeat a few seconds later.
            with suppress(TimeoutError):
                async with asyncio.timeout(RESIGN_SECONDS):
                    await crawl.schedule.release_all()

"""The extractor stage: pages in, articles out."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from newsift_extractor.pool import open_pool
from newsift_extractor.refusal import TRANSIENT_REASONS
from newsift_shared.dates import DAY, latest_instant
from newsift_shared.messages import Article, Page, Rejected, now, rejection
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.marks import admit_page
from newsift_shared.runner.stage import Forward, Outcome, Reject, Stage
from newsift_shared.settings import Settings

NAME = "extractor"


def refuse_stale(page: Page, result: Article | Rejected, settings: Settings) -> Article | Rejected:
    """Reject what is past the age limit. An article without a date is never stale."""
    limit = settings.max_age_seconds(page.discovered)
    if isinstance(result, Rejected) or limit is None or result.published_at is None:
        return result
    # A wait in our own queues does not age a page; an archive's pages are as old as they are today.
    seen_at = now() if page.from_file else page.fetched_at or now()
    if (seen_at - latest_instant(result.published_at)).total_seconds() <= limit:
        return result
    detail = f"Published {result.published_at}, more than {limit / DAY:g} days ago."
    return rejection(result, NAME, "stale", detail=detail)


def outcome(page: Page, extracted: Article | Rejected, settings: Settings) -> Outcome:
    result = refuse_stale(page, extracted, settings)
    if isinstance(result, Article):
        return Forward(result)
    return Reject(result, permanent=result.reason not in TRANSIENT_REASONS)


@asynccontextmanager
async def open_stage(settings: Settings, context: StageContext) -> AsyncIterator[Stage[Page]]:
    async with open_pool(settings) as pool:

        async def process(pages: Sequence[Page]) -> list[Outcome]:
            results = await pool.extract(pages)
            return [outcome(*pair, settings) for pair in zip(pages, results, strict=True)]

        # After extracting, so that an empty copy never stands in the way of a full one.
        claim = partial(admit_page, context.state, settings)
        yield Stage(NAME, Page.model_validate_json, process, claim)

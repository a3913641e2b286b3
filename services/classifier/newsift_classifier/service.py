"""The classifier stage: articles in, news events out."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from newsift_classifier.model import Verdict, load_relevance
from newsift_shared.messages import Article, Rejected, rejection
from newsift_shared.ops import metrics
from newsift_shared.ops.concurrency import available_cpus
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.stage import Forward, Outcome, Reject, Stage
from newsift_shared.settings import Settings

NAME = "classifier"


def apply_verdict(article: Article, verdict: Verdict) -> tuple[Article, Rejected | None]:
    """Give the article with its relevance, and its rejection unless it is news."""
    judged = article.replace(relevance=verdict.relevance)
    # A correction must reach those who have the article, whatever it scores.
    if verdict.reason is None or article.revises:
        return judged, None
    more = {"detail": verdict.detail, "score": verdict.relevance.score, "article": judged}
    return judged, rejection(judged, NAME, verdict.reason, **more)


@asynccontextmanager
async def open_stage(settings: Settings, context: StageContext) -> AsyncIterator[Stage[Article]]:
    model = await asyncio.to_thread(load_relevance, settings)
    metrics.MODEL.labels("relevance", model.version).set(1)
    loop = asyncio.get_running_loop()

    # The encoder releases the GIL, so threads share one copy of it and still use every core.
    with ThreadPoolExecutor(available_cpus(), NAME) as threads:

        async def process(articles: Sequence[Article]) -> list[Outcome]:
            verdicts = await asyncio.gather(
                *(loop.run_in_executor(threads, model.judge, each) for each in articles)
            )
            for verdict in verdicts:
                metrics.RELEVANCE_SCORE.observe(verdict.relevance.score)
            applied = map(apply_verdict, articles, verdicts)
            return [Reject(rejected) if rejected else Forward(each) for each, rejected in applied]

        yield Stage(NAME, Article.model_validate_json, process)

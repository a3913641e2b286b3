"""The classifier stage: articles in, news events out."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

from newsift_classifier.model import Verdict, load_relevance
from newsift_shared.messages import Article, rejection
from newsift_shared.ops import metrics
from newsift_shared.ops.concurrency import available_cpus
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.stage import Forward, Outcome, Reject, Stage
from newsift_shared.settings import Settings

NAME = "classifier"


def outcome(article: Article, verdict: Verdict) -> Outcome:
    judged = article.model_copy(update={"relevance": verdict.relevance})
    if verdict.reason is None:
        return Forward(judged)
    score = verdict.relevance.score
    return Reject(
        rejection(judged, NAME, verdict.reason, detail=verdict.detail, score=score, article=judged)
    )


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
            return [outcome(*pair) for pair in zip(articles, verdicts, strict=True)]

        yield Stage(NAME, Article.model_validate_json, process)

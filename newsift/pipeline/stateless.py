"""The stages without a bus or stored state: fetch, extract and judge, in the order of the input.

`newsift classify`, `Sifter`, the review page's Try, and relevance training all run on this.
"""

import asyncio
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from newsift.inputs import Item
from newsift_extractor.pool import Pool, WorkerCrash, open_pool
from newsift_extractor.service import refuse_stale
from newsift_shared.messages import Article, Page, Rejected, UrlRequest, rejection
from newsift_shared.ops.concurrency import available_cpus, batches_from_thread
from newsift_shared.settings import Settings

if TYPE_CHECKING:
    from newsift_classifier.model import Explanation, RelevanceModel, Verdict
    from newsift_crawler.fetcher import Fetcher
    from newsift_enricher.pipeline import Enricher

T = TypeVar("T")

ITEMS_AHEAD = 32
PAGES_AHEAD = 4
END = object()


class Models:
    """The relevance model and the enricher, each loaded at first use. A failed load is retried."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._relevance: RelevanceModel | None = None
        self._enricher: Enricher | None = None
        self._relevance_lock, self._enricher_lock = threading.Lock(), threading.Lock()

    def relevance(self) -> "RelevanceModel":
        from newsift_classifier.model import load_relevance

        with self._relevance_lock:
            self._relevance = self._relevance or load_relevance(self.settings)
            return self._relevance

    def enricher(self) -> "Enricher":
        from newsift_enricher.pipeline import load_enricher

        with self._enricher_lock:
            self._enricher = self._enricher or load_enricher(self.settings)
            return self._enricher


@dataclass(frozen=True)
class Judged:
    """An article that reached the classifier. What did not is a bare Rejected."""

    article: Article
    """With its `relevance`."""
    verdict: "Verdict"
    rejection: Rejected | None
    """As the classifier stage would write it; None for news."""
    explanation: "Explanation | None" = None


class StatelessPipeline:
    """Made by `open_pipeline`. Many tasks may use it at once."""

    def __init__(self, models: Models, pool: Pool, stack: AsyncExitStack, retries: bool) -> None:
        self.models, self.settings = models, models.settings
        self._pool, self._stack, self._retries = pool, stack, retries
        self._threads = stack.enter_context(ThreadPoolExecutor(available_cpus()))
        self._fetcher: Fetcher | None = None
        self._opening = asyncio.Lock()

    def judge(self, article: Article, explain: bool = False) -> Judged:
        """The usual `work` for `map` and `one`."""
        from newsift_classifier.service import apply_verdict

        model = self.models.relevance()
        explanation = model.explain(article) if explain else None
        verdict = explanation.verdict if explanation else model.judge(article)
        judged, rejected = apply_verdict(article, verdict)
        return Judged(judged, verdict, rejected, explanation)

    async def one(
        self, item: str | Item | Article, work: Callable[[Article], T], check_age: bool = False
    ) -> T | Rejected:
        """Run `work` on the article of exactly one page. A string is a URL."""
        if isinstance(item, str | UrlRequest):
            item = await (await self._crawler()).fetch(item)
        return await self._process(item, work, check_age)

    async def map(
        self, items: Iterable[Item | Article], work: Callable[[Article], T], expand: bool = True
    ) -> AsyncGenerator[T | Rejected, None]:
        """Run `work` on each article in a thread, and give its result or why there is no article.

        A URL may be a feed or another listing, and the age limit holds. Without `expand`, each
        item gives one result, as in `one`. Items are worked on side by side, a few ahead.
        """
        # A queue of each item's results, and a queue of those queues, keep the input's order.
        queues: asyncio.Queue[Any] = asyncio.Queue(ITEMS_AHEAD)
        tasks: set[asyncio.Task[None]] = set()

        def start(
            values: AsyncGenerator[Any, None], queue: asyncio.Queue[Any]
        ) -> asyncio.Queue[Any]:
            tasks.add(task := asyncio.create_task(_fill(queue, values)))
            task.add_done_callback(tasks.discard)
            return queue

        async def results(item: Item | Article) -> AsyncGenerator[T | Rejected, None]:
            if expand and isinstance(item, UrlRequest):
                async with aclosing((await self._crawler()).pages(item)) as pages:
                    async for page in pages:
                        yield await self._process(page, work, check_age=True)
            elif isinstance(item, UrlRequest):
                yield await self.one(item, work)
            else:
                yield await self._process(item, work, check_age=expand)

        async def started() -> AsyncGenerator[asyncio.Queue[Any], None]:
            async with aclosing(batches_from_thread(iter(items), ITEMS_AHEAD // 2)) as batches:
                async for batch in batches:
                    for item in batch:
                        yield start(results(item), asyncio.Queue(PAGES_AHEAD))

        start(started(), queues)
        try:
            while (queue := await _next(queues)) is not END:
                while (result := await _next(queue)) is not END:
                    yield result
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _process(
        self, subject: Page | Article | Rejected, work: Callable[[Article], T], check_age: bool
    ) -> T | Rejected:
        if isinstance(page := subject, Page):
            try:
                (subject,) = await self._pool.extract([page])
            except WorkerCrash as error:
                return rejection(page, "extractor", "failed", detail=str(error))
            if check_age:
                subject = refuse_stale(page, subject, self.settings)
        if isinstance(subject, Rejected):
            return subject
        assert isinstance(subject, Article)
        return await asyncio.get_running_loop().run_in_executor(self._threads, work, subject)

    async def _crawler(self) -> "Fetcher":
        """Start the crawler at the first URL, so that files are spared its imports."""
        from newsift_crawler.fetcher import open_fetcher

        async with self._opening:
            if self._fetcher is None:
                opening = open_fetcher(self.settings, self._retries)
                self._fetcher = await self._stack.enter_async_context(opening)
            return self._fetcher


@asynccontextmanager
async def open_pipeline(models: Models, retries: bool = True) -> AsyncIterator[StatelessPipeline]:
    """Start the extraction workers. The models may outlive the pipeline, and serve several."""
    async with AsyncExitStack() as stack:
        pool = await stack.enter_async_context(open_pool(models.settings))
        yield StatelessPipeline(models, pool, stack, retries)


async def _fill(queue: asyncio.Queue[Any], values: AsyncGenerator[Any, None]) -> None:
    try:
        async with aclosing(values):
            async for value in values:
                await queue.put(value)
    except Exception as error:
        await queue.put(error)
    await queue.put(END)


async def _next(queue: asyncio.Queue[Any]) -> Any:
    if isinstance(value := await queue.get(), Exception):
        raise value
    return value

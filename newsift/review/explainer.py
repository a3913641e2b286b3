"""The models' part in the page: explaining verdicts, and trying a URL or a text."""

import asyncio
import re
import threading
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Generic, TypeVar

from newsift.review.entries import Case
from newsift_crawler.fetcher import fetch_once
from newsift_extractor.pool import open_pool
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Article, Hints, Page, Rejected, rejection
from newsift_shared.settings import Settings
from newsift_shared.urls import text_id

if TYPE_CHECKING:
    from newsift_classifier.model import Explanation, RelevanceModel
    from newsift_enricher.pipeline import Enricher

T = TypeVar("T")
CACHED_EXPLANATIONS = 200
BARE_ADDRESS = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?]\S*)?")
WHOLE_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]*:\S+", re.IGNORECASE)


class _Lazy(Generic[T]):
    """Loads once, at first use. A failure is raised, and the next use tries again."""

    def __init__(self, load: Callable[[], T]) -> None:
        self._load, self._turn = cache(load), threading.Lock()

    def get(self) -> T:
        with self._turn:
            return self._load()


def _load_relevance(settings: Settings) -> "RelevanceModel":
    from newsift_classifier.model import load_relevance

    return load_relevance(settings)


def _load_enricher(settings: Settings) -> "Enricher":
    from newsift_enricher.pipeline import load_enricher

    return load_enricher(settings)


class Explainer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._relevance = _Lazy(partial(_load_relevance, settings))
        self._enricher = _Lazy(partial(_load_enricher, settings))
        self._explain = lru_cache(CACHED_EXPLANATIONS)(self._explain_encoded)
        # One at a time, so that model work never takes the threads that the lists need.
        self._turn = asyncio.Lock()
        self._tasks: set[asyncio.Task[object]] = set()

    def warm_up(self) -> None:
        """Begin to load the relevance model. A failure shows where an explanation would."""
        task = asyncio.create_task(asyncio.to_thread(self._relevance.get))
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._tasks.add(task)

    async def explain(self, article: Article) -> "Explanation":
        async with self._turn:
            return await asyncio.to_thread(self._explain, article.encode())

    def _explain_encoded(self, article: bytes) -> "Explanation":
        return self._relevance.get().explain(Article.model_validate_json(article))

    async def attempt(self, given: str, title: str) -> tuple[Case, str | None]:
        """Run the stages without their state. Also say why there is no enrichment, if so."""
        page = await self._page(given, title)
        if isinstance(page, Rejected):
            return Case(rejection=page), None
        async with open_pool(self._settings) as pool:
            (result,) = await pool.extract([page])
        if isinstance(result, Rejected):
            return Case(rejection=result), None
        verdict = (await self.explain(result)).verdict
        article = result.model_copy(update={"relevance": verdict.relevance})
        refusal = None
        if verdict.reason:
            refusal = rejection(article, "classifier", verdict.reason, detail=verdict.detail)
        try:
            enriched = await asyncio.to_thread(lambda: self._enricher.get().enrich(article))
        except NewsiftError as error:
            return Case(article, rejection=refusal), str(error)
        return Case(article, enriched.enrichment, refusal), None

    async def _page(self, given: str, title: str) -> Page | Rejected:
        if BARE_ADDRESS.fullmatch(given):
            return await fetch_once(f"https://{given}", self._settings)
        if WHOLE_ADDRESS.fullmatch(given):
            return await fetch_once(given, self._settings)
        text = given.replace("\r\n", "\n")
        return Page(id=text_id(text), text=text, hints=Hints(title=title or None))

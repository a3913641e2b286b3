"""The models' part in the page: explaining verdicts, and trying a URL or a text."""

import asyncio
import re
from functools import lru_cache
from typing import TYPE_CHECKING

from newsift.pipeline.stateless import Models, open_pipeline
from newsift.review.entries import Case
from newsift_shared.messages import Article, Hints, Page, Rejected
from newsift_shared.messages.enrichment import Enrichment
from newsift_shared.settings import Settings
from newsift_shared.urls import text_id

if TYPE_CHECKING:
    from newsift_classifier.model import Explanation

CACHED_EXPLANATIONS = 200
MAX_RUNNING_TRIES = 2
TRY_PREFIX = "try-"
BARE_ADDRESS = re.compile(r"[\w-]+(?:\.[\w-]+)+(?::\d+)?(?:[/?]\S*)?")
WHOLE_ADDRESS = re.compile(r"[a-z][a-z0-9+.-]*:\S+", re.IGNORECASE)


class Explainer:
    def __init__(self, settings: Settings) -> None:
        self.tries = asyncio.Semaphore(MAX_RUNNING_TRIES)
        self._models = Models(settings)
        self._explain = lru_cache(CACHED_EXPLANATIONS)(self._explain_encoded)
        # One at a time, so that model work never takes the threads that the lists need.
        self._turn = asyncio.Lock()
        self._tasks: set[asyncio.Task[object]] = set()

    def warm_up(self) -> None:
        """Begin to load the relevance model. A failure shows where an explanation would."""
        task = asyncio.create_task(asyncio.to_thread(self._models.relevance))
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        self._tasks.add(task)

    async def explain(self, article: Article) -> "Explanation":
        async with self._turn:
            return await asyncio.to_thread(self._explain, article.encode())

    def _explain_encoded(self, article: bytes) -> "Explanation":
        return self._models.relevance().explain(Article.model_validate_json(article))

    async def attempt(self, given: str, title: str) -> Case:
        """Take a URL or a text as far as the classifier's verdict."""
        async with open_pipeline(self._models, retries=False) as pipeline:
            result = await pipeline.one(_as_input(given, title), pipeline.judge)
        if isinstance(result, Rejected):
            return Case(rejection=result)
        return Case(result.article, rejection=result.rejection)

    async def enrich(self, article: Article) -> Enrichment:
        return (await asyncio.to_thread(lambda: self._models.enricher().enrich(article))).enrichment


def _as_input(given: str, title: str) -> str | Page:
    if BARE_ADDRESS.fullmatch(given):
        return f"https://{given}"
    if WHOLE_ADDRESS.fullmatch(given):
        return given
    text = given.replace("\r\n", "\n")
    return Page(id=text_id(text), text=text, hints=Hints(title=title or None))

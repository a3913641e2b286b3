"""Judging and enriching in the caller's process, with no data folder."""

import asyncio
import os
import threading
import weakref
from collections.abc import AsyncGenerator, Coroutine, Generator, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError, Future
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar

from newsift.inputs import Item, page_from_row, read_input
from newsift.inputs.html_files import html_page
from newsift.inputs.items import refusal, request_for, web_url
from newsift.inputs.tables import Row
from newsift.inputs.tables.columns import ENCODING
from newsift.inputs.tables.rows import as_text
from newsift.pipeline.stateless import Judged, Models, open_pipeline
from newsift_enricher.dedup.claims import STAGE, feed_record
from newsift_enricher.pipeline import Enriched, resolve, with_fields
from newsift_enricher.record_size import within_limit
from newsift_enricher.step import Suppressed
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MAX_TITLE_CHARACTERS
from newsift_shared.messages import Article, FeedRecord, Hints, Page, Rejected, rejection
from newsift_shared.settings import Settings, load_settings
from newsift_shared.state.sqlite import temporary_state

T = TypeVar("T")

CLOSED = "This Sifter is closed."


@dataclass(frozen=True)
class SiftResult:
    """What became of one page. The verdict is the one that `newsift classify` gives."""

    relevant: bool
    score: float | None
    """None for a page that never reached the classifier."""
    reason: str | None
    """Why it is not relevant, such as `not_news` or `paywall`."""
    detail: str | None
    url: str | None
    title: str | None
    record: FeedRecord | None = None
    """The enriched article, if it is relevant."""


class Sifter:
    """Takes any setting as a keyword. What is not given comes from NEWSIFT_* and newsift.toml.

    The work is done on a thread of its own, so calls may come from any thread, also one that runs
    an event loop. Nothing is remembered but stories: a copy is judged like its original.
    """

    def __init__(self, **settings: Any) -> None:
        self.settings = load_settings(**settings)
        if settings.get("only_watched"):
            raise NewsiftError("A Sifter has no watches, so it cannot take only_watched.")
        self._engine = _Engine(self.settings)
        # This also runs at exit, for a Sifter that was never closed.
        self._close = weakref.finalize(self, self._engine.close)

    def sift(
        self,
        *,
        html: str | bytes | None = None,
        url: str | None = None,
        text: str | None = None,
        title: str | None = None,
    ) -> SiftResult:
        """Judge a page's HTML, an article's text, or else the page that the URL leads to."""
        return self._engine.call(self._engine.one(_item(html, url, text, title)))

    def sift_all(
        self, *inputs: str | os.PathLike[str], columns: Mapping[str, str] | None = None
    ) -> Generator[SiftResult, None, None]:
        """Give a result for each page of any inputs that `newsift run` takes, in their order.

        `columns` names a table's columns, as in `{"text": "body"}`.
        """
        encoding = {ENCODING: self.settings.encoding} if self.settings.encoding else {}
        results = self._engine.all(_items(inputs, {**encoding, **(columns or {})}))
        try:
            while result := self._engine.call(_next(results)):
                yield result
        finally:
            self._engine.abandon(results)

    def close(self) -> None:
        """Stop the extraction workers. Calls that are under way raise NewsiftError."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Engine:
    """The stateless pipeline on an event loop in a daemon thread."""

    def __init__(self, settings: Settings) -> None:
        self._models = Models(settings)
        self._models.relevance()
        self._enricher = self._models.enricher()
        self._pid, self._closed = os.getpid(), False
        # Re-entrant, as the garbage collector may end a `sift_all` while this is held.
        self._lock = threading.RLock()
        ready: Future[None] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve(ready)), name="newsift", daemon=True
        )
        self._thread.start()
        ready.result()

    async def _serve(self, ready: Future[None]) -> None:
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        self._calls: set[asyncio.Task[Any]] = set()
        self._streams: weakref.WeakSet[AsyncGenerator[SiftResult, None]] = weakref.WeakSet()
        async with AsyncExitStack() as stack:
            try:
                self._stories = stack.enter_context(temporary_state())
                self._pipeline = await stack.enter_async_context(open_pipeline(self._models))
            except Exception as error:
                ready.set_exception(error)
                return
            ready.set_result(None)
            await self._stop.wait()
            for task in self._calls:
                task.cancel()
            await asyncio.gather(*self._calls, return_exceptions=True)
            for stream in list(self._streams):
                await stream.aclose()

    def call(self, work: Coroutine[Any, Any, T]) -> T:
        if (future := self._submit(work)) is None:
            forked = "A Sifter cannot cross a fork. Make one in each process."
            raise NewsiftError(CLOSED if self._closed else forked)
        try:
            return future.result()
        except CancelledError:
            raise NewsiftError(CLOSED) from None
        finally:
            # After Ctrl-C, or a notebook's stop button.
            future.cancel()

    def abandon(self, results: AsyncGenerator[SiftResult, None]) -> None:
        """Stop reading ahead, without waiting for that."""

        async def close() -> None:
            # A call that was interrupted ends it by itself.
            if not results.ag_running:  # type: ignore[attr-defined]
                await results.aclose()

        self._submit(close())

    def close(self) -> None:
        if os.getpid() != self._pid:
            return
        with self._lock:
            self._closed = True
            self._loop.call_soon_threadsafe(self._stop.set)
        if threading.current_thread() is not self._thread:
            self._thread.join()

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T] | None:
        async def tracked() -> T:
            task = asyncio.current_task()
            assert task
            self._calls.add(task)
            task.add_done_callback(self._calls.discard)
            return await work

        if os.getpid() == self._pid:
            with self._lock:
                if not self._closed:
                    return asyncio.run_coroutine_threadsafe(tracked(), self._loop)
        work.close()
        return None

    async def one(self, item: Item) -> SiftResult:
        return await self._result(await self._pipeline.one(item, self._work, check_age=True))

    def all(self, items: Iterable[Item]) -> AsyncGenerator[SiftResult, None]:
        async def results() -> AsyncGenerator[SiftResult, None]:
            self._streams.add(stream)
            async with aclosing(self._pipeline.map(items, self._work)) as outcomes:
                async for outcome in outcomes:
                    yield await self._result(outcome)

        stream = results()
        return stream

    def _work(self, article: Article) -> tuple[Article, Enriched] | Rejected:
        judged: Judged = self._pipeline.judge(article)
        formatted = judged.article.formatted()
        return judged.rejection or (formatted, self._enricher.enrich(formatted))

    async def _result(self, outcome: tuple[Article, Enriched] | Rejected) -> SiftResult:
        if isinstance(no := outcome, Rejected):
            return SiftResult(False, no.score, no.reason, no.detail, no.url, no.title)
        article, enriched = no
        score = article.relevance.score if article.relevance else None
        self._stories.prune()
        try:
            fields = await self._stories.update(partial(resolve, enriched.pending, article.id))
        except Suppressed as why:
            refused = rejection(article, STAGE, why.reason, detail=why.detail, score=score)
            return await self._result(refused)
        record = within_limit(feed_record(article, with_fields(enriched.enrichment, fields)))
        return SiftResult(True, score, None, None, record.url, record.title, record)


async def _next(results: AsyncGenerator[SiftResult, None]) -> SiftResult | None:
    return await anext(results, None)


def _item(html: object, url: object, text: object, title: object) -> Item:
    """Take the values as a data frame may give them, where a missing one is NaN."""
    address, headline = as_text(url), as_text(title)
    if html is None and text is None and address:
        return request_for(address, "", "The call")
    if isinstance(html, bytes):
        page = html_page("The HTML", html, web_url(address))
    elif markup := as_text(html):
        page = html_page("The HTML", markup.encode(), web_url(address), "text/html; charset=utf-8")
    else:
        values = {"text": text, "title": headline, "url": address}
        return page_from_row(Row(1, "The call", values, {role: role for role in values}))
    hints = Hints(title=headline and headline[:MAX_TITLE_CHARACTERS])
    more = {"hints": hints} if isinstance(page, Page) else {}
    return page.replace(origin=page.origin.replace(source=None), **more)


def _items(inputs: Iterable[str | os.PathLike[str]], columns: Mapping[str, str]) -> Iterator[Item]:
    for name in map(os.fspath, inputs):
        try:
            yield from read_input(name, columns)
        except (NewsiftError, OSError) as error:
            yield refusal("", "unreadable", str(error))

"""The five views, and the forms that they send."""

import asyncio
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from newsift.review import queries
from newsift.review.corrections import CORRECTIONS_NAME, Corrections
from newsift.review.entries import FACETS, Case
from newsift.review.explainer import Explainer
from newsift.review.follower import Follower
from newsift.review.index import Index
from newsift.review.rendering import link, render
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MAX_TITLE_CHARACTERS
from newsift_shared.settings import Settings

T = TypeVar("T")

LABELS = {"news": True, "not_news": False, "undo": None}
# Explanations that are not ready by then are fetched by the browser.
EXPLAIN_SECONDS = 0.5
MAX_FILTER_CHARACTERS = 300
MAX_KEPT_TRIES = 50
MAX_RUNNING_TRIES = 2


@dataclass
class Views:
    settings: Settings
    index: Index
    follower: Follower
    corrections: Corrections
    explainer: Explainer
    tried: dict[str, tuple[Case, str | None]] = field(default_factory=dict)
    trying: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(MAX_RUNNING_TRIES))

    def app(self) -> Starlette:
        routes = [
            Route("/", self.feed),
            Route("/rejected", self.rejected),
            Route("/article", self.article),
            Route("/why", self.why),
            Route("/try", self.try_form),
            Route("/try", self.try_out, methods=["POST"]),
            Route("/correct", self.correct),
            Route("/correct", self.mark, methods=["POST"]),
            Route(f"/{CORRECTIONS_NAME}", self.download),
            Mount("/static", StaticFiles(packages=[("newsift.review", "static")])),
        ]
        handlers = dict.fromkeys((HTTPException, NewsiftError, OSError), self.trouble)
        return Starlette(routes=routes, exception_handlers=handlers)

    async def feed(self, request: Request) -> Response:
        filters, page = _filters(request, "q", "story", *FACETS), _page(request)
        stories, total, more = await self._query(queries.stories, filters, page)
        return await self._page(
            "feed.html",
            stories=stories,
            total=total,
            more=more,
            page=page,
            filters=filters,
            choices={name: await self._query(queries.counts, name) for name in FACETS},
        )

    async def rejected(self, request: Request) -> Response:
        filters, page = _filters(request, "q", "reason"), _page(request)
        entries, more = await self._query(queries.rejects, filters, page)
        return await self._page(
            "rejected.html",
            entries=entries,
            more=more,
            page=page,
            filters=filters,
            reasons=await self._query(queries.counts, "reason"),
            whys=await self._whys([entry.id for entry in entries if entry.margin is not None]),
        )

    async def article(self, request: Request) -> Response:
        key = request.query_params.get("id", "")
        case = await self._case(key)
        return await self._page(
            "article.html",
            key=key,
            case=case,
            tried=key in self.tried,
            unenriched=self.tried[key][1] if key in self.tried else None,
            whys=await self._whys([key] if case.article else []),
        )

    async def why(self, request: Request) -> Response:
        return render("why.html", why=await self._why(request.query_params.get("id", "")))

    async def try_form(self, request: Request) -> Response:
        return await self._page("try.html", given="", title="", error=None)

    async def try_out(self, request: Request) -> Response:
        form = await _form(request)
        given, title = form.get("input", "").strip(), form.get("title", "")[:MAX_TITLE_CHARACTERS]
        try:
            if not given:
                raise NewsiftError("Paste a URL or a text first.")
            if self.trying.locked():
                raise NewsiftError("Two tries are running already. Send it again in a moment.")
            async with self.trying:
                case, unenriched = await self.explainer.attempt(given, title.strip())
        except NewsiftError as error:
            return await self._page("try.html", 400, given=given, title=title, error=str(error))
        key = f"try-{case.subject.id}"
        self.tried.pop(key, None)
        self.tried = dict([*self.tried.items(), (key, (case, unenriched))][-MAX_KEPT_TRIES:])
        return RedirectResponse(link("/article", id=key), 303)

    async def correct(self, request: Request) -> Response:
        marks, page = await asyncio.to_thread(self.corrections.marks), _page(request)
        start = (page - 1) * queries.PAGE_SIZE
        return await self._page(
            "correct.html",
            entries=await self._query(queries.closest_calls, marks),
            marked=[*reversed(marks.values())][start : start + queries.PAGE_SIZE],
            more=len(marks) > start + queries.PAGE_SIZE,
            page=page,
            file=CORRECTIONS_NAME
            if self.settings.kafka
            else shlex.quote(str(self.corrections.path)),
        )

    async def mark(self, request: Request) -> Response:
        form = await _form(request)
        if form.get("label") not in LABELS:
            raise HTTPException(400, f"The label must be one of {', '.join(LABELS)}.")
        article = (await self._case(form.get("id", ""))).article
        if article is None:
            raise HTTPException(400, "No text was kept of this page, so it cannot be marked.")
        await asyncio.to_thread(self.corrections.record, article, LABELS[form["label"]])
        if "text/html" not in request.headers.get("accept", ""):
            return await self._page("marked.html")
        # Without scripts, the browser goes back to the view that sent the form.
        back = urlsplit(request.headers.get("referer", ""))
        known = back.path in ("/", "/rejected", "/article")
        return RedirectResponse(f"{back.path}?{back.query}" if known else "/correct", 303)

    async def download(self, request: Request) -> Response:
        if not self.corrections.path.exists():
            raise HTTPException(404, "Nothing has been marked yet.")
        return FileResponse(self.corrections.path, filename=CORRECTIONS_NAME)

    async def trouble(self, request: Request, error: Exception) -> Response:
        status = error.status_code if isinstance(error, HTTPException) else 500
        return render("trouble.html", status, message=getattr(error, "detail", str(error)))

    async def _page(self, name: str, status: int = 200, **values: Any) -> Response:
        marks = await asyncio.to_thread(self.corrections.marks)
        return render(
            name, status, marks=marks, follower=self.follower, settings=self.settings, **values
        )

    async def _query(self, query: Callable[..., T], *arguments: object) -> T:
        def run() -> T:
            with self.index.connect() as db:
                return query(db, *arguments)

        return await asyncio.to_thread(run)

    async def _case(self, key: str) -> Case:
        if key in self.tried:
            return self.tried[key][0]
        if case := await asyncio.to_thread(self.index.case, key):
            return case
        if article := await asyncio.to_thread(self.corrections.article, key):
            return Case(article)
        raise HTTPException(404, "No such article. It may have passed the retention period.")

    async def _why(self, key: str) -> dict[str, Any]:
        article = (await self._case(key)).article
        if article is None:
            raise HTTPException(404, "No text was kept of this page.")
        try:
            return {"explanation": await self.explainer.explain(article), "then": article.relevance}
        except NewsiftError as error:
            return {"error": str(error)}

    async def _whys(self, keys: Sequence[str]) -> dict[str, dict[str, Any]]:
        whys = {}
        with suppress(TimeoutError):
            async with asyncio.timeout(EXPLAIN_SECONDS):
                for key in keys:
                    whys[key] = await self._why(key)
        return whys


def _filters(request: Request, *names: str) -> dict[str, str]:
    given = {name: request.query_params.get(name, "").strip() for name in names}
    if site := given.get("site"):
        given["site"] = site.lower().removeprefix("www.")
    return {name: value[:MAX_FILTER_CHARACTERS] for name, value in given.items() if value}


def _page(request: Request) -> int:
    page = request.query_params.get("page", "")
    return max(int(page), 1) if page.isdecimal() and len(page) < 8 else 1


async def _form(request: Request) -> dict[str, str]:
    async with request.form(max_files=0, max_fields=10) as form:
        return {name: str(value) for name, value in form.items()}

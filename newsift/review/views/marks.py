"""The Correct views, marking an article, and forwarding one that was marked as news."""

import asyncio
import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response

from newsift.review import queries
from newsift.review.context import PageContext, form_of, one_page
from newsift.review.corrections import CORRECTIONS_NAME
from newsift.review.entries import FEED
from newsift.review.forwarding import forward
from newsift.review.guard import referring_path

LABELS = {"news": True, "not_news": False, "undo": None}
MAX_BUTTONS = queries.PAGE_SIZE * queries.SHOWN_PER_STORY


async def closest_calls(context: PageContext, request: Request) -> Response:
    marks = await asyncio.to_thread(context.corrections.marks)
    entries = await context.query(queries.closest_calls, marks)
    return await _view(context, request, entries=entries, yours=False)


async def marked(context: PageContext, request: Request) -> Response:
    marks = await asyncio.to_thread(context.corrections.marks)
    ids, pager = one_page(request, [*reversed(marks)])
    indexed = await context.query(queries.by_id, ids)
    entries = [indexed.get(each) or marks[each].entry for each in ids]
    return await _view(context, request, entries=entries, yours=True, **pager)


async def _view(context: PageContext, request: Request, **values: Any) -> Response:
    path = CORRECTIONS_NAME if context.settings.kafka else str(context.corrections.path)
    return await context.page(request, "correct.html", file=shlex.quote(path), **values)


async def buttons(context: PageContext, request: Request) -> Response:
    return await _buttons(context, request, request.query_params.getlist("id")[:MAX_BUTTONS])


async def _buttons(context: PageContext, request: Request, keys: Sequence[str]) -> Response:
    """Give these articles' buttons as they now stand, for the script to put in place."""
    found = {}
    for key in keys:
        with suppress(HTTPException):
            found[key] = await context.entry(key)
    return await context.page(request, "buttons.html", found=found)


async def mark(context: PageContext, request: Request) -> Response:
    form = await form_of(request)
    if form.get("label") not in LABELS:
        raise HTTPException(400, f"The label must be one of {', '.join(LABELS)}.")
    article = (await context.case(key := form.get("id", ""))).article
    if article is None:
        raise HTTPException(400, "No text was kept of this page, so it cannot be marked.")
    await asyncio.to_thread(context.corrections.record, article, LABELS[form["label"]])
    return await _answer(context, request, key)


async def forward_now(context: PageContext, request: Request) -> Response:
    key = (await form_of(request)).get("id", "")
    entry, article = await context.entry(key), (await context.case(key)).article
    saved = (await asyncio.to_thread(context.corrections.marks)).get(key)
    if entry.stage != FEED:
        if not (article and entry.can_be_forwarded and saved and saved.relevant):
            raise HTTPException(409, "Only a reject that is marked as news can be forwarded.")
        # An article that was too old has never been judged.
        relevance = (
            article.relevance or (await context.explainer.explain(article)).verdict.relevance
        )
        async with context.backend() as backend:
            await forward(backend, article, relevance)
        context.sent[key] = entry.sent_at
    return await _answer(context, request, key)


async def _answer(context: PageContext, request: Request, key: str) -> Response:
    if "text/html" in request.headers.get("accept", ""):
        # Without scripts, the browser goes back to the view that sent the form.
        return RedirectResponse(referring_path(request), 303)
    return await _buttons(context, request, [key])


async def download(context: PageContext, request: Request) -> Response:
    if not context.corrections.path.exists():
        raise HTTPException(404, "Nothing has been marked yet.")
    return FileResponse(context.corrections.path, filename=CORRECTIONS_NAME)

"""The Feed, Rejected and Article views."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from newsift.review import queries
from newsift.review.context import PageContext, filters_of, number_of
from newsift.review.entries import FACETS, Case
from newsift.review.rendering import funnel, render
from newsift.review.revisions import changed_passages
from newsift_shared.errors import NewsiftError
from newsift_shared.runner.tally import Funnel

FEED_FILTERS = ("q", "story", "watch", *FACETS)
# Explanations that are not ready by then are fetched by the browser.
EXPLAIN_SECONDS = 0.5


async def feed(context: PageContext, request: Request) -> Response:
    filters, page = filters_of(request, *FEED_FILTERS), number_of(request)
    # Read first, so that an article which comes meanwhile is announced rather than missed.
    last = await context.query(queries.last_number)
    stories, total, more = await context.query(queries.stories, filters, page)
    return await context.page(
        request,
        "feed.html",
        entries=[entry for story in stories for entry in story.entries],
        stories=stories,
        total=total,
        more=more,
        page=page,
        last=last,
        filters=filters,
        choices={name: await context.query(queries.counts, name) for name in (*FACETS, "watch")},
        steps=funnel(await context.query(queries.endings)),
        seen=Funnel.of(context.follower.tally).seen,
    )


async def fresh(context: PageContext, request: Request) -> Response:
    filters, after = filters_of(request, *FEED_FILTERS), number_of(request, "after", 0)
    return JSONResponse(await context.query(queries.count_after, filters, after))


async def rejected(context: PageContext, request: Request) -> Response:
    filters, page = filters_of(request, "q", "reason", "stage"), number_of(request)
    entries, more = await context.query(queries.rejects, filters, page)
    return await context.page(
        request,
        "rejected.html",
        entries=entries,
        more=more,
        page=page,
        filters=filters,
        reasons=await context.query(queries.counts, "reason"),
        whys=await _whys(context, [entry.id for entry in entries if entry.reason == "not_news"]),
    )


async def article(context: PageContext, request: Request) -> Response:
    key = request.query_params.get("id", "")
    case = await context.case(key)
    updates = await context.query(queries.updates, key)
    versions = {1: case}
    versions |= {u.revision: Case.of(u.article) for _, u in updates if u.revision and u.article}
    wanted = number_of(request, "revision", 0)
    revision = wanted if wanted in versions else max(versions)
    earlier = [each.article for number, each in versions.items() if number < revision]
    shown, changes = versions[revision], None
    if shown.article and earlier and earlier[-1]:
        changes = await asyncio.to_thread(list, changed_passages(earlier[-1], shown.article))
    return await context.page(
        request,
        "article.html",
        entries=[await context.entry(key)],
        key=key,
        case=case,
        shown=shown,
        revision=revision,
        updates=updates,
        changes=changes,
        tried=key in context.tried,
        whys=await _whys(context, [key] if case.article else []),
    )


async def why(context: PageContext, request: Request) -> Response:
    return render("why.html", why=await _why(context, request.query_params.get("id", "")))


async def _why(context: PageContext, key: str) -> dict[str, Any]:
    article = (await context.case(key)).article
    if article is None:
        raise HTTPException(404, "No text was kept of this page.")
    try:
        return {"explanation": await context.explainer.explain(article), "then": article.relevance}
    except NewsiftError as error:
        return {"error": str(error)}


async def _whys(context: PageContext, keys: Sequence[str]) -> dict[str, dict[str, Any]]:
    whys = {}
    with suppress(TimeoutError):
        async with asyncio.timeout(EXPLAIN_SECONDS):
            for key in keys:
                whys[key] = await _why(context, key)
    return whys

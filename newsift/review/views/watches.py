"""The Watches view."""

import asyncio
from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from newsift.review import queries
from newsift.review.context import Flash, PageContext, filters_of, form_of, one_page
from newsift_enricher.watches.store import (
    Watch,
    list_watches,
    new_watch,
    put_watches,
    remove_watches,
)
from newsift_shared.errors import NewsiftError
from newsift_shared.settings import Settings


async def listing(context: PageContext, request: Request, **values: Any) -> Response:
    async with context.backend() as backend:
        watches = await list_watches(backend.state)
    filters = filters_of(request, "q")
    wanted = filters.get("q", "").casefold()
    found = [w for w in watches if wanted in " ".join([w.name, *w.terms, w.about or ""]).casefold()]
    shown, pager = one_page(request, found)
    matched = await context.query(queries.watch_counts, [watch.name for watch in shown])
    values = {"typed": {}, "watches": shown, "filters": filters, **pager, **values}
    return await context.page(request, "watches.html", matched=matched, **values)


async def add(context: PageContext, request: Request) -> Response:
    typed = await form_of(request)
    lists = {name: _lines(typed.get(name, "")) for name in ("terms", "without")}
    try:
        about = typed.get("about", "").strip() or None
        watch = new_watch(name=typed.get("name", ""), about=about, **lists)
        if about:
            watch = await asyncio.to_thread(_with_vector, watch, context.settings)
    except NewsiftError as error:
        notices = [Flash(str(error), bad=True)]
        return await listing(context, request, status=400, typed=typed, notices=notices)
    async with context.backend() as backend:
        done = "Added" if await put_watches(backend.state, [watch]) else "Replaced"
    told = f"{done} the watch {watch.name}. It holds for articles from now on."
    return context.done("/watches", Flash(told))


def _with_vector(watch: Watch, settings: Settings) -> Watch:
    # Imported here, as it loads the encoders' libraries.
    from newsift_enricher.watches.subjects import with_vectors

    return with_vectors([watch], settings)[0]


def _lines(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


async def remove(context: PageContext, request: Request) -> Response:
    name = (await form_of(request)).get("name", "")
    async with context.backend() as backend:
        (found,) = await remove_watches(backend.state, [name])
    told = f"Removed the watch {name}." if found else "That watch is gone already."
    return context.done("/watches", Flash(told))

"""The Dead letters view."""

import asyncio

from starlette.requests import Request
from starlette.responses import Response

from newsift.pipeline.replay import dead_letter_offsets, replay_dead_letters
from newsift.review import queries
from newsift.review.context import Flash, PageContext, number_of


async def listing(context: PageContext, request: Request) -> Response:
    page = number_of(request)
    failures, more = await context.query(queries.failures, page)
    return await context.page(request, "dead_letters.html", failures=failures, page=page, more=more)


async def replay(context: PageContext, request: Request) -> Response:
    # One at a time, or a double click would send each letter twice.
    async with context.replaying, context.backend() as backend:
        count = await replay_dead_letters(backend)
        offsets = await dead_letter_offsets(backend.state)
    await asyncio.to_thread(context.index.forget_failures, offsets)
    taker = "" if context.settings.kafka else " A running newsift run, or the next, takes them."
    told = f"{count:,} queued again.{taker}" if count else "No dead letter was waiting."
    return context.done("/dead-letters", Flash(told))

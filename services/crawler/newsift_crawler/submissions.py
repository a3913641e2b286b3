"""From the requests on a topic to jobs in the frontier."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from newsift_crawler.credentials import find_secrets, secrets_ttl
from newsift_crawler.frontier.admission import Frontier
from newsift_crawler.frontier.jobs import Job
from newsift_crawler.frontier.overflow import BATCH, overflow_size
from newsift_crawler.frontier.queues import ALL_JOBS
from newsift_crawler.requests import is_stale, parse_request
from newsift_crawler.sources.registry import Source, source_key
from newsift_shared.messages import Rejected, UrlRequest
from newsift_shared.ops.health import HEALTH
from newsift_shared.runner.stage import Outcome, Reject
from newsift_shared.urls import url_id

OVERFLOW_SECONDS = 1


async def take_requests(
    frontier: Frontier, messages: Sequence[UrlRequest | Rejected], may_defer: bool = True
) -> list[Outcome]:
    requests = {i: each for i, each in enumerate(messages) if isinstance(each, UrlRequest)}
    jobs = dict(zip(requests, await _jobs(frontier, [*requests.values()]), strict=True))
    stale = {i: job for i, job in jobs.items() if is_stale(job.request, frontier.settings)}
    fresh = {i: job for i, job in jobs.items() if i not in stale}
    refused = await frontier.refuse_stale([*stale.values()])
    admitted = await frontier.admit([*fresh.values()], may_defer)
    outcomes = dict(zip([*stale, *fresh], refused + admitted, strict=True))
    return [
        Reject(each) if isinstance(each, Rejected) else outcomes[i]
        for i, each in enumerate(messages)
    ]


async def keep_taking_overflow(
    frontier: Frontier, emit: Callable[[Sequence[Outcome]], Awaitable[None]]
) -> None:
    async def take(values: list[bytes]) -> None:
        HEALTH.beat("overflow")
        await emit(await take_requests(frontier, [*map(parse_request, values)], may_defer=False))

    while True:
        HEALTH.beat("overflow")
        if await overflow_size(frontier.state):
            # Reading opens a connection, so it waits for room for more than a few.
            enough = max(1, min(BATCH, await frontier.state.size(ALL_JOBS)))
            if await frontier.room() >= enough:
                await frontier.overflow.drain(frontier.room, take)
        await asyncio.sleep(OVERFLOW_SECONDS)


async def _jobs(frontier: Frontier, requests: Sequence[UrlRequest]) -> list[Job]:
    """Unseal the requests. The URL of a source goes with that source's headers."""
    state = frontier.state
    found = await find_secrets(state, [each.sealed for each in requests if each.sealed])
    if found:
        # They were kept for as long as their request might wait.
        ttl = secrets_ttl(frontier.settings)
        await state.apply([secrets.put(key, ttl) for key, secrets in found.items()])
    jobs = []
    for request in requests:
        secrets = found.get(request.sealed or "")
        request = request.replace(url=secrets.url, sealed=None) if secrets else request
        jobs.append(Job.of(request, secrets.access if secrets else None))
    values = await state.get([source_key(url_id(job.request.url)) for job in jobs])
    return [
        job.replace(access=Source.model_validate_json(value).access)
        if value and not job.access
        else job
        for job, value in zip(jobs, values, strict=True)
    ]

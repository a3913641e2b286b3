"""Adaptive polling of sources. A poll is a job like any other, so it waits for its host."""

import random
import time

from newsift_crawler.frontier.batching import CHUNK, Change, apply_each, chunks
from newsift_crawler.frontier.jobs import Job
from newsift_crawler.frontier.queues import CLOCK_SKEW_SECONDS, job_key, placement, scored
from newsift_crawler.http.errors import FetchError
from newsift_crawler.sources.registry import (
    POLLS,
    Source,
    change_source,
    source_key,
    source_reports,
)
from newsift_shared.messages import UrlRequest
from newsift_shared.redaction import redact_source
from newsift_shared.settings import Settings
from newsift_shared.state import Enqueue, State, Write

# Each poll lengthens the wait by this factor and each new link shortens it, so that the pace
# settles near one new link in every third poll.
SLOWING = 1.25
QUICKENING = 2


async def start_due_polls(state: State, settings: Settings) -> bool:
    """Queue the polls that are due, each by one replica alone. Say if there were any."""
    now = time.time()
    keys = [source_key(entry.member) for entry in await state.peek(POLLS, CHUNK, high=now)]
    changes = []
    for key, value in zip(keys, await state.get(keys), strict=True):
        if value is None:
            continue
        source = Source.model_validate_json(value)
        if now - source.interval / 2 < (source.polled_at or 0) < now + CLOCK_SKEW_SECONDS:
            # Another replica has polled it since the queue was read.
            changes.append(Change(_paced(source, source.interval, settings), {key: value}))
            continue
        request = UrlRequest(url=source.url, origin=source.origin)
        job = scored(Job.of(request, source.access, listing=True, source=source.id), now)
        (waiting,) = await state.get([job_key(job.id)])
        polled = source.replace(polled_at=now, polls=source.polls + 1)
        writes = _paced(polled, source.interval * SLOWING, settings)
        writes += await placement(state, [] if waiting else [job])
        changes.append(Change(writes, {key: value, job_key(job.id): waiting}))
    return any(await apply_each(state, changes))


async def rewind_polls(state: State) -> None:
    """Make due the sources that were polled or added in what is now the future."""
    now = time.time()
    writes = [
        Enqueue(POLLS, report.source.id, now)
        async for report in source_reports(state)
        if (report.source.polled_at or report.source.added_at) > now + CLOCK_SKEW_SECONDS
    ]
    for chunk in chunks(writes):
        await state.apply(chunk)


async def note_links(state: State, settings: Settings, source_id: str, new: int) -> None:
    def change(source: Source) -> list[Write]:
        source = source.replace(worked_in=source.polls, polled_at=source.polled_at or time.time())
        if not new:
            return [source.put()]
        source = source.replace(links=source.links + new, new_link_at=time.time())
        return _paced(source, source.interval / QUICKENING ** min(new, 20), settings)

    await change_source(state, source_id, change)


async def note_failure(state: State, source_id: str, url: str, error: FetchError) -> None:
    def change(source: Source) -> list[Write]:
        detail = (
            error.detail if url == source.url else f"{redact_source(url)[:200]}: {error.detail}"
        )
        return [source.replace(failed_in=source.polls, reason=error.reason, error=detail).put()]

    await change_source(state, source_id, change)


def _paced(source: Source, interval: float, settings: Settings) -> list[Write]:
    shortest = min(settings.min_poll_interval, settings.max_poll_interval)
    interval = max(shortest, min(interval, settings.max_poll_interval))
    # Sources that were added together drift apart.
    wait = max(shortest, interval * random.uniform(0.85, 1))
    due = (source.polled_at or 0) + wait
    return [source.replace(interval=interval).put(), Enqueue(POLLS, source.id, due)]

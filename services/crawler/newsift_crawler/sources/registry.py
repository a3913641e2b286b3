"""The feeds, sitemaps and sites that are polled, and how each is doing."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple, get_args

from newsift_crawler.frontier.batching import chunks
from newsift_shared.dates import DAY
from newsift_shared.limits import MAX_TAGS
from newsift_shared.messages import Origin, Value
from newsift_shared.runner.yields import Yield, yield_key
from newsift_shared.state import Delete, Dequeue, Enqueue, Put, State, Transaction, Write
from newsift_shared.urls import url_id, without_login

POLLS = "sources"
"""Every source's id, under the time of its next poll."""
SILENT_SECONDS = 3 * DAY
MIN_ENDINGS = 3
BLOCKED = {"robots", "private_address", "bot_check", "http_401", "http_403", "http_429", "http_451"}
EMPTY = {"empty", "paywall", "consent_wall", "soft_404", "not_html"}
BROKEN = {"http_404", "http_410", "bad_certificate", "too_many_redirects"}

SourceState = Literal["new", "healthy", "silent", "failing", "blocked", "empty"]


class Source(Value):
    version: Literal[1] = 1
    url: str
    origin: Origin
    added_at: float
    interval: float = 0
    polled_at: float | None = None
    polls: int = 0
    worked_in: int | None = None
    """The last poll in which some listing of this source gave links."""
    failed_in: int | None = None
    reason: str | None = None
    error: str | None = None
    links: int = 0
    new_link_at: float | None = None

    @property
    def id(self) -> str:
        return url_id(self.url)

    @property
    def failing(self) -> bool:
        worked_in = -1 if self.worked_in is None else self.worked_in
        return self.failed_in is not None and self.failed_in > worked_in

    def put(self) -> Put:
        return Put(source_key(self.id), self.model_dump_json().encode())


class SourceReport(NamedTuple):
    source: Source
    yielded: Yield
    next_poll_at: float

    @property
    def health(self) -> SourceState:
        source, recent = self.source, self.yielded.recent
        if source.failing:
            return "blocked" if source.reason in BLOCKED else "failing"
        if source.worked_in is None:
            return "new"
        if len(recent) >= MIN_ENDINGS and set(recent) <= BLOCKED | EMPTY | BROKEN:
            commonest = Counter(recent).most_common(1)[0][0]
            return (
                "blocked" if commonest in BLOCKED else "empty" if commonest in EMPTY else "failing"
            )
        return "healthy" if (source.new_link_at or 0) > time.time() - SILENT_SECONDS else "silent"

    @property
    def problem(self) -> str | None:
        if self.source.failing:
            return self.source.error
        if self.health in ("failing", "blocked", "empty"):
            return f"Its last links were rejected as {', '.join(sorted(set(self.yielded.recent)))}."
        return None


def source_key(source_id: str) -> str:
    return f"source:{source_id}"


async def add_sources(
    state: State, given: Sequence[tuple[str, Origin]], first_poll_in: float = 0
) -> int:
    """Add URLs, and count the new ones. One that is there gains the tags and keeps its history."""

    async def add(chunk: Sequence[tuple[str, Origin]], transaction: Transaction) -> int:
        keys = [source_key(url_id(url)) for url, _ in chunk]
        stored = zip(keys, await transaction.get(keys), strict=True)
        sources = {key: Source.model_validate_json(value) for key, value in stored if value}
        known, now = len(sources), time.time()
        for key, (url, origin) in zip(keys, chunk, strict=True):
            if key not in sources:
                sources[key] = Source(url=url, origin=Origin(source=url), added_at=now)
                transaction.writes.append(Put(yield_key(url_id(url)), Yield().encode()))
                transaction.writes.append(Enqueue(POLLS, url_id(url), now + first_poll_in))
            sources[key] = _tagged(sources[key], url, origin)
        transaction.writes += [source.put() for source in sources.values()]
        return len(sources) - known

    cleaned = [(without_login(url), origin) for url, origin in given]
    return sum([await state.update(partial(add, chunk)) for chunk in chunks(cleaned)])


async def remove_sources(state: State, urls: Sequence[str]) -> list[bool]:
    """Stop polling these, and say of each whether it was a source."""
    found: list[bool] = []
    for ids in chunks([url_id(url) for url in urls]):
        found += map(bool, await state.get([source_key(each) for each in ids]))
        keys = [key for each in ids for key in (source_key(each), yield_key(each))]
        await state.apply([*map(Delete, keys), *(Dequeue(POLLS, each) for each in ids)])
    return found


async def find_source(state: State, source_id: str) -> Source | None:
    (value,) = await state.get([source_key(source_id)])
    return Source.model_validate_json(value) if value else None


async def change_source(
    state: State, source_id: str, change: Callable[[Source], Sequence[Write]]
) -> None:
    """Make the writes that `change` gives for a source, unless it has been removed."""

    async def apply(transaction: Transaction) -> None:
        (value,) = await transaction.get([source_key(source_id)])
        if value:
            transaction.writes += change(Source.model_validate_json(value))

    await state.update(apply)


async def count_sources(state: State) -> Counter[SourceState]:
    counts: Counter[SourceState] = Counter(dict.fromkeys(get_args(SourceState), 0))
    async for report in source_reports(state):
        counts[report.health] += 1
    return counts


async def source_reports(state: State) -> AsyncIterator[SourceReport]:
    for entries in chunks(await state.peek(POLLS, await state.size(POLLS) + 1)):
        sources = await state.get([source_key(entry.member) for entry in entries])
        yields = await state.get([yield_key(entry.member) for entry in entries])
        for entry, source, yielded in zip(entries, sources, yields, strict=True):
            if source and yielded:
                found = Source.model_validate_json(source), Yield.model_validate_json(yielded)
                yield SourceReport(*found, entry.score)


def _tagged(source: Source, url: str, given: Origin) -> Source:
    """The newest spelling of the URL wins, so that http can be changed to https."""
    tags = list(dict.fromkeys([*source.origin.tags, *given.tags]))[-MAX_TAGS:]
    origin = Origin(source=url, tags=tags, metadata=given.metadata or source.origin.metadata)
    return source.replace(url=url, origin=origin)

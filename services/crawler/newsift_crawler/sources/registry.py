"""The feeds, sitemaps and sites that are polled, and how each is doing."""

import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Literal, NamedTuple, get_args

from newsift_crawler.credentials import Access, split_login
from newsift_crawler.frontier.batching import chunks
from newsift_shared.dates import DAY
from newsift_shared.limits import MAX_TAGS
from newsift_shared.messages import Origin, Redacted, Value
from newsift_shared.redaction import MASK, redact_source
from newsift_shared.runner.yields import Yield, yield_key
from newsift_shared.state import Delete, Dequeue, Enqueue, Entry, Put, State, Transaction, Write
from newsift_shared.urls import host_of, origin_of, url_id

POLLS = "sources"
"""Every source's id, under the time of its next poll."""
SILENT_SECONDS = 3 * DAY
MIN_ENDINGS = 3
BLOCKED = {
    "robots",
    "private_address",
    "proxy_refused",
    "bot_check",
    "http_401",
    "http_403",
    "http_429",
    "http_451",
}
EMPTY = {"empty", "paywall", "consent_wall", "soft_404", "not_html"}
BROKEN = {"http_404", "http_410", "bad_certificate", "too_many_redirects"}

SourceState = Literal["new", "healthy", "silent", "failing", "blocked", "empty"]


class Source(Value):
    version: Literal[1] = 1
    url: str
    """With any key that it holds. `shown` is what people and records see."""
    origin: Origin
    access: Access | None = None
    added_at: float
    interval: float = 0
    polled_at: float | None = None
    polls: int = 0
    worked_in: int | None = None
    """The last poll in which some listing of this source gave links."""
    failed_in: int | None = None
    reason: str | None = None
    error: Redacted | None = None
    links: int = 0
    new_link_at: float | None = None

    @property
    def id(self) -> str:
        return url_id(self.url)

    @property
    def shown(self) -> str:
        return redact_source(self.url)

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
    state: State,
    given: Sequence[tuple[str, Origin]],
    first_poll_in: float = 0,
    access: Access | None = None,
) -> int:
    """Add URLs, and count the new ones. One that is there gains the tags and keeps its history.

    Those at the origin of `access` gain its headers. An empty value takes a header away.
    """

    async def add(chunk: Sequence[tuple[str, Origin]], transaction: Transaction) -> int:
        keys = [source_key(url_id(url)) for url, _ in chunk]
        stored = zip(keys, await transaction.get(keys), strict=True)
        sources = {key: Source.model_validate_json(value) for key, value in stored if value}
        known, now = len(sources), time.time()
        for key, (written, origin) in zip(keys, chunk, strict=True):
            url, own = split_login(written, access)
            if key not in sources:
                sources[key] = Source(url=url, origin=Origin(source=url), added_at=now)
                transaction.writes.append(Put(yield_key(url), Yield().encode()))
                transaction.writes.append(Enqueue(POLLS, url_id(url), now + first_poll_in))
            sources[key] = _updated(sources[key], url, origin, own.headers_for(url) if own else {})
        transaction.writes += [source.put() for source in sources.values()]
        return len(sources) - known

    return sum([await state.update(partial(add, chunk)) for chunk in chunks(given)])


async def remove_sources(state: State, urls: Sequence[str]) -> list[bool]:
    """Stop polling these, named as given or as shown. Say of each whether it was a source."""
    shown: dict[str, str] = {}
    if any(MASK in url for url in urls):
        shown = {url_id(each.source.shown): each.source.url async for each in source_reports(state)}
    found: list[bool] = []
    for chunk in chunks([shown.get(url_id(url), url) for url in urls]):
        ids = [*map(url_id, chunk)]
        there = [*map(bool, await state.get([*map(source_key, ids)]))]
        keys = [*map(source_key, ids), *map(yield_key, compress(chunk, there))]
        await state.apply([*map(Delete, keys), *(Dequeue(POLLS, each) for each in ids)])
        found += there
    return found


async def migrate_sources(state: State) -> None:
    """Move the sources and yields that release 0.1.0 kept under other ids."""
    for entry, source in [each async for chunk in _all_sources(state) for each in chunk]:
        old_key, new_key = f"yield:{entry.member}", yield_key(source.url)
        if entry.member == source.id and old_key == new_key:
            continue
        (counted,) = await state.get([old_key])
        writes: list[Write] = [Delete(old_key), Put(new_key, counted)] if counted else []
        if entry.member != source.id:
            writes += [Delete(source_key(entry.member)), Dequeue(POLLS, entry.member)]
            writes += [source.put(), Enqueue(POLLS, source.id, entry.score)]
        if writes:
            await state.apply(writes, {old_key: counted})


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
    async for chunk in _all_sources(state):
        yields = await state.get([yield_key(source.url) for _, source in chunk])
        for (entry, source), yielded in zip(chunk, yields, strict=True):
            yield SourceReport(source, Yield.model_validate_json(yielded or b"{}"), entry.score)


async def _all_sources(state: State) -> AsyncIterator[list[tuple[Entry, Source]]]:
    for entries in chunks(await state.peek(POLLS, await state.size(POLLS) + 1)):
        values = zip(entries, await state.get([source_key(e.member) for e in entries]), strict=True)
        yield [(entry, Source.model_validate_json(value)) for entry, value in values if value]


def _updated(source: Source, url: str, given: Origin, headers: Mapping[str, str]) -> Source:
    """The newest spelling of the URL wins, so that http can be changed to https."""
    tags = list(dict.fromkeys([*source.origin.tags, *given.tags]))[-MAX_TAGS:]
    origin = Origin(source=url, tags=tags, metadata=given.metadata or source.origin.metadata)
    # Its headers follow it to https, but to no other origin.
    if source.access and origin_of(url) in (source.access.origin, f"https://{host_of(source.url)}"):
        headers = {**source.access.headers, **headers}
    kept = {name: value for name, value in headers.items() if value}
    access = Access(origin=origin_of(url), headers=kept) if kept else None
    return source.replace(url=url, origin=origin, access=access)

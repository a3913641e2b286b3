"""Turning a listing into jobs. Every step may be repeated after a crash."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from newsift_crawler.frontier.batching import chunks
from newsift_crawler.frontier.jobs import Job, child_job, link_requests
from newsift_crawler.frontier.queues import QUEUED, Frontier, known_listing_key
from newsift_crawler.listings import Link, Listing
from newsift_crawler.listings.selection import choose
from newsift_crawler.sources.polling import note_links
from newsift_crawler.sources.registry import add_sources, find_source, remove_sources
from newsift_crawler.sources.snapshots import ListingSnapshot, pack_ids, snapshot_key, unpack_ids
from newsift_shared.dates import DAY
from newsift_shared.runner.marks import change_marks, mark_key, read_mark, renewed
from newsift_shared.runner.stage import Absorb, Outcome
from newsift_shared.settings import Settings
from newsift_shared.state import Delete, Put, State, Write
from newsift_shared.urls import url_id

# What a listing offers beyond these, newest first, is backfill.
LIVE_LINKS = 200
LIVE_SITEMAPS = 5
# An archive's other old links are only counted.
MAX_STALE_RECORDS = 1_000
# Renewing at every poll would rewrite each mark hundreds of times a day.
RENEWALS_PER_LIFETIME = 100

ById = dict[str, Link]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Expansion:
    state: State
    settings: Settings
    emit: Callable[[Sequence[Outcome]], Awaitable[None]]

    @property
    def frontier(self) -> Frontier:
        return Frontier(self.state, self.settings)

    async def last_snapshot(self, job: Job) -> ListingSnapshot | None:
        """Give the last poll's snapshot: empty at first, and None if the source was removed."""
        if job.source is None:
            return ListingSnapshot()
        if (source := await find_source(self.state, job.source)) is None:
            return None
        basis = f"{source.added_at} {self.settings.max_age}"
        (value,) = await self.state.get([snapshot_key(job.id)])
        last = ListingSnapshot.model_validate_json(value or b"{}")
        return last if last.basis == basis else ListingSnapshot(basis=basis)

    async def follow(self, job: Job) -> Job:
        """Register a listing that was given as a source, with this fetch as its first poll."""
        url = job.request.url
        await add_sources(self.state, [(url, job.request.origin)], self.settings.min_poll_interval)
        return job.replace(listing=True, source=url_id(url))

    async def expand(
        self, job: Job, listing: Listing, conditions: dict[str, str], last: ListingSnapshot
    ) -> list[Write]:
        """Queue a listing's links, and give the writes that store its snapshot."""
        writes: list[Write] = []
        if not job.listing:
            known = Put(known_listing_key(job.id), b"1", self.settings.remember * DAY)
            writes += [Delete(mark_key(job.id)), known]
        if listing.problem and not last.read_at:
            log.warning("%s: %s", job.request.url, listing.problem)
        given = job.source is None
        if listing.kind == "opml" and not job.trail and (job.source or self.settings.follow):
            await self._import_sources(job, listing)
        else:
            if given and self.settings.follow and not job.trail and not job.page_links:
                job = await self.follow(job)
                last = await self.last_snapshot(job) or last
            snapshot = await self._queue(job, listing, last, count_seen=given)
            if job.source:
                # A listing that was cut off must be read again, whatever its server says.
                whole = {} if listing.cut_off else conditions
                snapshot = snapshot.model_copy(update={"conditions": whole, "read_at": time.time()})
                writes.append(await self._record(job, snapshot))
        if given:
            await self.emit([Absorb("listing")])
        return writes

    async def unchanged(self, job: Job, last: ListingSnapshot) -> list[Write]:
        """Handle a 304, which counts as seeing all the snapshot's links again."""
        assert job.source
        children = [Link(url, modified_at=stamp) for url, stamp in last.children]
        await self._queue_children(job, Listing(last.kind, children=children))
        if last.fresh or not children:
            await note_links(self.state, self.settings, job.source, new=0)
        if await self._open_among(unpack_ids(last.fresh)):
            # Only ids are kept, so another try of those links takes a full fetch.
            last = last.model_copy(update={"conditions": {}})
        return [await self._record(job, last)]

    async def _queue(
        self, job: Job, listing: Listing, last: ListingSnapshot, count_seen: bool
    ) -> ListingSnapshot:
        fresh, stale, archive, children = await asyncio.to_thread(self._choose, job, listing)
        # What turns up in an archive after the first look is new.
        known = {*(unpack_ids(last.fresh) if last.read_at else archive.keys() - fresh.keys())}
        fresh |= archive
        retried = await self._open_among([each for each in fresh if each in known])
        wanted = [link for each, link in fresh.items() if each not in known or each in retried]
        now = time.time()
        for index, links in enumerate(chunks(wanted, LIVE_LINKS)):
            backfill = job.request.backfill or index > 0
            jobs = [Job(v=1, request=request) for request in link_requests(job, links, backfill)]
            await self._count(await self.frontier.admit(jobs), count_seen)
        refused = {*unpack_ids(last.stale)}
        old = link_requests(job, [link for each, link in stale.items() if each not in refused])
        await self._count(await self.frontier.refuse_stale(old), count_seen)
        if len(stale) == MAX_STALE_RECORDS and not last.read_at:
            await self.emit([Absorb("stale")] * (len(listing.links) - len(fresh) - len(stale)))
        if not last.read_at:
            await self.emit([Absorb("undated")] * len(archive))
        await self._queue_children(job, Listing(listing.kind, children=children))
        new = len(fresh.keys() - known)
        if job.source and (fresh or not children):
            await note_links(self.state, self.settings, job.source, new)
        return last.model_copy(
            update={
                "kind": listing.kind,
                "fresh": pack_ids(fresh),
                "stale": pack_ids(stale),
                "children": [(link.url, link.modified_at) for link in children],
                "changed_at": now if new or not last.read_at else last.changed_at,
                "renewed_at": last.renewed_at or now,
            }
        )

    def _choose(self, job: Job, listing: Listing) -> tuple[ById, ById, ById, list[Link]]:
        max_age = self.settings.max_age_seconds(discovered=True)
        fresh, stale, children, archive = choose(listing, max_age, job.from_home)
        return _by_id(fresh), _by_id(stale[:MAX_STALE_RECORDS]), _by_id(archive), children

    async def _queue_children(self, job: Job, listing: Listing) -> None:
        live = LIVE_SITEMAPS if listing.kind == "sitemap" else len(listing.children)
        for ranked in chunks(list(enumerate(listing.children))):
            jobs = []
            for rank, link in ranked:
                child = child_job(job, listing, link, backfill=rank >= live)
                if child and (rank < live or await self._is_due(child)):
                    jobs.append(child)
            outcomes = await self.frontier.admit(jobs)
            if job.source is None:
                await self._count(outcomes, count_seen=False)

    async def _is_due(self, child: Job) -> bool:
        last = await self.last_snapshot(child)
        return last is not None and last.is_due(child.stamp, self.settings)

    async def _open_among(self, ids: Sequence[str]) -> set[str]:
        """Find the links that deserve another try, such as those that gave an empty shell."""
        found = set()
        for chunk in chunks(ids):
            marks = map(read_mark, await self.state.get([mark_key(each) for each in chunk]))
            found |= {
                each for each, m in zip(chunk, marks, strict=True) if m and not m.bars_fetching
            }
        return found

    async def _record(self, job: Job, snapshot: ListingSnapshot) -> Put:
        now = time.time()
        changes: dict[str, object] = {"checked_at": now, "stamp": job.stamp}
        if now - snapshot.renewed_at > self.settings.remember * DAY / RENEWALS_PER_LIFETIME:
            for ids in chunks(unpack_ids(snapshot.fresh + snapshot.stale)):
                await change_marks(self.state, self.settings, [(each, renewed) for each in ids])
            changes["renewed_at"] = now
        return snapshot.model_copy(update=changes).put(job.id, self.settings)

    async def _import_sources(self, job: Job, listing: Listing) -> None:
        requests = [link.request(job.request.origin, False) for link in listing.children]
        await add_sources(self.state, [(request.url, request.origin) for request in requests])
        await remove_sources(self.state, [job.request.url])

    async def _count(self, outcomes: Sequence[Outcome], count_seen: bool) -> None:
        """Emit outcomes. A poll meets the same links all day, so it leaves out the seen ones."""
        news = [each for each in outcomes if each == QUEUED or not isinstance(each, Absorb)]
        await self.emit(outcomes if count_seen else news)


def _by_id(links: Sequence[Link]) -> ById:
    found: ById = {}
    for link in links:
        found.setdefault(url_id(link.url), link)
    return found

"""Turning a listing into jobs. Every step may be repeated after a crash."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from newsift_crawler.frontier.admission import Frontier
from newsift_crawler.frontier.batching import chunks
from newsift_crawler.frontier.jobs import Job, as_listing, child_job, link_jobs, lister_of
from newsift_crawler.frontier.queues import known_listing_key
from newsift_crawler.frontier.sightings import Sighting
from newsift_crawler.listings import Link, Listing
from newsift_crawler.listings.selection import choose
from newsift_crawler.sources.polling import note_links
from newsift_crawler.sources.registry import add_sources, find_source, remove_sources
from newsift_crawler.sources.snapshots import ListingSnapshot, pack_ids, snapshot_key, unpack_ids
from newsift_shared.dates import DAY
from newsift_shared.redaction import redact_source
from newsift_shared.runner.marks import Mark, change_marks, mark_key, put_mark, read_mark, renewed
from newsift_shared.runner.stage import SEEN, Absorb, Outcome
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State, Write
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
    frontier: Frontier
    emit: Callable[[Sequence[Outcome]], Awaitable[None]]

    @property
    def state(self) -> State:
        return self.frontier.state

    @property
    def settings(self) -> Settings:
        return self.frontier.settings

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
        url, wait = job.request.url, self.settings.min_poll_interval
        await add_sources(self.state, [(url, job.request.origin)], wait, job.access)
        return job.replace(listing=True, source=url_id(url))

    async def expand(
        self, job: Job, listing: Listing, conditions: dict[str, str], last: ListingSnapshot
    ) -> list[Write]:
        """Queue a listing's links, and give the writes that store its snapshot."""
        writes: list[Write] = []
        if not job.listing:
            known = Put(known_listing_key(job.id), b"1", self.settings.remember * DAY)
            # The open mark has a sitemap that names this one read again, to learn what it is.
            writes += [put_mark(job.id, Mark("again"), self.settings), known]
            job = as_listing(job)
        if listing.problem and not last.read_at:
            log.warning("%s: %s", redact_source(job.request.url), listing.problem)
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
        marks = await self._marks(unpack_ids(last.fresh))
        if any(mark.open_to_listings(self.settings) for mark in marks.values()):
            # Only ids are kept, so another try of those links takes a full fetch.
            last = last.model_copy(update={"conditions": {}})
        return [await self._record(job, last)]

    async def _queue(
        self, job: Job, listing: Listing, last: ListingSnapshot, count_seen: bool
    ) -> ListingSnapshot:
        listing = await self._with_known_sitemaps(listing)
        fresh, stale, archive, children = await asyncio.to_thread(self._choose, job, listing)
        # What turns up in an archive after the first look is new.
        first_look = not last.read_at or job.request.replay
        known = {*(archive.keys() - fresh.keys() if first_look else unpack_ids(last.fresh))}
        fresh |= archive
        retried = await self._with_news(job, {e: link for e, link in fresh.items() if e in known})
        wanted = [link for each, link in fresh.items() if each not in known or each in retried]
        now = time.time()
        for index, links in enumerate(chunks(wanted, LIVE_LINKS)):
            backfill = job.request.backfill or index > 0
            jobs = link_jobs(job, listing.kind, links, backfill)
            await self._count(await self.frontier.admit(jobs), count_seen)
        refused = {*unpack_ids(last.stale)}
        old = link_jobs(job, listing.kind, [stale[each] for each in stale if each not in refused])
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

    async def _with_known_sitemaps(self, listing: Listing) -> Listing:
        """Move the links that have turned out to be sitemaps among the children."""
        if listing.kind != "sitemap":
            return listing
        sorted_out = replace(listing, links=[], children=[*listing.children])
        for links in chunks(listing.links):
            known = await self.state.get([known_listing_key(url_id(link.url)) for link in links])
            for link, is_listing in zip(links, known, strict=True):
                (sorted_out.children if is_listing else sorted_out.links).append(link)
            await asyncio.sleep(0)
        return sorted_out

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

    async def _with_news(self, job: Job, links: ById) -> set[str]:
        """Find the known links that have changed, or deserve another try as an empty shell does."""
        lister, found = lister_of(job), set()
        for ids in chunks([*links]):
            for each, mark in (await self._marks(ids)).items():
                sighting = Sighting.in_listing(*lister, links[each].title, links[each].modified_at)
                if sighting.is_news(mark, self.settings):
                    found.add(each)
            await asyncio.sleep(0)
        return found

    async def _marks(self, ids: Sequence[str]) -> dict[str, Mark]:
        found: dict[str, Mark] = {}
        for chunk in chunks(ids):
            marks = map(read_mark, await self.state.get([mark_key(each) for each in chunk]))
            found |= {each: mark for each, mark in zip(chunk, marks, strict=True) if mark}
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
        given = [(request.url, request.origin) for request in requests]
        await add_sources(self.state, given, access=job.access)
        await remove_sources(self.state, [job.request.url])

    async def _count(self, outcomes: Sequence[Outcome], count_seen: bool) -> None:
        """Emit outcomes. A poll meets the same links all day, so it leaves out the seen ones."""
        news = [each for each in outcomes if each != SEEN]
        await self.emit(outcomes if count_seen else news)


def _by_id(links: Sequence[Link]) -> ById:
    found: ById = {}
    for link in links:
        found.setdefault(url_id(link.url), link)
    return found

"""Matching an article against all watches."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Sequence

from newsift_enricher.reading import Reading
from newsift_enricher.watches.store import Watch, WatchMirror
from newsift_enricher.watches.subjects import SubjectIndex
from newsift_enricher.watches.terms import TermIndex
from newsift_shared.messages.watches import WatchMatch
from newsift_shared.settings import Settings
from newsift_shared.state import State

MAX_TERMS_SHOWN = 20

log = logging.getLogger(__name__)


class Watchlist:
    """Watches, indexed. Several threads may match at once."""

    def __init__(self, watches: Sequence[Watch], settings: Settings) -> None:
        self.watches = watches
        self._wanted_by: dict[str, list[int]] = defaultdict(list)
        for number, watch in enumerate(watches):
            for term in watch.terms:
                self._wanted_by[term].append(number)
        unwanted = (term for watch in watches for term in watch.without)
        self._terms = TermIndex([*self._wanted_by, *unwanted])
        self._subjects = SubjectIndex(watches, settings) if any(w.about for w in watches) else None

    def match(self, reading: Reading) -> list[WatchMatch]:
        """Give the watches that want the article, in the order of the list."""
        body = f"{reading.content.description or ''}\n\n{reading.text}"
        held = self._terms.find(reading.title, body)
        scores = self._subjects.find(reading) if self._subjects else {}
        numbers = {number for term in held for number in self._wanted_by.get(term, ())}
        return [
            WatchMatch(
                name=watch.name,
                terms=[term for term in watch.terms if term in held][:MAX_TERMS_SHOWN],
                score=scores.get(number),
            )
            for number in sorted(numbers | scores.keys())
            if held.isdisjoint((watch := self.watches[number]).without)
        ]


class LiveWatchlist:
    """Follows the watches in State."""

    def __init__(self, state: State, settings: Settings) -> None:
        self._mirror, self._settings = WatchMirror(state), settings
        self._watchlist: Watchlist | None = None
        self._lock = asyncio.Lock()

    async def current(self) -> Watchlist:
        async with self._lock:
            if await self._mirror.refresh() or self._watchlist is None:
                # Cleared first, so that a failure to index is not taken for being up to date.
                self._watchlist = None
                if not (watches := self._mirror.watches) and self._settings.only_watched:
                    log.warning("There is no watch, so --only-watched rejects every article.")
                self._watchlist = await asyncio.to_thread(Watchlist, watches, self._settings)
            return self._watchlist

"""Bringing stored deadlines forward after the clock has been set back."""

import time
from dataclasses import dataclass
from math import inf

from newsift_crawler.frontier.batching import chunks
from newsift_crawler.frontier.queues import BACKFILL, CLOCK_SKEW_SECONDS, LIVE, RETRIES
from newsift_shared.state import Enqueue, State


@dataclass
class ClockWatch:
    offset: float = inf

    def stepped_back(self) -> bool:
        """Compare with the monotonic clock. The first call cannot know, and says yes."""
        before, self.offset = self.offset, time.time() - time.monotonic()
        return self.offset < before - CLOCK_SKEW_SECONDS


async def rewind_queues(state: State, longest_retry: float) -> None:
    """Have every waiting host looked at now, and no retry wait longer than any can."""
    now = time.time()
    for queue, latest in ((LIVE, now), (BACKFILL, now), (RETRIES, now + longest_retry)):
        for entries in chunks(await state.peek(queue, await state.size(queue) + 1, low=latest)):
            await state.apply([Enqueue(queue, entry.member, now) for entry in entries])

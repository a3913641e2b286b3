"""Telling a message that comes again after a crash from one whose consumer group was set back.

Both have the same place on their topic, but only the first has yet to send its outputs. So State
counts how often each offset has been committed, and each further reading gets a position of its
own. To the claims it is then one more copy.
"""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from newsift_shared.bus import Delivery, Offsets
from newsift_shared.state import Put, State, Transaction


class Progress(NamedTuple):
    """How far a partition has been read."""

    ends: Sequence[int] = ()
    """The offsets below the first were committed once, those below the second twice, and so on."""
    until: float = 0
    """No committed message is newer. One that is, at such an offset, is of a log made anew."""

    def readings(self, offset: int, sent_at: float) -> int:
        return sum(offset < end for end in self.ends) if sent_at <= self.until else 0

    def after(self, reading: int, end: int, sent_at: float) -> "Progress":
        ends = [*self.ends, 0] if sent_at <= self.until or end > max(self.ends, default=0) else [0]
        ends[reading] = max(ends[reading], end)
        return Progress([*filter(None, ends)], max(self.until, sent_at))


@dataclass(frozen=True)
class Rereads:
    state: State
    stage: str

    async def readings(self, batch: Sequence[Delivery]) -> list[int]:
        """Count the earlier commits of each message."""
        progress = _decode(*await self.state.get([self._key(batch[0].partition)]))
        return [progress.readings(each.offset, each.sent_at) for each in batch]

    async def committed(self, batch: Sequence[Delivery], readings: Sequence[int]) -> None:
        key = self._key(batch[0].partition)

        async def note(transaction: Transaction) -> None:
            progress = _decode(*await transaction.get([key]))
            for delivery, reading in zip(batch, readings, strict=True):
                reading = min(reading, len(progress.ends))
                progress = progress.after(reading, delivery.offset + 1, delivery.sent_at)
            transaction.writes.append(Put(key, json.dumps(progress).encode()))

        await self.state.update(note)

    async def resumed(self, offsets: Offsets) -> None:
        """Note the commits that an earlier reader made, and did not live to note."""
        keys = [*map(self._key, offsets)]

        async def note(transaction: Transaction) -> None:
            stored = map(_decode, await transaction.get(keys))
            for key, end, progress in zip(keys, offsets.values(), stored, strict=True):
                if end > max(progress.ends, default=0):
                    value = json.dumps(progress.after(0, end, time.time()))
                    transaction.writes.append(Put(key, value.encode()))

        await self.state.update(note)

    def _key(self, partition: int) -> str:
        return f"progress:{self.stage}:{partition}"


def _decode(value: bytes | None) -> Progress:
    return Progress(*json.loads(value or "[]"))

"""The yield of each polled source: how its links ended, in whichever stage."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal

from newsift_shared.messages import FeedRecord, Value
from newsift_shared.redaction import redact_source
from newsift_shared.runner.stage import Forward, Outcome, Reject
from newsift_shared.state import Put, State, Transaction
from newsift_shared.urls import url_id

FORWARDED = "forwarded"
RECENT = 10


class Yield(Value):
    version: Literal[1] = 1
    forwarded: int = 0
    rejected: int = 0
    recent: tuple[str, ...] = ()
    """How the last few links ended: `forwarded`, or the reason for rejecting them."""

    def plus(self, endings: Sequence[str]) -> "Yield":
        forwarded = endings.count(FORWARDED)
        return Yield(
            forwarded=self.forwarded + forwarded,
            rejected=self.rejected + len(endings) - forwarded,
            recent=(*self.recent, *(each for each in endings if each != "stale"))[-RECENT:],
        )

    def encode(self) -> bytes:
        return self.model_dump_json().encode()


def yield_key(source_url: str) -> str:
    """Give the key by the source as records name it, without its secrets."""
    return f"yield:{url_id(redact_source(source_url))}"


async def add_to_yields(state: State, outcomes: Sequence[Outcome]) -> None:
    """Count endings for the sources that are polled: only those have a key."""
    endings: defaultdict[str, list[str]] = defaultdict(list)
    for outcome in outcomes:
        match outcome:
            case Forward(FeedRecord(origin=origin)) if origin.source:
                endings[yield_key(origin.source)].append(FORWARDED)
            case Reject(record) if record.origin.source:
                endings[yield_key(record.origin.source)].append(record.reason)

    async def add(transaction: Transaction) -> None:
        for key, value in zip(endings, await transaction.get(list(endings)), strict=True):
            if value:
                counted = Yield.model_validate_json(value).plus(endings[key])
                transaction.writes.append(Put(key, counted.encode()))

    await state.update(add)

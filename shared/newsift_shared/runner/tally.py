"""Persistent counts of outcomes, for `newsift status` and the review page's funnel.

They are added after a commit, so a crash can leave them one batch short.
"""

import json
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from newsift_shared.runner.stage import ROUTES, Absorb, Forward, GiveUp, Outcome, Reject
from newsift_shared.state import Put, State, Transaction

INPUT_STAGE = "input"
STAGES = (INPUT_STAGE, *ROUTES)
UPDATE = "update"


class Result(NamedTuple):
    stage: str
    outcome: str
    """forwarded, rejected, dead_letter or absorbed; or an update, which goes with one of them."""
    reason: str = ""


class Funnel(NamedTuple):
    """Where inputs ended."""

    forwarded: int
    rejected: Counter[str]
    seen: int
    dead_letters: int
    passed_over: int
    """Old and undated links of large sitemaps, which are counted but get no record."""
    revised: int = 0
    listed: int = 0

    @classmethod
    def of(cls, counts: Counter[Result]) -> "Funnel":
        rejected: Counter[str] = Counter()
        for result, count in counts.items():
            if result.outcome == "rejected":
                rejected[result.reason] += count
        return cls(
            counts[Result("enricher", "forwarded")],
            rejected,
            sum(counts[Result(stage, "absorbed", "seen")] for stage in STAGES),
            sum(counts[Result(stage, "dead_letter")] for stage in STAGES),
            sum(counts[Result("crawler", "absorbed", reason)] for reason in ("stale", "undated")),
            *(counts[Result("enricher", UPDATE, kind)] for kind in ("revised", "listed")),
        )


def result_of(stage: str, outcome: Outcome) -> Result:
    match outcome:
        case Forward():
            return Result(stage, "forwarded")
        case Reject(record):
            return Result(stage, "rejected", record.reason)
        case GiveUp():
            return Result(stage, "dead_letter")
        case Absorb(reason):
            return Result(stage, "absorbed", reason)


def _decode(value: bytes | None) -> Counter[Result]:
    return Counter({Result(*row[:3]): row[3] for row in json.loads(value or "[]")})


async def read_tally(state: State) -> Counter[Result]:
    values = await state.get([f"tally:{stage}" for stage in STAGES])
    return sum(map(_decode, values), Counter())


async def add_to_tally(state: State, stage: str, counts: Mapping[Result, int]) -> None:
    key = f"tally:{stage}"

    async def add(transaction: Transaction) -> None:
        (before,) = await transaction.get([key])
        rows = [[*result, count] for result, count in (_decode(before) + Counter(counts)).items()]
        transaction.writes.append(Put(key, json.dumps(rows).encode()))

    if counts:
        await state.update(add)

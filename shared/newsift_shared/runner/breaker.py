"""A circuit breaker: halt a stage that fails on most messages, before it dead-letters them all."""

from collections.abc import Sequence

from newsift_shared.errors import NewsiftError
from newsift_shared.runner.attempts import Attempt
from newsift_shared.runner.stage import GiveUp
from newsift_shared.state import Put, State

WINDOW = 40
MIN_FAILURES = 10
FAILED, WORKED = b"x", b"."


class StageBrokenError(NewsiftError):
    pass


async def check_failures(
    state: State, stage: str, attempts: Sequence[Attempt], max_rate: float
) -> None:
    """Raise if both this batch and the recent past mostly failed.

    The past is kept in State, so that a restart neither lets a broken stage drain more, nor makes
    one bad batch look like a broken stage.
    """
    key = f"failures:{stage}"
    tried = [attempt for attempt in attempts if attempt.stage_failed is not None]
    batch = b"".join(FAILED if attempt.stage_failed else WORKED for attempt in tried)
    (past,) = await state.get([key])
    recent = ((past or b"") + batch)[-WINDOW:]
    failures = recent.count(FAILED)
    batch_fails = batch.count(FAILED) > max_rate * len(batch)
    if batch_fails and failures >= MIN_FAILURES and failures > max_rate * len(recent):
        errors = [each.outcome.letter.error for each in tried if isinstance(each.outcome, GiveUp)]
        raise StageBrokenError(
            f"The {stage} failed on {failures} of its last {len(recent)} messages and has halted; "
            "the rest stay queued. To dead-letter all that fail, pass --max-failure-rate 1. "
            f"Last error: {errors[-1]}"
        )
    if recent != (past or b""):
        await state.apply([Put(key, recent)])

"""The one loop that runs every stage: poll, process, claim, mark, commit."""

import asyncio
from collections.abc import Sequence

from newsift_shared.bus import Bus, Delivery, Record, Subscription
from newsift_shared.database import group_commit
from newsift_shared.ops import metrics
from newsift_shared.ops.concurrency import ReadWriteLock, first_of
from newsift_shared.ops.health import HEALTH
from newsift_shared.runner.attempts import Attempt, Attempts
from newsift_shared.runner.breaker import check_failures
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.records import fitted
from newsift_shared.runner.rereads import Rereads
from newsift_shared.runner.stage import ROUTES, M, Outcome, Stage

POLL_SECONDS = 0.3


async def run_stage(
    stage: Stage[M], context: StageContext, stop: asyncio.Event, lock: ReadWriteLock | None = None
) -> None:
    """Run until `stop` is set, then finish and commit the batch in hand."""
    attempts = Attempts(stage, context.state, lock or ReadWriteLock())
    # Only claims ask for positions, and only a cluster can be set back.
    rereads = (
        Rereads(context.state, stage.name) if stage.claim and context.state.networked else None
    )

    async def consume() -> None:
        async with context.backend.bus.subscribe(ROUTES[stage.name][0], stage.name) as subscription:
            while not stop.is_set():
                HEALTH.beat()
                batch = await subscription.poll(stage.batch_size, POLL_SECONDS)
                if rereads:
                    await rereads.resumed(subscription.take_resumed())
                if batch:
                    with metrics.STAGE_SECONDS.labels(stage.name).time():
                        await _handle(batch, attempts, context, subscription, rereads)

    await first_of(consume(), *([stage.background()] if stage.background else []))


async def _handle(
    batch: Sequence[Delivery],
    attempts: Attempts[M],
    context: StageContext,
    subscription: Subscription,
    rereads: Rereads | None,
) -> None:
    stage = attempts.stage
    readings = await rereads.readings(batch) if rereads else [0] * len(batch)
    # If the power fails before the commit, the batch comes again, whatever is left of these writes.
    with group_commit():
        made = await attempts.make(batch)
        await check_failures(context.state, stage.name, made, context.settings.max_failure_rate)
        # Nothing more is dead-lettered: an error ends the process, and the batch comes again.
        claimed = [
            await _claim(stage, context.backend.bus, delivery.position + "+" * reading, attempt)
            for delivery, reading, attempt in zip(batch, readings, made, strict=True)
        ]
        outcomes = [outcome for outcome, _ in claimed]
        await context.mark(outcomes)
    if await subscription.commit(batch, [record for _, records in claimed for record in records]):
        if rereads:
            await rereads.committed(batch, readings)
        await context.count(outcomes)


async def _claim(
    stage: Stage[M], bus: Bus, position: str, attempt: Attempt
) -> tuple[Outcome, list[Record]]:
    # Fitted first, so that nothing is claimed which could not be sent.
    outcome, records = fitted(bus, stage.name, attempt.outcome, attempt.records)
    if stage.claim is None or attempt.message is None:
        return outcome, records
    claimed = await stage.claim(attempt.message, outcome, position)
    return (outcome, records) if claimed is outcome else fitted(bus, stage.name, claimed)

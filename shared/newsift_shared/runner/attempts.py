"""Poison messages: processing so that one which raises, or kills the process, fails alone."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple

from pydantic import ValidationError

from newsift_shared.bus import Delivery, Record
from newsift_shared.dates import DAY
from newsift_shared.limits import MAX_MESSAGE_BYTES
from newsift_shared.messages import DeadLetter
from newsift_shared.ops.concurrency import ReadWriteLock
from newsift_shared.runner.records import records_for
from newsift_shared.runner.stage import ROUTES, GiveUp, M, Outcome, Stage
from newsift_shared.state import Delete, Put, State

MAX_CRASHES = 3
SUSPICION_SECONDS = 7 * DAY
MAX_ERROR_CHARACTERS = 2_000

log = logging.getLogger(__name__)


class Attempt(NamedTuple):
    outcome: Outcome
    records: list[Record]
    message: Any = None
    stage_failed: bool | None = None
    """None for input that the stage never saw."""


@dataclass(frozen=True)
class Attempts(Generic[M]):
    """Processes batches, with a marker in State for each message in progress.

    A marker that is found later means that the process crashed. That batch is then run one message
    at a time, and a message that crashes it MAX_CRASHES times is dead-lettered.
    """

    stage: Stage[M]
    state: State
    lock: ReadWriteLock

    async def make(self, batch: Sequence[Delivery]) -> list[Attempt]:
        keys = [f"crash:{self.stage.name}:{delivery.position}" for delivery in batch]
        notes = await self.state.get(keys)
        if any(notes):
            suspects = zip(batch, keys, notes, strict=True)
            return [await self._alone(each, key, int(note or 0)) for each, key, note in suspects]
        await self.state.apply([Put(key, b"0", SUSPICION_SECONDS) for key in keys])
        async with self.lock.shared():
            attempts = await self._attempt(batch)
        await self.state.apply([Delete(key) for key in keys])
        return attempts

    async def _alone(self, delivery: Delivery, key: str, crashes: int) -> Attempt:
        if crashes >= MAX_CRASHES:
            error = f"Quarantined: the process died {crashes} times on this message alone."
            return self._dead(delivery, error, self._for_claim(delivery), stage_failed=True)
        async with self.lock.exclusive():
            await self.state.apply([Put(key, b"%d" % (crashes + 1), SUSPICION_SECONDS)])
            (attempt,) = await self._attempt([delivery])
            await self.state.apply([Delete(key)])
        return attempt

    def _for_claim(self, delivery: Delivery) -> M | None:
        """Parse a quarantined message if the stage has claims: an earlier attempt may hold one."""
        try:
            return self.stage.parse(delivery.value) if self.stage.claim else None
        except ValueError:
            return None

    async def _attempt(self, batch: Sequence[Delivery]) -> list[Attempt]:
        attempts: dict[int, Attempt] = {}
        messages: dict[int, M] = {}
        for index, delivery in enumerate(batch):
            try:
                messages[index] = self.stage.parse(delivery.value)
            except Exception as error:
                attempts[index] = self._dead(delivery, f"Unreadable message. {_describe(error)}")
        try:
            attempts.update(zip(messages, await self._process([*messages.values()]), strict=True))
        except Exception:
            for index, message in messages.items():
                attempts[index] = await self._process_one(batch[index], message)
        return [attempts[index] for index in range(len(batch))]

    async def _process(self, messages: Sequence[M]) -> list[Attempt]:
        outcomes = await self.stage.process(messages) if messages else []
        return [
            Attempt(outcome, records_for(self.stage.name, outcome), message, stage_failed=False)
            for message, outcome in zip(messages, outcomes, strict=True)
        ]

    async def _process_one(self, delivery: Delivery, message: M) -> Attempt:
        try:
            return (await self._process([message]))[0]
        except Exception as error:
            log.exception("The %s failed", self.stage.name, extra={"id": delivery.key})
            return self._dead(delivery, _describe(error), message, stage_failed=True)

    def _dead(
        self,
        delivery: Delivery,
        error: str,
        message: M | None = None,
        stage_failed: bool | None = None,
    ) -> Attempt:
        letter = DeadLetter(
            id=getattr(message, "id", None) or delivery.key[:100] or delivery.position,
            url=getattr(message, "url", None),
            stage=self.stage.name,
            topic=ROUTES[self.stage.name][0],
            error=error[:MAX_ERROR_CHARACTERS].encode(errors="replace").decode(),
            payload=delivery.value[:MAX_MESSAGE_BYTES],
        )
        outcome = GiveUp(letter)
        return Attempt(outcome, records_for(self.stage.name, outcome), message, stage_failed)


def _describe(error: Exception) -> str:
    if isinstance(error, ValidationError):
        faults = (f"{'.'.join(map(str, e['loc']))} {e['msg']}".strip() for e in error.errors())
        return "; ".join(faults)
    return f"{type(error).__name__}: {error}"

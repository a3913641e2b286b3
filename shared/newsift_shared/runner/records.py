"""From outcomes to the records that they publish, within the size that each topic takes."""

from collections.abc import Sequence
from contextlib import suppress

from newsift_shared.bus import Bus, Record, TooLargeError, check_sizes
from newsift_shared.limits import MAX_URL_CHARACTERS
from newsift_shared.messages import FeedRecord, Rejected, Topic, Update, rejection
from newsift_shared.runner.stage import ROUTES, Absorb, Forward, GiveUp, Outcome, Reject


def records_for(stage: str, outcome: Outcome) -> list[Record]:
    """Give the records that an outcome publishes."""
    updates = [Record(Topic.UPDATES, each.id, each.encode()) for each in outcome.updates]
    match outcome:
        case Forward(message):
            return [Record(ROUTES[stage][1], message.id, message.encode()), *updates]
        case Reject(record):
            return [Record(Topic.REJECTED, record.id, record.encode()), *updates]
        case GiveUp(letter):
            return [Record(Topic.DEAD_LETTER, letter.id, letter.encode())]
        case Absorb():
            return updates


def fitted(
    bus: Bus, stage: str, outcome: Outcome, records: list[Record] | None = None
) -> tuple[Outcome, list[Record]]:
    """Give the outcome with its records or, if they are too large, a rejection that says so."""
    records = records_for(stage, outcome) if records is None else records
    try:
        check_sizes(records, bus.size_limit)
    except TooLargeError as error:
        outcome = _in_place_of(outcome, stage, str(error))
        records = records_for(stage, outcome)
        check_sizes(records, bus.size_limit)
    return outcome, records


async def publish_outcomes(bus: Bus, stage: str, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Publish outcomes, and give each as it went out."""
    while True:
        pairs = [fitted(bus, stage, outcome) for outcome in outcomes]
        # A refusal lowers the bus's limit, so the next round fits.
        with suppress(TooLargeError):
            if records := [record for _, records in pairs for record in records]:
                await bus.publish(records)
            return [outcome for outcome, _ in pairs]


def _in_place_of(outcome: Outcome, stage: str, cause: str) -> Reject:
    """Reject what is too large, though not for good, since the limit may be raised."""
    permanent = False
    match outcome:
        case Forward(message) | Absorb(updates=[Update(article=FeedRecord() as message), *_]):
            record = rejection(message, stage, "too_large", detail=cause)
        case GiveUp(letter):
            detail = f"The {stage} failed on it, and cannot keep it. {cause} {letter.error}"
            record = Rejected(
                id=letter.id, url=letter.url, stage=stage, reason="too_large", detail=detail
            )
        case Reject(record, permanent):
            record = record.replace(article=None)
    texts = {name: value for name, value in record if isinstance(value, str)}
    cut = {name: text[:MAX_URL_CHARACTERS] for name, text in texts.items()}
    return Reject(record.replace(**cut), permanent)

"""Reading the output topics, on which other programs may have left tombstones or junk."""

import logging
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from newsift_shared.bus import Delivery
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import DeadLetter, FeedRecord, Message, Rejected, Topic, Update

M = TypeVar("M", bound=Message)

OUTPUTS: dict[Topic, type[Message]] = {
    Topic.FEED: FeedRecord,
    Topic.UPDATES: Update,
    Topic.REJECTED: Rejected,
    Topic.DEAD_LETTER: DeadLetter,
}

log = logging.getLogger(__name__)


class Envelope(BaseModel):
    """What every version of an output has."""

    schema_version: int
    id: str


def read_output(kind: type[M], delivery: Delivery) -> M | None:
    """Give the record, or None for junk. One of a newer release is no junk, and is an error."""
    try:
        return kind.model_validate_json(delivery.value)
    except ValidationError:
        place = f"partition {delivery.partition}, offset {delivery.offset}"
    if _is_newer(kind, delivery):
        raise NewsiftError(f"The record at {place} is from a newer newsift. Upgrade to read it.")
    log.warning("Passed over a message that is no %s, at %s.", kind.__name__, place)
    return None


def _is_newer(kind: type[Message], delivery: Delivery) -> bool:
    try:
        envelope = Envelope.model_validate_json(delivery.value)
    except ValidationError:
        return False
    known = kind.model_fields["schema_version"].default
    return envelope.id == delivery.key and envelope.schema_version > known

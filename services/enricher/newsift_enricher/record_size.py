"""Keeping a record within the feed's size limit, by giving up what a reader can make again."""

import logging

from newsift_shared.limits import MAX_FEED_BYTES
from newsift_shared.messages import FeedRecord

# A header's key, and its two lengths.
HEADER_BYTES = 10

log = logging.getLogger(__name__)


def within_limit(record: FeedRecord) -> FeedRecord:
    """Give up the last chunks' vectors, then the chunks, then the last watches, as far as needed."""
    whole = record
    while (size := _size(record)) > MAX_FEED_BYTES:
        if (smaller := _smaller(record)) is None:
            raise ValueError(f"a record of {size:,} bytes is too large for the feed's readers")
        record = smaller
    if record is not whole:
        lost = "watches" if record.watches != whole.watches else "chunks' vectors"
        log.warning("The record %s has no room for all its %s.", record.id, lost)
    return record


def _size(record: FeedRecord) -> int:
    headers = sum(len(match.name.encode()) + HEADER_BYTES for match in record.watches)
    return len(record.encode()) + headers


def _smaller(record: FeedRecord) -> FeedRecord | None:
    if not (chunks := record.enrichment.chunks):
        kept = record.watches[: _fewer(len(record.watches))]
        return record.replace(watches=kept) if record.watches else None
    vectors = sum(chunk.embedding is not None for chunk in chunks)
    bare = [chunk.model_copy(update={"embedding": None}) for chunk in chunks[_fewer(vectors) :]]
    changes = {"chunks": [*chunks[: _fewer(vectors)], *bare] if vectors else None}
    return record.replace(enrichment=record.enrichment.model_copy(update=changes))


def _fewer(count: int) -> int:
    return count * 19 // 20

"""A group's offsets, read and written with Kafka's own requests.

aiokafka takes a failed OffsetFetch for a group that has no offsets, and cannot set how long a
committed offset is kept.
"""

from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

from aiokafka import AIOKafkaClient, errors
from aiokafka.client import CoordinationType
from aiokafka.protocol.commit import OffsetCommitRequest, OffsetFetchRequest

from newsift_shared.bus import Offsets
from newsift_shared.dates import DAY

NO_OFFSET = -1
# The broker's default of 7 days is less than the feed is kept for.
BOOKMARK_SECONDS = 3_650 * DAY

# A client is replaced after any error, so a coordinator that has moved is looked up again.
_coordinators: WeakKeyDictionary[AIOKafkaClient, dict[str, int]] = WeakKeyDictionary()


async def committed(
    client: AIOKafkaClient, group: str, topic: str, partitions: Iterable[int]
) -> Offsets:
    """Give the offsets of the partitions that have one. Only an explicit -1 means none."""
    wanted = list(partitions)
    reply = await _send(client, group, OffsetFetchRequest(group, [(topic, wanted)]))
    _raise_for(reply.error_code, group, topic)
    offsets = {}
    for _, rows in reply.topics:
        for partition, offset, _, code in rows:
            _raise_for(code, group, topic)
            offsets[partition] = offset
    return {each: offsets[each] for each in wanted if offsets[each] != NO_OFFSET}


async def commit_bookmarks(
    client: AIOKafkaClient, group: str, topic: str, offsets: Offsets
) -> None:
    rows = [(partition, offset, "") for partition, offset in offsets.items()]
    outside_the_group = (OffsetCommitRequest.DEFAULT_GENERATION_ID, "")
    lifetime_ms = round(BOOKMARK_SECONDS * 1000)
    request = OffsetCommitRequest(group, *outside_the_group, lifetime_ms, [(topic, rows)])
    for _, results in (await _send(client, group, request)).topics:
        for _, code in results:
            _raise_for(code, group, topic)


async def _send(client: AIOKafkaClient, group: str, request: object) -> Any:
    known = _coordinators.setdefault(client, {})
    if group not in known:
        try:
            known[group] = await client.coordinator_lookup(CoordinationType.GROUP, group)
        except errors.GroupAuthorizationFailedError:
            raise errors.GroupAuthorizationFailedError(group) from None
    return await client.send(known[group], request)


def _raise_for(code: int, group: str, topic: str) -> None:
    if code:
        raise errors.for_code(code)(f"group {group}, topic {topic}")

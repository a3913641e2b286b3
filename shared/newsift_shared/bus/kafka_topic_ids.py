"""Topic ids, which tell a topic from an earlier one of its name. aiokafka does not ask for them."""

from collections.abc import Sequence

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.protocol.api import Request, RequestStruct, Response
from aiokafka.protocol.types import (
    Boolean,
    CompactArray,
    CompactString,
    Int16,
    Int32,
    Int64,
    Schema,
)

from newsift_shared.bus.kafka_clients import inner_client

METADATA, FIRST_WITH_IDS = 3, 10
TEXT, NODES = CompactString("utf-8"), CompactArray(Int32)
UUID = ("id_high", Int64), ("id_low", Int64)


def _rows(*fields: tuple[str, object]) -> CompactArray:
    return CompactArray(*fields, tagged_fields=())


class IdsResponse(Response):  # type: ignore[misc]
    API_KEY, API_VERSION = METADATA, FIRST_WITH_IDS
    PARTITIONS = _rows(
        *(("error", Int16), ("number", Int32), ("leader", Int32), ("epoch", Int32)),
        *(("replicas", NODES), ("in_sync", NODES), ("offline", NODES)),
    )
    TOPICS = _rows(
        *(("error", Int16), ("name", TEXT), *UUID),
        *(("internal", Boolean), ("partitions", PARTITIONS), ("rights", Int32)),
    )
    SCHEMA = Schema(
        ("throttle_time_ms", Int32),
        ("brokers", _rows(("node", Int32), ("host", TEXT), ("port", Int32), ("rack", TEXT))),
        *(("cluster", TEXT), ("controller", Int32), ("topics", TOPICS), ("rights", Int32)),
        tagged_fields=(),
    )


class IdsRequestStruct(RequestStruct):  # type: ignore[misc]
    API_KEY, API_VERSION, RESPONSE_TYPE = METADATA, FIRST_WITH_IDS, IdsResponse
    SCHEMA = Schema(
        ("topics", _rows(*UUID, ("name", TEXT))),
        *(("create", Boolean), ("cluster_rights", Boolean), ("topic_rights", Boolean)),
        tagged_fields=(),
    )


class IdsRequest(Request[IdsRequestStruct]):  # type: ignore[misc]
    API_KEY = METADATA

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def build(self, struct: type[IdsRequestStruct]) -> IdsRequestStruct:
        return struct([(0, 0, name) for name in self.names], False, False, False)


async def topic_ids(admin: AIOKafkaAdminClient, names: Sequence[str]) -> dict[str, str]:
    """Give the id of each topic that exists. It is empty where the broker has none to give."""
    client = inner_client(admin)
    try:
        reply = await client.send(client.get_random_node(), IdsRequest(names))
    except NotImplementedError:
        return {name: "" for name in await admin.list_topics() if name in names}
    ids = {}
    for code, name, high, low, *_ in reply.topics:
        if not code:
            ids[name] = f"{high}.{low}" if high or low else ""
        elif (error := errors.for_code(code)) is not errors.UnknownTopicOrPartitionError:
            raise error(name)
    return ids

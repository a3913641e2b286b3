"""Creating and describing the topics. One that exists is left as it is."""

from collections.abc import Iterable

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from newsift_shared.bus import size_limit
from newsift_shared.bus.kafka_clients import ClientError, topic_name
from newsift_shared.dates import DAY
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Topic
from newsift_shared.settings import Settings

SAFE_REPLICATION = 3
MAX_SIZE, MIN_COPIES = "max.message.bytes", "min.insync.replicas"
# The most that Confluent Cloud and MSK Serverless allow.
MANAGED_MESSAGE_BYTES = 8 * MEGABYTE
REFUSED_CONFIG = (
    errors.PolicyViolationError,
    errors.InvalidConfigurationError,
    errors.InvalidRequestError,
)


def retention_ms(topic: Topic, settings: Settings) -> int:
    if topic in (Topic.DEAD_LETTER, Topic.BACKFILL):
        # These are unfinished work, which may wait for weeks.
        return -1
    finished = topic in (Topic.FEED, Topic.UPDATES, Topic.REJECTED)
    return int((settings.retention if finished else settings.work_retention) * DAY * 1000)


async def create_topics(admin: AIOKafkaAdminClient, settings: Settings) -> None:
    existing = set(await admin.list_topics())
    missing = [topic for topic in Topic if topic_name(settings, topic) not in existing]
    if not missing:
        return
    brokers = len((await admin.describe_cluster())["brokers"])
    copies = settings.replication_factor or min(SAFE_REPLICATION, brokers)
    choices = {topic_name(settings, each): _configs(each, settings, copies) for each in missing}
    while choices:
        reply = await admin.create_topics(
            [
                NewTopic(name, settings.partitions, copies, topic_configs=configs.pop(0))
                for name, configs in choices.items()
            ]
        )
        for name, code, *detail in reply.topic_errors:
            error = errors.for_code(code)
            if error.retriable:
                raise error(name)
            if error in (errors.NoError, errors.TopicAlreadyExistsError):
                del choices[name]
            elif error not in REFUSED_CONFIG or not choices[name]:
                raise NewsiftError(f"Kafka will not create {name}: {error.__name__} {detail}")


def _configs(topic: Topic, settings: Settings, copies: int) -> list[dict[str, str]]:
    """Give the settings to try, best first. Managed services cap some, and forbid others."""
    needed = {"cleanup.policy": "delete", "retention.ms": retention_ms(topic, settings)}
    sizes = [{MAX_SIZE: size_limit(topic) + MEGABYTE}, {MAX_SIZE: MANAGED_MESSAGE_BYTES}, {}]
    return [
        {name: str(value) for name, value in (needed | in_sync | size).items()}
        for in_sync in ({MIN_COPIES: max(1, copies - 1)}, {})
        for size in sizes
    ]


async def partitions_of(admin: AIOKafkaAdminClient, names: Iterable[str]) -> dict[str, list[int]]:
    partitions = {}
    for described in await admin.describe_topics(list(names)):
        name, error = described["topic"], errors.for_code(described["error_code"])
        if error is errors.UnknownTopicOrPartitionError:
            raise ClientError(
                f"there is no topic {name}; start a service, with --skip-lost if it was deleted"
            )
        if error is not errors.NoError:
            raise error(name)
        partitions[name] = [each["partition"] for each in described["partitions"]]
    return partitions


async def message_sizes(admin: AIOKafkaAdminClient, settings: Settings) -> dict[Topic, int]:
    """Give max.message.bytes for each topic whose settings may be read."""
    topics = {topic_name(settings, topic): topic for topic in Topic}
    asked = [ConfigResource(ConfigResourceType.TOPIC, name, {MAX_SIZE: None}) for name in topics]
    (reply,) = await admin.describe_configs(asked)
    return {
        topics[name]: int(value)
        for *_, name, entries in reply.resources
        for key, value, *_ in entries
        if key == MAX_SIZE and value
    }

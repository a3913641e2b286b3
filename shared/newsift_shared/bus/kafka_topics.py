"""Creating the topics. One that exists is left as it is."""

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from newsift_shared.bus import size_limit
from newsift_shared.bus.kafka_clients import topic_name
from newsift_shared.dates import DAY
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Topic
from newsift_shared.settings import Settings

SAFE_REPLICATION = 3


def retention_ms(topic: Topic, settings: Settings) -> int:
    if topic in (Topic.DEAD_LETTER, Topic.BACKFILL):
        # These are unfinished work, which may wait for weeks.
        return -1
    finished = topic in (Topic.FEED, Topic.REJECTED)
    return int((settings.retention if finished else settings.work_retention) * DAY * 1000)


async def create_topics(admin: AIOKafkaAdminClient, settings: Settings) -> None:
    existing = set(await admin.list_topics())
    missing = [topic for topic in Topic if topic_name(settings, topic) not in existing]
    if not missing:
        return
    brokers = len((await admin.describe_cluster())["brokers"])
    copies = settings.replication_factor or min(SAFE_REPLICATION, brokers)
    reply = await admin.create_topics([_new_topic(topic, settings, copies) for topic in missing])
    for name, code, *detail in reply.topic_errors:
        error = errors.for_code(code)
        if error.retriable:
            raise error(name)
        if error not in (errors.NoError, errors.TopicAlreadyExistsError):
            raise NewsiftError(f"Kafka will not create {name}: {error.__name__} {detail}")


def _new_topic(topic: Topic, settings: Settings, copies: int) -> NewTopic:
    configs = {
        "cleanup.policy": "delete",
        "max.message.bytes": size_limit(topic) + MEGABYTE,
        "min.insync.replicas": max(1, copies - 1),
        "retention.ms": retention_ms(topic, settings),
    }
    return NewTopic(
        topic_name(settings, topic),
        settings.partitions,
        copies,
        topic_configs={name: str(value) for name, value in configs.items()},
    )

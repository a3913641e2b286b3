"""What only Kafka has: retention that can outrun a stage, clients that break, and logins."""

import asyncio
import signal

import pytest
import trustme
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, errors
from confluent_kafka import OFFSET_END, TopicPartition
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)
from cryptography.hazmat.primitives import serialization as keys

from newsift_shared.bus import LostMessagesError, Record, kafka_clients
from newsift_shared.bus.kafka import open_kafka
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Topic
from newsift_shared.settings import Settings
from tests.support import newsift, settles_at
from tools import servers

PASSWORD = "correct-horse"


async def next_batch(subscription):
    async with asyncio.timeout(60):
        while not (batch := await subscription.poll(10, 0.1)):
            pass
    return batch


async def first_batch(bus):
    async with bus.subscribe(Topic.PAGES, "extractor") as subscription:
        batch = await next_batch(subscription)
        assert await subscription.commit(batch, [])
    return [delivery.value for delivery in batch]


async def values(bus, topic):
    return [delivery.value async for delivery in bus.read(topic)]


async def test_messages_lost_to_retention_are_an_error_until_skipped(cluster_settings):
    async with open_kafka(cluster_settings) as bus:
        await bus.publish([Record(Topic.PAGES, "key", b"old")] * 3)
        admin = AdminClient({"bootstrap.servers": cluster_settings.kafka})
        everything = TopicPartition(f"{cluster_settings.prefix}.pages", 0, OFFSET_END)
        for deletion in admin.delete_records([everything]).values():
            deletion.result()
        await bus.publish([Record(Topic.PAGES, "key", b"new")])
        with pytest.raises(LostMessagesError, match=r"3 offsets.*--skip-lost"):
            await first_batch(bus)
    async with open_kafka(cluster_settings.model_copy(update={"skip_lost": True})) as bus:
        assert await first_batch(bus) == [b"new"]


@pytest.fixture
def slow_sends(monkeypatch):
    """The broker answers each send before the next, as it may when a batch is large."""
    send = AIOKafkaProducer.send

    async def send_and_hear_back(*arguments):
        acknowledgement = await send(*arguments)
        await asyncio.wait([acknowledgement])
        return acknowledgement

    monkeypatch.setattr(AIOKafkaProducer, "send", send_and_hear_back)


async def test_a_producer_fenced_between_two_sends_redoes_its_batch(cluster_settings, slow_sends):
    outputs = [Record(Topic.ARTICLES, "key", b"first"), Record(Topic.ARTICLES, "key", b"second")]
    async with open_kafka(cluster_settings) as bus:
        await bus.publish([Record(Topic.PAGES, "key", b"page")])
        async with bus.subscribe(Topic.PAGES, "extractor") as subscription:
            batch = await next_batch(subscription)
            rival = kafka_clients.new_producer(cluster_settings, f"{subscription.group}.0")
            await kafka_clients.discard(await kafka_clients.started(rival))
            assert not await subscription.commit(batch, outputs)
            assert await next_batch(subscription) == batch
            assert await subscription.commit(batch, outputs)
        await settles_at([b"first", b"second"], values, bus, Topic.ARTICLES)


def fail_once(monkeypatch, owner, name, error):
    async def fail(*arguments, **options):
        monkeypatch.setattr(owner, name, original)
        raise error

    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, fail)


@pytest.mark.parametrize("error", [errors.ConsumerStoppedError, TypeError, asyncio.CancelledError])
async def test_a_client_is_replaced_whatever_it_raises(cluster_settings, monkeypatch, error):
    async with open_kafka(cluster_settings) as bus:
        fail_once(monkeypatch, AIOKafkaProducer, "send", error)
        await bus.publish([Record(Topic.PAGES, "key", b"page")])
        async with bus.subscribe(Topic.PAGES, "extractor") as subscription:
            fail_once(monkeypatch, AIOKafkaConsumer, "getmany", error)
            batch = await next_batch(subscription)
            fail_once(monkeypatch, AIOKafkaProducer, "commit_transaction", error)
            assert not await subscription.commit(batch, [Record(Topic.ARTICLES, "key", b"lost")])
            assert await next_batch(subscription) == batch
            assert await subscription.commit(batch, [Record(Topic.ARTICLES, "key", b"kept")])
        await settles_at([b"kept"], values, bus, Topic.ARTICLES)


@pytest.mark.parametrize("brokers", ["127.0.0.1:port", "127.0.0.1:99999", "[::1", "127.0.0.1:1,"])
async def test_a_mistyped_broker_is_an_error_and_no_outage(brokers):
    with pytest.raises(NewsiftError, match=r"NEWSIFT_KAFKA.*host:port"):
        async with open_kafka(Settings(kafka=brokers), max_wait=0):
            pass


@pytest.fixture(scope="module")
def locked_kafka(kafka_installed, tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("locked-kafka"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    key = certificate.private_key_pem.bytes()
    (folder / "server.pem").write_bytes(pkcs8(key) + certificate.cert_chain_pems[0].bytes())
    port, inner, controller = (servers.free_port() for _ in range(3))
    login = "org.apache.kafka.common.security"
    properties = {
        "listeners": f"SASL_SSL://127.0.0.1:{port},PLAINTEXT://127.0.0.1:{inner},"
        f"CONTROLLER://127.0.0.1:{controller}",
        "listener.security.protocol.map": "SASL_SSL:SASL_SSL,PLAINTEXT:PLAINTEXT,"
        "CONTROLLER:PLAINTEXT",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": "server.pem",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f"{login}.plain.PlainLoginModule "
        f'required user_newsift="{PASSWORD}";',
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": f"{login}.scram.ScramLoginModule "
        "required;",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
    }
    scram = ["--add-scram", f"SCRAM-SHA-512=[name=newsift,password={PASSWORD}]"]
    server = servers.kafka_server(folder, port, controller, properties, scram)
    server.start()
    yield {"kafka": server.address, "kafka_ca_file": folder / "ca.pem", "kafka_username": "newsift"}
    server.stop(signal.SIGKILL)


def pkcs8(pem):
    key = keys.load_pem_private_key(pem, None)
    return key.private_bytes(keys.Encoding.PEM, keys.PrivateFormat.PKCS8, keys.NoEncryption())


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
async def test_tls_and_sasl(locked_kafka, mechanism, prefix):
    settings = Settings(
        **locked_kafka, kafka_sasl=mechanism, kafka_password=PASSWORD, prefix=prefix, partitions=1
    )
    async with open_kafka(settings, max_wait=60) as bus:
        await bus.publish([Record(Topic.PAGES, "key", b"sealed")])
        assert await first_batch(bus) == [b"sealed"]


def take_away_rights(settings, kind, name):
    """A resource without a rule is open to all. With one, it is open to those named in it."""
    admin = AdminClient(
        {
            "bootstrap.servers": settings.kafka,
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(settings.kafka_ca_file),
            "sasl.mechanism": "PLAIN",
            "sasl.username": "newsift",
            "sasl.password": PASSWORD,
        }
    )
    only_to_look = ("User:newsift", "*", AclOperation.DESCRIBE, AclPermissionType.ALLOW)
    rule = AclBinding(kind, f"{settings.prefix}.{name}", ResourcePatternType.LITERAL, *only_to_look)
    admin.create_acls([rule])[rule].result()


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (ResourceType.TOPIC, "articles"),
        (ResourceType.TOPIC, "pages"),
        (ResourceType.GROUP, "extractor"),
        (ResourceType.TRANSACTIONAL_ID, "extractor.0"),
    ],
)
async def test_a_missing_right_is_an_error_and_no_outage(
    locked_kafka, prefix, slow_sends, kind, name
):
    login = {"kafka_sasl": "PLAIN", "kafka_password": PASSWORD}
    settings = Settings(**locked_kafka, **login, prefix=prefix, partitions=1)
    async with open_kafka(settings, max_wait=60) as bus:
        take_away_rights(settings, kind, name)
        with pytest.raises(NewsiftError, match=rf"Kafka refuses.*Authorization.*{prefix}.{name}"):
            async with bus.subscribe(Topic.PAGES, "extractor") as subscription, asyncio.timeout(40):
                while True:
                    await bus.publish([Record(Topic.PAGES, "key", b"page")])
                    batch = await next_batch(subscription)
                    await subscription.commit(batch, [Record(Topic.ARTICLES, "key", b"out")] * 2)


@pytest.mark.parametrize("fault", [{"kafka_password": "wrong-horse"}, {"kafka_ca_file": None}])
async def test_a_wrong_login_or_certificate_is_named_without_the_secret(
    locked_kafka, fault, caplog
):
    given = {**locked_kafka, "kafka_tls": True, "kafka_sasl": "PLAIN", "kafka_password": PASSWORD}
    with pytest.raises(NewsiftError, match=r"(?i)authentication|certificate") as raised:
        async with open_kafka(Settings(**{**given, **fault}), max_wait=1):
            pass
    assert "horse" not in str(raised.value) + caplog.text


def test_a_service_without_kafka_says_what_to_set():
    done = newsift("serve", "crawler", check=False)
    assert done.returncode == 1
    assert "NEWSIFT_KAFKA" in done.stderr

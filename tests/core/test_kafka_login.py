"""Kafka behind TLS, SASL, client certificates and ACLs."""

import asyncio
import base64
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import trustme
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    AdminClient,
    NewTopic,
    ResourcePatternType,
    ResourceType,
)
from cryptography.hazmat.primitives import serialization as keys

from newsift_shared.bus import Record
from newsift_shared.bus.kafka import open_kafka
from newsift_shared.bus.kafka_login import connection_options
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Page, Topic
from newsift_shared.runner.records import publish_outcomes
from newsift_shared.runner.stage import Forward, Reject
from newsift_shared.settings import Settings
from tests.core.support import first_batch, next_batch, values
from tests.support import settles_at
from tools import servers

PASSWORD = "correct-horse"


@pytest.fixture(scope="module")
def locked(kafka_installed, tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("locked-kafka"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    certificate = authority.issue_cert("127.0.0.1")
    key = certificate.private_key_pem.bytes()
    (folder / "server.pem").write_bytes(pkcs8(key) + certificate.cert_chain_pems[0].bytes())
    port, mutual, inner, controller = (servers.free_port() for _ in range(4))
    login = "org.apache.kafka.common.security"
    properties = {
        "listeners": f"SASL_SSL://127.0.0.1:{port},PLAINTEXT://127.0.0.1:{inner},"
        f"SSL://127.0.0.1:{mutual},CONTROLLER://127.0.0.1:{controller}",
        "listener.security.protocol.map": "SASL_SSL:SASL_SSL,PLAINTEXT:PLAINTEXT,"
        "SSL:SSL,CONTROLLER:PLAINTEXT",
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": "server.pem",
        "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.ssl.ssl.client.auth": "required",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": "ca.pem",
        "listener.name.sasl_ssl.oauthbearer.sasl.jaas.config": f"{login}.oauthbearer."
        'OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="broker";',
        # With this, the broker closes a connection when its token ends.
        "listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms": 3_600_000,
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f"{login}.plain.PlainLoginModule "
        f'required user_newsift="{PASSWORD}";',
        "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": f"{login}.scram.ScramLoginModule "
        "required;",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "allow.everyone.if.no.acl.found": "true",
    }
    scram = ["--add-scram", f"SCRAM-SHA-512=[name=newsift,password={PASSWORD}]"]
    server = servers.kafka_server(folder, port, controller, properties, scram)
    with servers.running(server):
        yield SimpleNamespace(
            sasl=server.address,
            mutual_tls=f"127.0.0.1:{mutual}",
            ca_file=folder / "ca.pem",
            authority=authority,
        )


@pytest.fixture
def locked_kafka(locked):
    return {"kafka": locked.sasl, "kafka_ca_file": locked.ca_file, "kafka_username": "newsift"}


def pkcs8(pem, encryption=None):
    key = keys.load_pem_private_key(pem, None)
    form = (keys.Encoding.PEM, keys.PrivateFormat.PKCS8, encryption or keys.NoEncryption())
    return key.private_bytes(*form)


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
async def test_tls_and_sasl(locked_kafka, mechanism, prefix):
    settings = Settings(
        **locked_kafka, kafka_sasl=mechanism, kafka_password=PASSWORD, prefix=prefix, partitions=1
    )
    async with open_kafka(settings, max_wait=60) as bus:
        await bus.publish([Record(Topic.PAGES, "key", b"sealed")])
        assert await first_batch(bus) == [b"sealed"]


def admin_for(settings):
    return AdminClient(
        {
            "bootstrap.servers": settings.kafka,
            "security.protocol": "SASL_SSL",
            "ssl.ca.location": str(settings.kafka_ca_file),
            "sasl.mechanism": "PLAIN",
            "sasl.username": "newsift",
            "sasl.password": PASSWORD,
        }
    )


def take_away_rights(settings, kind, name, *kept):
    """A resource without a rule is open to all. With one, it is open to those named in it."""
    admin = admin_for(settings)
    resource = (kind, f"{settings.prefix}.{name}", ResourcePatternType.LITERAL)
    rules = [
        AclBinding(*resource, "User:newsift", "*", right, AclPermissionType.ALLOW)
        for right in (AclOperation.DESCRIBE, *kept)
    ]
    for created in admin.create_acls(rules).values():
        created.result()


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


@pytest.fixture(params=["one file", "two files", "locked key"])
def client_certificate(request, locked, tmp_path):
    certificate, given = locked.authority.issue_cert("newsift"), {}
    key, chain = certificate.private_key_pem.bytes(), certificate.cert_chain_pems[0].bytes()
    if request.param == "locked key":
        key = pkcs8(key, keys.BestAvailableEncryption(PASSWORD.encode()))
        given["kafka_key_password"] = PASSWORD
    if request.param == "one file":
        chain += key
    else:
        (tmp_path / "key.pem").write_bytes(key)
        given["kafka_key_file"] = tmp_path / "key.pem"
    (tmp_path / "client.pem").write_bytes(chain)
    return {"kafka_cert_file": tmp_path / "client.pem", **given}


async def test_a_client_certificate(locked, client_certificate, prefix):
    place = {"kafka": locked.mutual_tls, "kafka_ca_file": locked.ca_file, "prefix": prefix}
    async with open_kafka(Settings(**place, **client_certificate, partitions=1), 60) as bus:
        await bus.publish([Record(Topic.PAGES, "key", b"sealed")])
        assert await first_batch(bus) == [b"sealed"]
    with pytest.raises(NewsiftError, match=r"(?i)certificate"):
        async with open_kafka(Settings(**place), max_wait=0):
            pass


def unsigned_token(seconds, user="newsift"):
    """Give a JWT of the kind that a broker's built-in validator takes."""
    parts = [{"alg": "none"}, {"sub": user, "iat": time.time() - 1, "exp": time.time() + seconds}]
    encoded = (base64.urlsafe_b64encode(json.dumps(each).encode()) for each in parts)
    return "".join(f"{each.decode().rstrip('=')}." for each in encoded)


@pytest.fixture
def token_endpoint():
    requests, login = [], base64.b64encode(f"newsift:{PASSWORD}".encode()).decode()

    class Grants(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
            self.send_response(200 if self.headers["Authorization"] == f"Basic {login}" else 401)
            self.end_headers()
            grant = {"access_token": unsigned_token(2), "expires_in": 2}
            self.wfile.write(json.dumps(grant).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Grants) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/token", requests
        server.shutdown()


async def test_oauth_goes_on_past_the_end_of_a_token(locked_kafka, token_endpoint, prefix):
    url, requests = token_endpoint
    given = {**locked_kafka, "kafka_sasl": "OAUTHBEARER", "kafka_token_url": url, "prefix": prefix}
    given |= {"kafka_token_scope": "news", "kafka_token_extensions": "logicalCluster=a=b"}
    async with open_kafka(Settings(**given, kafka_password=PASSWORD, partitions=1), 60) as bus:
        async with bus.subscribe(Topic.PAGES, "extractor") as subscription:
            for value in (b"early", b"late"):
                await asyncio.sleep(2.5 * (value == b"late"))
                await bus.publish([Record(Topic.PAGES, "key", value)])
                output = [Record(Topic.ARTICLES, "key", value)]
                while not await subscription.commit(await next_batch(subscription), output):
                    if not await bus.lag(Topic.PAGES, "extractor"):
                        break
        await settles_at([b"early", b"late"], values, bus, Topic.ARTICLES)
    assert len(requests) > 1
    assert set(requests) == {"grant_type=client_credentials&scope=news"}
    with pytest.raises(NewsiftError, match="refused the client id") as raised:
        async with open_kafka(Settings(**given, kafka_password="wrong-horse")):
            pass
    assert "horse" not in str(raised.value)


async def test_oauth_with_a_token_file(locked_kafka, tmp_path, prefix, caplog):
    (file := tmp_path / "token").write_text(expired := unsigned_token(-0.5))
    given = {"kafka_sasl": "OAUTHBEARER", "kafka_token_file": file, "prefix": prefix}
    settings = Settings(**locked_kafka, **given, partitions=1)
    with pytest.raises(NewsiftError, match="token") as raised:
        async with open_kafka(settings, max_wait=0):
            pass
    assert expired not in str(raised.value) + caplog.text
    file.write_text(unsigned_token(600) + "\r\n")
    async with open_kafka(settings, max_wait=60) as bus:
        await bus.publish([Record(Topic.PAGES, "key", b"sealed")])
        assert await values(bus, Topic.PAGES) == [b"sealed"]


OAUTH = {"kafka_sasl": "OAUTHBEARER", "kafka_username": "newsift", "kafka_password": PASSWORD}


@pytest.mark.parametrize(
    ("given", "named"),
    [
        ({"kafka_sasl": "PLAIN"}, "KAFKA_PASSWORD"),
        (OAUTH, "TOKEN_URL"),
        ({"kafka_token_file": __file__}, "OAUTHBEARER"),
        ({**OAUTH, "kafka_token_url": "http://login.example/token"}, "https"),
        ({"kafka_key_file": __file__}, "CERT_FILE"),
        ({"kafka_cert_file": __file__}, "PEM certificate"),
        ({"kafka_ca_file": __file__}, "CA_FILE"),
    ],
)
def test_an_incomplete_login_is_named(given, named):
    with pytest.raises(NewsiftError, match=named):
        connection_options(Settings(kafka="127.0.0.1:1", **given))


async def test_a_size_limit_that_may_not_be_read_is_learnt_from_a_refusal(locked_kafka, prefix):
    login = {"kafka_sasl": "PLAIN", "kafka_password": PASSWORD}
    settings = Settings(**locked_kafka, **login, prefix=prefix, partitions=1)
    admin, name = admin_for(settings), f"{prefix}.pages"
    admin.create_topics([NewTopic(name, 1)])[name].result()
    take_away_rights(settings, ResourceType.TOPIC, "pages", AclOperation.READ, AclOperation.WRITE)
    pages = [Page(id=str(size), text="x" * size) for size in (10, 3_000_000, 2_000_000, 900_000)]
    async with open_kafka(settings, max_wait=60) as bus:
        assert bus.size_limit(Topic.PAGES) > 3_000_000
        sent = await publish_outcomes(bus, "crawler", [*map(Forward, pages)])
        assert [type(each) for each in sent] == [Forward, Reject, Reject, Forward]
        assert {each.key async for each in bus.read(Topic.PAGES)} == {"10", "900000"}
        assert {each.key async for each in bus.read(Topic.REJECTED)} == {"3000000", "2000000"}

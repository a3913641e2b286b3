"""Real servers, started once for the whole run. Each test has a prefix of its own on them."""

import uuid

import pytest
from hypothesis import settings as hypothesis_settings

from newsift_shared.backend import open_backend
from newsift_shared.database import open_database
from newsift_shared.settings import Settings
from newsift_shared.state.redis import open_redis
from newsift_shared.state.sqlite import SqliteState
from tests.support import missing, require
from tools import servers
from tools.cluster import open_cluster
from tools.deployment_tools import VALKEY, folder_for

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    require("redis-server")
    server = servers.redis_server(tmp_path_factory.mktemp("redis"), servers.free_port())
    with servers.running(server):
        yield f"redis://{server.address}"


@pytest.fixture(scope="session")
def valkey():
    return require(folder_for(VALKEY) / "valkey-server")


@pytest.fixture(scope="session")
def valkey_url(valkey, tmp_path_factory):
    server = servers.redis_server(
        tmp_path_factory.mktemp("valkey"), servers.free_port(), program=valkey
    )
    with servers.running(server):
        yield f"redis://{server.address}"


@pytest.fixture(scope="session")
def kafka_installed():
    require("java")
    if not servers.KAFKA_JARS.exists():
        missing("Maven, then Kafka with `python -m tools.servers install`,")


@pytest.fixture(scope="session")
def kafka_address(kafka_installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kafka")
    server = servers.kafka_server(folder, servers.free_port(), servers.free_port())
    with servers.running(server):
        yield server.address


@pytest.fixture
def prefix():
    return f"test-{uuid.uuid4().hex[:8]}"


@pytest.fixture(params=["sqlite", "redis"])
def state_settings(request, tmp_path, prefix):
    if request.param == "sqlite":
        return Settings(data_dir=tmp_path / "data")
    return Settings(redis=request.getfixturevalue(f"{request.param}_url"), prefix=prefix)


@pytest.fixture
async def state(state_settings):
    if "redis" in state_settings.model_fields_set:
        async with open_redis(state_settings) as state:
            yield state
    else:
        with open_database(state_settings.data_dir) as db:
            yield SqliteState(db)


@pytest.fixture
def cluster_settings(kafka_address, redis_url, prefix):
    return Settings(
        kafka=kafka_address, redis=redis_url, prefix=prefix, partitions=1, group_timeout=6
    )


@pytest.fixture(params=["folder", "cluster"])
def backend_settings(request, tmp_path):
    if request.param == "folder":
        return Settings(data_dir=tmp_path / "data")
    return request.getfixturevalue("cluster_settings")


@pytest.fixture
async def backend(backend_settings):
    async with open_backend(backend_settings, max_wait=60) as backend:
        yield backend


@pytest.fixture
def cluster(tmp_path, kafka_address, redis_url):
    with open_cluster(tmp_path / "cluster", kafka_address, redis_url) as cluster:
        yield cluster

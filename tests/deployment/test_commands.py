"""What the containers would start, started on loopback without them."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from newsift_shared.backend import open_backend
from newsift_shared.bus import Record
from newsift_shared.messages import Topic
from newsift_shared.settings import Settings
from tests.support import require
from tools import servers
from tools.cluster import wait_until


@pytest.fixture
def shipped_kafka(compose, kafka_installed, tmp_path):
    ports = {shipped: servers.free_port() for shipped in ("19092", "9092", "9093")}
    # The image turns KAFKA_LOG_DIRS into log.dirs, and so on.
    properties = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): re.sub(
            r"[\w.]*:(\d+)", lambda found: f"127.0.0.1:{ports[found[1]]}", value
        )
        for name, value in compose["kafka"]["environment"].items()
    }
    properties["log.dirs"] = "data"
    server = servers.kafka_server(tmp_path / "kafka", ports["9092"], ports["9093"], properties)
    server.start()
    yield server.address
    server.stop(signal.SIGKILL)


@pytest.fixture
def shipped_redis(compose, tmp_path):
    require("redis-server")
    port = servers.free_port()
    command = [*compose["redis"]["command"], "--bind", "127.0.0.1", "--port", str(port)]
    server = servers.Server(tmp_path, port, command)
    server.start()
    yield f"redis://{server.address}"
    server.stop(signal.SIGKILL)


async def test_the_servers_accept_their_settings_and_newsift_accepts_them(
    shipped_kafka, shipped_redis
):
    async with open_backend(Settings(kafka=shipped_kafka, redis=shipped_redis), 60) as backend:
        await backend.bus.publish([Record(Topic.URLS, "key", b"value")])
        assert await backend.bus.lag(Topic.URLS, "crawler") == 1
        assert "always" in str(await backend.state.call("CONFIG", "GET", "appendfsync"))


def test_the_review_page_makes_its_own_token_and_asks_for_it(compose, cluster, tmp_path):
    review, port = compose["review"], str(servers.free_port())
    local = {"0.0.0.0": "127.0.0.1", "8080": port}
    words = [*review["entrypoint"], *review["command"]]
    command = [local.get(word, word).replace("$$", "$") for word in words]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = {**cluster.env, "PATH": path, "NEWSIFT_DATA_DIR": str(tmp_path)}
    check = [sys.executable, "-c", review["healthcheck"]["test"][-1].replace("8080", port)]
    with subprocess.Popen(command, cwd=tmp_path, env=env) as process:
        try:
            wait_until(lambda: servers.listening(int(port)) or process.poll(), "the review page")
            assert subprocess.run(check).returncode == 0
            token = (tmp_path / "review-token").read_text().strip()
            address = f"http://127.0.0.1:{port}/"
            with httpx2.Client(trust_env=False, follow_redirects=True) as client:
                assert client.get(address).is_client_error
                assert client.get(address, params={"token": token}).is_success
        finally:
            process.kill()

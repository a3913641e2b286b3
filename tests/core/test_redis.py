"""What only Redis has: settings that lose data, logins, and restarts."""

import asyncio
import signal
from contextlib import contextmanager

import pytest
import trustme

from newsift_shared.errors import NewsiftError
from newsift_shared.ops.health import HEALTH
from newsift_shared.settings import Settings
from newsift_shared.state import Put
from newsift_shared.state.redis import open_redis
from tests.support import require
from tools import servers


@contextmanager
def running(folder, *options, port=None):
    require("redis-server")
    server = servers.redis_server(folder / "redis", port or servers.free_port(), *map(str, options))
    server.start()
    try:
        yield server
    finally:
        server.stop(signal.SIGKILL)


@pytest.mark.parametrize(
    ("options", "fault"),
    [(["--appendonly", "no"], "appendonly"), (["--maxmemory-policy", "volatile-lru"], "evict")],
)
async def test_a_redis_that_can_lose_keys_is_refused_unless_allowed(tmp_path, options, fault):
    with running(tmp_path, *options) as server:
        with pytest.raises(NewsiftError, match=fault):
            async with open_redis(Settings(redis=server.address)):
                pass
        async with open_redis(Settings(redis=server.address, allow_unsafe_redis=True)) as state:
            assert await state.apply([Put("key", b"value")])


async def test_tls_and_a_password(tmp_path):
    authority, port = trustme.CA(), servers.free_port()
    ca, pem = tmp_path / "ca.pem", tmp_path / "server.pem"
    authority.cert_pem.write_to_path(ca)
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    tls = ["--port", 0, "--tls-port", port, "--tls-cert-file", pem, "--tls-key-file", pem]
    with running(tmp_path, *tls, "--tls-auth-clients", "no", "--requirepass", "horse", port=port):
        given = {"redis": f"rediss://127.0.0.1:{port}", "redis_ca_file": ca}
        async with open_redis(Settings(**given, redis_password="horse")) as state:
            assert await state.apply([Put("key", b"value")])
        with pytest.raises(NewsiftError, match="password") as raised:
            async with open_redis(Settings(**given, redis_password="wrong-horse")):
                pass
        assert "horse" not in str(raised.value)


async def test_a_crash_of_redis_is_waited_out_and_loses_nothing(tmp_path):
    with running(tmp_path) as server:
        async with open_redis(Settings(redis=server.address)) as state:
            await state.apply([Put("key", b"value")])
            server.stop(signal.SIGKILL)
            reading = asyncio.create_task(state.get(["key"]))
            async with asyncio.timeout(60):
                while "Redis" not in HEALTH.missing_servers:
                    await asyncio.sleep(0.05)
            server.start()
            assert await reading == [b"value"]
            assert "Redis" not in HEALTH.missing_servers


async def test_state_of_a_newer_release_is_refused(redis_url, prefix):
    settings = Settings(redis=redis_url, prefix=prefix)
    async with open_redis(settings) as state:
        await state.apply([Put("version", b"999")])
    with pytest.raises(NewsiftError, match="newer newsift"):
        async with open_redis(settings):
            pass

"""What only Redis has: settings that lose data, logins, and restarts."""

import asyncio
import signal
from contextlib import contextmanager

import pytest
import trustme

from newsift_shared.errors import NewsiftError
from newsift_shared.ops.health import HEALTH
from newsift_shared.settings import Settings
from newsift_shared.state import LostStateError, Put
from newsift_shared.state.redis import open_redis
from newsift_shared.state.redis_address import RedisAddress
from tests.core.support import until
from tests.support import require
from tools import servers
from tools.deployment_tools import OLD_REDIS, folder_for
from tools.sentinel import ask


@contextmanager
def running(folder, *options, port=None, program="redis-server"):
    place = (folder / "redis", port or servers.free_port())
    server = servers.redis_server(*place, *map(str, options), program=require(program))
    with servers.running(server):
        yield server


NO_LOG, LAZY = ["--appendonly", "no"], ["--appendfsync", "everysec"]
EVICTING = ["--maxmemory-policy", "volatile-lru"]


@pytest.mark.parametrize(
    ("options", "needed"),
    [
        (NO_LOG, {"allow_unsafe_redis"}),
        (EVICTING, {"allow_redis_eviction"}),
        (NO_LOG + EVICTING, {"allow_unsafe_redis", "allow_redis_eviction"}),
        (["--rename-command", "CONFIG", ""], set()),
    ],
)
async def test_each_way_to_lose_keys_needs_its_own_consent(tmp_path, options, needed):
    def settings(consents):
        return Settings(redis=server.address, **dict.fromkeys(consents, True))

    with running(tmp_path, *options) as server:
        for withheld in needed:
            with pytest.raises(NewsiftError, match=withheld.replace("_", "-")):
                async with open_redis(
                    settings({"allow_unsafe_redis", "allow_redis_eviction"} - {withheld})
                ):
                    pass
        async with open_redis(settings(needed)) as state:
            assert await state.apply([Put("key", b"value")])


@pytest.mark.parametrize(
    ("options", "consent", "warned"), [(LAZY, False, True), (LAZY, True, False), ([], False, False)]
)
async def test_a_redis_that_syncs_late_is_used_with_a_warning(
    tmp_path, caplog, options, consent, warned
):
    with running(tmp_path, *options) as server:
        async with open_redis(Settings(redis=server.address, allow_unsafe_redis=consent)) as state:
            assert await state.apply([Put("key", b"value")])
    assert ("appendfsync everysec" in caplog.text) == warned


async def test_an_old_redis_is_told_the_least_version(tmp_path):
    with (
        running(tmp_path, program=folder_for(OLD_REDIS) / "redis-server") as server,
        pytest.raises(NewsiftError, match=r"Redis 7\.0 or later, or Valkey.*Redis 6\.2"),
    ):
        async with open_redis(Settings(redis=server.address)):
            pass


@pytest.mark.parametrize(
    "url", ["redis://:horse@h:port", "redis+sentinel://:horse@h", "redis+sentinel://h:1,/name"]
)
def test_a_mistyped_url_is_named_without_its_password(url):
    with pytest.raises(NewsiftError, match="NEWSIFT_REDIS is not a URL") as raised:
        RedisAddress.of(Settings(redis=url))
    assert "horse" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "value", "mended"), [("maxmemory", 1, 0), ("min-replicas-to-write", 1, 0)]
)
async def test_refused_writes_are_waited_out_and_show_while_reads_work(
    tmp_path, name, value, mended, monkeypatch
):
    monkeypatch.setattr(HEALTH, "serving", True)
    with running(tmp_path) as server:
        async with open_redis(Settings(redis=server.address)) as state:
            ask(server, "CONFIG", "SET", name, value)
            writing = asyncio.create_task(state.apply([Put("key", b"value")]))
            await until(lambda: not HEALTH.ready())
            async with open_redis(Settings(redis=server.address)) as command:
                assert await command.get(["key"]) == [None]
            assert not HEALTH.ready() and HEALTH.alive()
            ask(server, "CONFIG", "SET", name, mended)
            assert await writing and HEALTH.ready()


async def test_a_flush_stops_all_writes(tmp_path):
    with running(tmp_path) as server:
        async with open_redis(Settings(redis=server.address)) as state:
            ask(server, "FLUSHALL")
            with pytest.raises(LostStateError, match="--skip-lost"):
                await state.apply([Put("key", b"value")])
        assert ask(server, "DBSIZE") == 0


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
            await until(lambda: HEALTH.waiting_calls["Redis"])
            server.start()
            assert await reading == [b"value"]
            assert not HEALTH.waiting_calls["Redis"]


async def test_state_of_a_newer_release_is_refused(redis_url, prefix):
    settings = Settings(redis=redis_url, prefix=prefix)
    async with open_redis(settings) as state:
        await state.apply([Put("version", b"999")])
    with pytest.raises(NewsiftError, match="newer newsift"):
        async with open_redis(settings):
            pass


async def test_a_redis_that_is_still_loading_is_waited_for_and_not_refused(tmp_path):
    slowly = ["--key-load-delay", 500, "--loading-process-events-interval-bytes", 1024]
    with running(tmp_path) as server:
        async with open_redis(Settings(redis=server.address)) as state:
            await state.apply([Put(str(number), b"value") for number in range(3000)])
        ask(server, "BGREWRITEAOF")
        await until(lambda: not ask(server, "INFO")["aof_rewrite_in_progress"])
    with running(tmp_path, *slowly, port=server.port) as server:
        assert ask(server, "INFO")["loading"]
        async with open_redis(Settings(redis=server.address), max_wait=60) as state:
            assert await state.get(["2999"]) == [b"value"]

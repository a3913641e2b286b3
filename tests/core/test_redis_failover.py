"""No confirmed write is lost, and none is made twice, when another server becomes the primary."""

import asyncio
import signal
from contextlib import asynccontextmanager

import pytest

from newsift_shared.errors import NewsiftError
from newsift_shared.ops.health import HEALTH
from newsift_shared.settings import Settings
from newsift_shared.state import Put, redis_primary
from newsift_shared.state.redis import open_redis
from tests.core.support import tcp_proxy, until
from tests.support import require
from tools import servers
from tools.sentinel import ask, sentinel_group

WRITERS = 4


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(redis_primary, "CONFIRM_SECONDS", 0.3)
    monkeypatch.setattr("newsift_shared.ops.retry.MAX_PAUSE_SECONDS", 0.5)


@asynccontextmanager
async def counting(url):
    """Count up in Redis during the block, and then require the count to be exact."""
    confirmed, stop = [], asyncio.Event()

    async def add_one(transaction):
        (seen,) = await transaction.get(["n"])
        transaction.writes.append(Put("n", b"%d" % (int(seen or 0) + 1)))

    async def count():
        while not stop.is_set():
            confirmed.append(await state.update(add_one))
            await asyncio.sleep(0.02)

    async def goes_on():
        before = len(confirmed)
        await until(lambda: len(confirmed) > before + 2 * WRITERS)

    async with open_redis(Settings(redis=url)) as state, asyncio.TaskGroup() as tasks:
        writers = [tasks.create_task(count()) for _ in range(WRITERS)]
        await goes_on()
        yield
        await goes_on()
        stop.set()
        await asyncio.wait(writers)
    async with open_redis(Settings(redis=url)) as state:
        assert await state.get(["n"]) == [b"%d" % len(confirmed)]


async def test_a_switch_while_the_old_primary_still_takes_writes(tmp_path, valkey):
    with sentinel_group(tmp_path, replicas=2, sentinels=1, program=valkey) as group:
        async with counting(group.url):
            await asyncio.to_thread(group.switch_over)


async def test_a_switch_just_after_a_replica_has_come_back(tmp_path):
    """The client is idle meanwhile, and finds as many replicas as it knew of."""
    with sentinel_group(tmp_path, 2, 1, require("redis-server")) as group:
        old, late, other = group.nodes
        late.stop(signal.SIGKILL)
        # Sentinel would have it follow the new primary at once.
        ask(other, "ACL", "SETUSER", "default", "-slaveof", "-replicaof")
        ask(other, "CONFIG", "SET", "replica-priority", 200)
        await until(lambda: ask(old, "INFO", "replication")["connected_slaves"] == 1)
        async with open_redis(Settings(redis=group.url)) as state:
            await state.apply([Put("early", b"1")])
            late.start()
            group.wait_until_whole()
            group.switch_over()
            writing = asyncio.create_task(state.apply([Put("late", b"1")]))
            await asyncio.wait([writing], timeout=1)
            ask(other, "ACL", "SETUSER", "default", "+@all")
            ask(other, "REPLICAOF", "127.0.0.1", group.primary().port)
            await writing
        assert ask(group.primary(), "GET", "newsift:k:late") == b"1"


async def test_a_crash_while_the_only_replica_is_behind(tmp_path, monkeypatch):
    # However long it has been cut off, a replica that Sentinel may promote is waited for.
    monkeypatch.setattr(redis_primary, "MISSED_SECONDS", 0)
    with sentinel_group(tmp_path, 1, 3, require("redis-server")) as group:
        group.sentinels[0].stop(signal.SIGKILL)
        async with counting(group.url):
            with group.crash_with_replicas_behind():
                await asyncio.sleep(1.5)
        with pytest.raises(NewsiftError, match=r"names a Sentinel.*redis\+sentinel://"):
            async with open_redis(Settings(redis=group.sentinels[1].address)):
                pass
        with pytest.raises(NewsiftError, match="no Sentinel tells of newsift-typo"):
            async with open_redis(Settings(redis=f"{group.url}-typo"), max_wait=0):
                pass


@pytest.fixture
def pair(tmp_path):
    require("redis-server")
    old = servers.redis_server(tmp_path / "old", servers.free_port())
    follow = ("--replicaof", "127.0.0.1", str(old.port))
    new = servers.redis_server(tmp_path / "new", servers.free_port(), *follow)
    with servers.running(old), servers.running(new):
        yield old, new


async def test_a_name_that_moves_to_the_new_primary(pair, monkeypatch):
    """As on a managed service: open connections stay with the old one, which is then demoted."""
    old, new = pair
    monkeypatch.setattr(HEALTH, "serving", True)
    await until(lambda: "online" in str(ask(old, "INFO", "replication")))
    async with tcp_proxy(old.port) as name, counting(f"127.0.0.1:{name.port}"):
        ask(new, "REPLICAOF", "NO", "ONE")
        await until(lambda: not HEALTH.ready())
        ask(old, "REPLICAOF", "127.0.0.1", new.port)
        await asyncio.sleep(0.5)
        assert not HEALTH.ready()
        name.target = new.port
    assert HEALTH.ready()


async def test_a_replica_that_stays_away_is_given_up(pair, monkeypatch):
    old, new = pair
    monkeypatch.setattr(redis_primary, "MISSED_SECONDS", 1)
    await until(lambda: "online" in str(ask(old, "INFO", "replication")))
    async with counting(old.address):
        new.stop(signal.SIGKILL)


async def test_sentinels_with_a_password_of_their_own(tmp_path):
    with sentinel_group(tmp_path, 0, 1, require("redis-server")) as group:
        ask(group.sentinels[0], "ACL", "SETUSER", "default", "resetpass", ">watch-horse")
        ask(group.nodes[0], "ACL", "SETUSER", "writer", "on", ">p@ss", "~*", "+@all")
        url = group.url.replace("://", "://writer:p%40ss@") + "/3"
        async with open_redis(Settings(redis=url, redis_sentinel_password="watch-horse")) as state:
            assert "user=writer" in str(await state.call("CLIENT", "INFO"))
        assert "db3" in ask(group.nodes[0], "INFO", "keyspace")
        with pytest.raises(NewsiftError, match="NEWSIFT_REDIS_SENTINEL_PASSWORD"):
            async with open_redis(Settings(redis=url), max_wait=0):
                pass

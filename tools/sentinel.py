"""A real Redis primary with replicas and Sentinels on loopback, and two ways to fail it over."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import redis

from tools.cluster import wait_until
from tools.servers import Server, free_port, redis_server, running

NAME = "newsift"


def ask(server: Server, *command: object, password: str | None = None) -> Any:
    client: Any = redis.Redis.from_url(f"redis://{server.address}", password=password)
    with client:
        return client.execute_command(*command)


@dataclass(frozen=True)
class SentinelGroup:
    nodes: list[Server]
    sentinels: list[Server]

    @property
    def url(self) -> str:
        return f"redis+sentinel://{','.join(each.address for each in self.sentinels)}/{NAME}"

    def primary(self) -> Server:
        views = [ask(each, "SENTINEL MASTER", NAME) for each in self.sentinels if each.process()]
        port = max(views, key=lambda view: view["config-epoch"])["port"]
        return next(node for node in self.nodes if node.port == port)

    def replicas(self) -> list[Server]:
        primary = self.primary()
        return [node for node in self.nodes if node is not primary]

    def wait_until_whole(self) -> None:
        """Wait until every replica follows the primary, and every Sentinel knows all that."""

        def whole() -> bool:
            with suppress(redis.ConnectionError):
                views = [ask(each, "SENTINEL MASTER", NAME) for each in self.sentinels]
                known = {(v["port"], v["num-slaves"], v["num-other-sentinels"]) for v in views}
                wanted = (self.primary().port, len(self.nodes) - 1, len(self.sentinels) - 1)
                calm = not any("failover_in_progress" in view["flags"] for view in views)
                return calm and known == {wanted} and _followers(self.primary()) == wanted[1]
            return False

        wait_until(whole, "Redis's replicas and Sentinels")

    def switch_over(self) -> None:
        """Have Sentinel promote a replica. The old primary takes writes for some seconds more."""
        old = self.primary()

        def switched() -> bool:
            # It refuses while it has no fresh word from a replica, or is already at it.
            with suppress(redis.ResponseError):
                if self.primary() is old:
                    ask(self.sentinels[0], "SENTINEL FAILOVER", NAME)
            return self.primary() is not old

        wait_until(switched, "the switch of Redis's primary")

    @contextmanager
    def crash_with_replicas_behind(self) -> Iterator[None]:
        """Cut the replicas off for the block, then kill the primary and wait for its successor."""
        old, replicas = self.primary(), self.replicas()
        for replica in replicas:
            ask(replica, "CONFIG", "SET", "masterauth", "wrong")
        ask(old, "CLIENT", "KILL", "TYPE", "replica")
        yield
        old.stop(signal.SIGKILL)
        for replica in replicas:
            ask(replica, "CONFIG", "SET", "masterauth", "")
        wait_until(lambda: self.primary() is not old, "the failover of Redis")


def _followers(primary: Server) -> int:
    return str(ask(primary, "INFO", "replication")).count("'online'")


@contextmanager
def sentinel_group(
    folder: Path, replicas: int, sentinels: int, program: str = "redis-server"
) -> Iterator[SentinelGroup]:
    ports = [free_port() for _ in range(1 + replicas)]
    nodes = [redis_server(folder / f"redis{port}", port, program=program) for port in ports]
    group = SentinelGroup(
        nodes, [_sentinel(folder, ports[0], sentinels, program) for _ in range(sentinels)]
    )
    with running(*nodes):
        for replica in nodes[1:]:
            ask(replica, "REPLICAOF", "127.0.0.1", ports[0])
            ask(replica, "CONFIG", "REWRITE")
        # Sentinels look for replicas as they start, and then only every 10 seconds.
        wait_until(lambda: _followers(nodes[0]) == replicas, "Redis's replicas")
        with running(*group.sentinels):
            group.wait_until_whole()
            yield group


def _sentinel(parent: Path, primary_port: int, count: int, program: str) -> Server:
    port = free_port()
    folder = parent / f"sentinel{port}"
    folder.mkdir(parents=True)
    (folder / "sentinel.conf").write_text(
        f"bind 127.0.0.1\nport {port}\n"
        f"sentinel monitor {NAME} 127.0.0.1 {primary_port} {count // 2 + 1}\n"
        f"sentinel down-after-milliseconds {NAME} 2000\n"
        f"sentinel failover-timeout {NAME} 5000\n"
    )
    return Server(folder, port, [program, "sentinel.conf", "--sentinel"])

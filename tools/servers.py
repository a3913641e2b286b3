"""Real Kafka and Redis on loopback, without Docker: python -m tools.servers install|up|down."""

import base64
import hashlib
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parent.parent
POM = Path(__file__).with_name("kafka") / "pom.xml"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "newsift"
KAFKA_JARS = CACHE / f"kafka-{hashlib.sha256(POM.read_bytes()).hexdigest()[:8]}"
DEBIAN_PACKAGES = {
    "java": "default-jre-headless",
    "mvn": "maven",
    "redis-server": "redis-server",
    "tinyproxy": "tinyproxy-bin",
    "chromium": "chromium",
    "chromedriver": "chromium-driver",
    "buildah": "buildah",
    "debootstrap": "debootstrap",
}
SERVER_PROGRAMS = ("java", "mvn", "redis-server")
START_SECONDS = 120
# Below the ports that the system hands out itself, one of which could go to another socket
# while its server starts or is down. Shuffled, so that parallel runs do not pick alike.
UNUSED_PORTS = iter(random.SystemRandom().sample(range(12_000, 32_000), 20_000))


def free_port() -> int:
    for port in UNUSED_PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise SystemExit("No port is free on 127.0.0.1.")


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass(frozen=True)
class Server:
    """A server whose data, log and process id live in `folder`, so that it can be restarted."""

    folder: Path
    port: int
    command: Sequence[str] = ()

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    def process(self) -> psutil.Process | None:
        try:
            process = psutil.Process(int((self.folder / "pid").read_text()))
            # The id may have passed to another program since.
            return process if Path(process.cwd()) == self.folder.resolve() else None
        except (FileNotFoundError, psutil.Error):
            return None

    def start(self) -> None:
        if self.process():
            return
        if listening(self.port):
            raise SystemExit(f"Another program already listens on {self.address}.")
        with (self.folder / "log").open("ab") as log:
            child = subprocess.Popen(
                self.command, cwd=self.folder, stdout=log, stderr=log, start_new_session=True
            )
        (self.folder / "pid").write_text(str(child.pid))
        deadline = time.monotonic() + START_SECONDS
        while not listening(self.port):
            if child.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"{self.command[0]} did not start; see {self.folder / 'log'}.")
            time.sleep(0.05)
        # The server may outlive this object. Whoever stops it, this reaps it.
        threading.Thread(target=child.wait, daemon=True).start()

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        if process := self.process():
            process.send_signal(how)
            while self.process() or listening(self.port):
                time.sleep(0.05)


@contextmanager
def running(*servers: Server) -> Iterator[None]:
    try:
        # Together, since a broker does not listen until most of the others are up.
        with ThreadPoolExecutor(len(servers)) as threads:
            list(threads.map(Server.start, servers))
        yield
    finally:
        for server in servers:
            server.stop(signal.SIGKILL)


def redis_server(folder: Path, port: int, *options: str, program: str = "redis-server") -> Server:
    folder.mkdir(parents=True, exist_ok=True)
    # Sentinel writes a server's role into this file, and a restart finds it there.
    (folder / "redis.conf").write_text("repl-diskless-sync-delay 0\n")
    durable = ["--appendonly", "yes", "--appendfsync", "always", "--save", ""]
    place = ["--bind", "127.0.0.1", "--port", str(port)]
    return Server(folder, port, [program, "redis.conf", *place, *durable, *options])


def kafka_server(
    folder: Path,
    port: int,
    controller_port: int,
    properties: Mapping[str, object] | None = None,
    format_options: Sequence[str] = (),
) -> Server:
    folder.mkdir(parents=True, exist_ok=True)
    config = {
        "node.id": 1,
        "process.roles": "broker,controller",
        "log.dirs": "data",
        "listeners": f"PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller_port}",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": f"1@127.0.0.1:{controller_port}",
        "offsets.topic.replication.factor": 1,
        "offsets.topic.num.partitions": 1,
        "transaction.state.log.replication.factor": 1,
        "transaction.state.log.min.isr": 1,
        "transaction.state.log.num.partitions": 1,
        "group.initial.rebalance.delay.ms": 0,
        "group.min.session.timeout.ms": 1000,
        "auto.create.topics.enable": "false",
        "log.cleaner.dedupe.buffer.size": 8_000_000,
        **(properties or {}),
    }
    (folder / "server.properties").write_text("".join(f"{k}={v}\n" for k, v in config.items()))
    java = ["java", "-Xmx768m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    java += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{KAFKA_JARS}/*"]
    if not (folder / "data" / "meta.properties").exists():
        # Brokers with the same voters are one cluster.
        name = uuid.uuid5(uuid.NAMESPACE_URL, str(config["controller.quorum.voters"]))
        cluster = base64.urlsafe_b64encode(name.bytes).decode().rstrip("=")
        storage = ["kafka.tools.StorageTool", "format", f"--cluster-id={cluster}"]
        command = [*java, *storage, "--config", "server.properties", *format_options]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return Server(folder, port, [*java, "kafka.Kafka", "server.properties"])


def kafka_brokers(folder: Path, count: int) -> list[Server]:
    controllers = {node: free_port() for node in range(1, count + 1)}
    shared = {
        "controller.quorum.voters": ",".join(f"{n}@127.0.0.1:{p}" for n, p in controllers.items()),
        "offsets.topic.replication.factor": count,
        "transaction.state.log.replication.factor": count,
        "transaction.state.log.min.isr": max(1, count - 1),
    }
    return [
        kafka_server(folder / f"kafka{node}", free_port(), port, {**shared, "node.id": node})
        for node, port in controllers.items()
    ]


class Servers(NamedTuple):
    brokers: list[Server]
    redis: Server

    @property
    def kafka_address(self) -> str:
        return ",".join(broker.address for broker in self.brokers)


@contextmanager
def temporary_servers(folder: Path, brokers: int = 1) -> Iterator[Servers]:
    """Start Kafka and Redis on free ports, for as long as the block lasts."""
    servers = Servers(kafka_brokers(folder, brokers), redis_server(folder / "redis", free_port()))
    with running(*servers.brokers, servers.redis):
        yield servers


def install(programs: Sequence[str]) -> bool:
    """Fetch what is missing, with apt where that needs no password. Say what is still missing."""
    missing = [DEBIAN_PACKAGES[name] for name in programs if not shutil.which(name)]
    if missing and shutil.which("apt-get") and (os.geteuid() == 0 or shutil.which("sudo")):
        apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        apt = apt if os.geteuid() == 0 else ["sudo", "-n", *apt]
        if subprocess.run([*apt, "update"], check=False).returncode == 0:
            subprocess.run(
                [*apt, "install", "-y", "--no-install-recommends", *missing], check=False
            )
    if shutil.which("mvn") and not KAFKA_JARS.exists():
        draft = KAFKA_JARS.with_suffix(".draft")
        goal = ["dependency:copy-dependencies", "-DincludeScope=runtime"]
        subprocess.run(
            ["mvn", "-q", "-B", "-f", POM, *goal, f"-DoutputDirectory={draft}"], check=True
        )
        draft.rename(KAFKA_JARS)
    missing = [DEBIAN_PACKAGES[name] for name in programs if not shutil.which(name)]
    if missing:
        print(f"Not installed: {' '.join(missing)} (their names on Debian).", file=sys.stderr)
    return not missing


def main(action: str) -> None:
    folder = ROOT / ".services"
    if action == "install":
        install([*SERVER_PROGRAMS, "chromium", "chromedriver"])
    elif action == "down":
        Server(folder / "kafka", 9092).stop()
        Server(folder / "redis", 6379).stop()
    elif action == "up" and install(SERVER_PROGRAMS):
        redis_server(folder / "redis", 6379).start()
        kafka_server(folder / "kafka", 9092, 9093).start()
        print("Kafka and Redis are up. To use them: export NEWSIFT_KAFKA=127.0.0.1:9092")
    else:
        sys.exit(1)


if __name__ == "__main__":
    main(sys.argv[1])

"""Real `newsift serve` processes, for tests and benchmarks."""

import os
import subprocess
import sys
import time
import urllib.request
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import confluent_kafka

from newsift_shared.runner.stage import ROUTES
from tools.servers import free_port

NEWSIFT = (sys.executable, "-m", "newsift")


def wait_until(condition: Callable[[], object], what: str, seconds: float = 120) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(0.2)


def clean_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("NEWSIFT_")}


@dataclass(frozen=True)
class Service:
    stage: str
    port: int
    process: subprocess.Popen[bytes]
    log: Path

    def get(self, path: str) -> str | None:
        """Give the body of a 200 answer from the service's own port."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(f"http://127.0.0.1:{self.port}{path}", timeout=5) as answer:
                return str(answer.read().decode())
        except OSError:
            return None

    def ready(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"The {self.stage} ended:\n{self.log.read_text()[-3000:]}")
        return self.get("/readyz") is not None


@dataclass
class Cluster:
    """Services under a prefix of their own, so that many can share one Kafka and one Redis."""

    folder: Path
    env: dict[str, str]
    services: list[Service] = field(default_factory=list)

    def start(
        self, stage: str, program: Sequence[str] = NEWSIFT, env: Mapping[str, str] | None = None
    ) -> Service:
        port = free_port()
        log = self.folder / f"{stage}-{len(self.services)}.log"
        with log.open("wb") as output:
            command = [*program, "serve", stage, "--port", str(port)]
            process = subprocess.Popen(command, env={**self.env, **(env or {})}, stderr=output)
        self.services.append(Service(stage, port, process, log))
        return self.services[-1]

    def start_all(self, program: Sequence[str] = NEWSIFT) -> list[Service]:
        services = [self.start(stage, program) for stage in ROUTES]
        wait_until(lambda: all(service.ready() for service in services), "the services", 240)
        return services

    def newsift(self, *arguments: str) -> str:
        done = subprocess.run([*NEWSIFT, *arguments], env=self.env, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return done.stdout

    def read(self, topic: str) -> list[confluent_kafka.Message]:
        """Read a topic's committed messages with a client that newsift itself does not use."""
        name = f"{self.env['NEWSIFT_PREFIX']}.{topic}"
        consumer = confluent_kafka.Consumer(
            {
                "bootstrap.servers": self.env["NEWSIFT_KAFKA"],
                "group.id": "onlooker",
                "isolation.level": "read_committed",
                "enable.partition.eof": True,
                "enable.auto.commit": False,
                "fetch.wait.max.ms": 20,
            }
        )
        try:
            unread = set(consumer.list_topics(name, timeout=30).topics[name].partitions)
            start = confluent_kafka.OFFSET_BEGINNING
            consumer.assign([confluent_kafka.TopicPartition(name, each, start) for each in unread])
            messages = []
            while unread:
                message = consumer.poll(60)
                if message is None:
                    raise TimeoutError(f"{name} could not be read to its end.")
                if (error := message.error()) is None:
                    messages.append(message)
                elif error.code() == confluent_kafka.KafkaError._PARTITION_EOF:
                    unread.discard(message.partition() or 0)
            return messages
        finally:
            consumer.close()


@contextmanager
def open_cluster(folder: Path, kafka: str, redis: str, **settings: object) -> Iterator[Cluster]:
    chosen = {
        "kafka": kafka,
        "redis": redis,
        "prefix": f"test-{uuid.uuid4().hex[:8]}",
        "partitions": 2,
        "group_timeout": 6,
        "allow_network": "127.0.0.0/8",
        "host_delay": 0,
        **settings,
    }
    env = {f"NEWSIFT_{name.upper()}": str(value) for name, value in chosen.items()}
    folder.mkdir(parents=True, exist_ok=True)
    cluster = Cluster(folder, {**clean_environment(), **env})
    try:
        yield cluster
    finally:
        for service in cluster.services:
            service.process.kill()
            service.process.wait()

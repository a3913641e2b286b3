"""Sending URLs through two replicas of each stage, in waves, with faults in each wave."""

import json
import random
import re
import signal
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import Popen
from typing import cast

import confluent_kafka
import psutil

from newsift_shared.messages import Topic
from newsift_shared.runner.stage import ROUTES
from tools.cluster import Cluster, Service, wait_until
from tools.faults.kafka_admin import Operator
from tools.faults.launcher import Replica
from tools.sentinel import SentinelGroup
from tools.servers import Server, free_port

NARROW_POINTS = ("after-claim", "after-send", "before-commit")
KILLS = [f"{stage}.{point}" for stage in ROUTES for point in (*NARROW_POINTS, "random")]
MAX_WAIT_SECONDS, LEAST_BACKLOG = 600, 200
BACKLOG = re.compile(r"(?m)^newsift_(?:consumer_lag|frontier_urls)\S* (\S+)")
SHORT_FAULTS = [
    *("enricher.freeze", "enricher.after-claim", "redis", "enricher.before-commit"),
    *("crawler.after-send", "extractor.after-claim", "classifier.random", "kafka"),
    *("redis.failover", "partitions", "redis.switchover", "extractor.reset", "enricher.reset"),
]


@dataclass
class FaultInjector:
    cluster: Cluster
    brokers: Sequence[Server]
    redis: SentinelGroup
    follow_ups: Callable[[], list[str]]
    """Gives the requests that each wave adds to its URLs."""
    without: str | None = None
    rng: random.Random = field(default_factory=lambda: random.Random(0))
    replicas: list[Service] = field(default_factory=list)

    def run(self, urls: Sequence[str], faults: Sequence[str], seconds: float) -> tuple[int, int]:
        """Send URLs for so long at most, and wait for rest. Count the URLs and waves that it took.

        `STAGE.POINT`, `STAGE.random`: kill a replica, at a narrow point or at any moment.
        Kills of several stages may be joined by `+`.
        `enricher.freeze`: stop a replica until the other has redone its batch.
        `STAGE.reset`: set the stage's consumer group back to the earliest offsets.
        `kafka`, `redis`: kill and restart each broker, or the primary.
        `partitions`: add one to every topic.
        `redis.failover`: kill the primary while its replicas are behind.
        `redis.switchover`: promote a replica while the primary still takes writes.
        """
        deadline = time.monotonic() + seconds
        self.replicas = [self._start(stage) for stage in ROUTES for _ in range(2)]
        wait_until(
            lambda: all(each.ready() for each in self.replicas), "services", MAX_WAIT_SECONDS
        )
        for wave, fault in enumerate(faults):
            print(f"Wave {wave + 1} of {len(faults)}: {fault}", file=sys.stderr)
            start, end = (len(urls) * n // len(faults) for n in (wave, wave + 1))
            self._inflict(fault, [*urls[start:end], *self.follow_ups()])
            self._keep_up(max(LEAST_BACKLOG, 3 * (end - start)))
            if time.monotonic() > deadline:
                break
        wait_until(self._drained, "the cluster to drain", MAX_WAIT_SECONDS)
        self._check_replicas()
        return end, wave + 1

    def _check_replicas(self) -> None:
        if ended := [each for each in self.replicas if each.process.poll() is not None]:
            raise RuntimeError(f"A service ended by itself:\n{ended[0].log.read_text()[-3000:]}")

    def _keep_up(self, most: int) -> None:
        """Wait for the services, so that the faults are spread over all the pages."""

        def backlog() -> float:
            time.sleep(0.5)
            self._check_replicas()
            metrics = "".join(each.get("/metrics") or "" for each in self.replicas)
            return max(map(float, BACKLOG.findall(metrics)), default=0)

        wait_until(lambda: backlog() <= most, "the services to keep up", MAX_WAIT_SECONDS)

    def _start(self, stage: str) -> Service:
        env = {"TRAPS": str(self.cluster.folder), "WITHOUT": self.without or ""}
        cluster, port = self.cluster, free_port()
        log = cluster.folder / f"{stage}-{len(cluster.services)}.log"
        process = cast("Popen[bytes]", Replica(stage, port, cluster.env | env, log))
        cluster.services.append(Service(stage, port, process, log))
        return cluster.services[-1]

    @property
    def _operator(self) -> Operator:
        return Operator(self.cluster.env["NEWSIFT_KAFKA"], self.cluster.env["NEWSIFT_PREFIX"])

    def _inflict(self, fault: str, urls: Sequence[str]) -> None:
        match fault.split("."):
            case ["kafka"]:
                self._produce(urls)
                self._restart(self.brokers)
            case ["redis"]:
                self.redis.wait_until_whole()
                self._produce(urls)
                self._restart([self.redis.primary()])
            case ["redis", "failover"]:
                self.redis.wait_until_whole()
                old = self.redis.primary()
                with self.redis.crash_with_replicas_behind():
                    self._produce(urls)
                    time.sleep(self.rng.uniform(2, 4))
                old.start()
            case ["redis", "switchover"]:
                self.redis.wait_until_whole()
                self._produce(urls[::2])
                self.redis.switch_over()
                self._produce(urls[1::2])
            case ["partitions"]:
                for topic in Topic:
                    self._operator.add_partition(topic)
                self._produce(urls)
            case [stage, "reset"]:
                self._produce(urls)
                self._reset(stage)
            case [stage, "freeze"]:
                self._spring([fault], urls)
                self._wake_late(self._replicas_of(stage))
            case _:
                self._kill(fault.split("+"), urls)

    def _restart(self, servers: Sequence[Server]) -> None:
        for server in servers:
            time.sleep(self.rng.uniform(0.3, 1))
            server.stop(signal.SIGKILL)
            time.sleep(1)
            server.start()

    def _replicas_of(self, stage: str) -> list[Service]:
        return [each for each in self.replicas if each.stage == stage]

    def _replace(self, replica: Service) -> None:
        self.replicas[self.replicas.index(replica)] = self._start(replica.stage)

    def _reset(self, stage: str) -> None:
        time.sleep(self.rng.uniform(0.3, 3))
        for replica in (own := self._replicas_of(stage)):
            replica.process.terminate()
            replica.process.wait()
        self._operator.reset_group(stage, ROUTES[stage][0])
        for replica in own:
            self._replace(replica)

    def _spring(self, traps: Sequence[str], urls: Sequence[str]) -> None:
        files = [self.cluster.folder / name for name in traps]
        for file in files:
            file.touch()
        self._produce(urls)
        wait_until(lambda: not any(map(Path.exists, files)), f"the traps {traps}", MAX_WAIT_SECONDS)

    def _kill(self, faults: Sequence[str], urls: Sequence[str]) -> None:
        if unknown := set(faults) - set(KILLS):
            raise ValueError(f"There is no fault {unknown.pop()}.")
        self._spring([each for each in faults if not each.endswith(".random")], urls)
        for fault in faults:
            stage, point = fault.split(".")
            own = self._replicas_of(stage)
            if point == "random":
                time.sleep(self.rng.uniform(0.3, 3) / len(faults))
                self.rng.choice(own).process.kill()
            self._replace(_killed(own))

    def _wake_late(self, replicas: Sequence[Service]) -> None:
        """Let the other replica redo the frozen one's batch, and only then wake it to commit."""
        processes = [psutil.Process(each.process.pid) for each in replicas]
        wait_until(
            lambda: any(each.status() == psutil.STATUS_STOPPED for each in processes), "a stop"
        )
        wait_until(self._drained, "the other replica to take over", MAX_WAIT_SECONDS)
        for process in processes:
            process.resume()
        time.sleep(3)

    def _produce(self, urls: Sequence[str]) -> None:
        """Send requests, as another program would."""
        env = self.cluster.env
        options = {"bootstrap.servers": env["NEWSIFT_KAFKA"], "enable.idempotence": True}
        producer = confluent_kafka.Producer({**options, "log_level": 0})
        answers: list[object] = []
        for url in urls:
            topic, value = f"{env['NEWSIFT_PREFIX']}.urls", url.encode()
            producer.produce(
                topic, value, value, on_delivery=lambda error, _: answers.append(error)
            )
        if producer.flush(120) or any(answers):
            raise RuntimeError(f"Kafka did not take the URLs: {set(map(str, answers))}")

    def _drained(self) -> bool:
        # Twice, since a transaction's offsets can show a moment before its messages.
        return self._at_rest() and self._at_rest()

    def _at_rest(self) -> bool:
        time.sleep(1)
        status = json.loads(self.cluster.newsift("status", "--json"))
        return not status["frontier"] and not any(s["lag"] for s in status["stages"].values())


def _killed(replicas: Sequence[Service]) -> Service:
    wait_until(lambda: any(each.process.poll() == -signal.SIGKILL for each in replicas), "a kill")
    (dead,) = [each for each in replicas if each.process.poll() is not None]
    return dead

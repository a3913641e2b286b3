"""Sending URLs through two replicas of each stage, in waves, with one fault in each wave."""

import json
import random
import signal
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import confluent_kafka
import psutil

from newsift_shared.runner.stage import ROUTES
from tools.cluster import Cluster, Service, wait_until
from tools.servers import Servers

LAUNCHER = (sys.executable, str(Path(__file__).with_name("launcher.py")))
NARROW_POINTS = ("after-claim", "after-send", "before-commit")
MAX_WAIT_SECONDS = 600
SHORT_FAULTS = [
    *("enricher.freeze", "enricher.after-claim", "redis", "enricher.before-commit"),
    *("crawler.after-send", "extractor.after-claim", "classifier.random", "kafka"),
]


@dataclass
class FaultInjector:
    cluster: Cluster
    servers: Servers
    without: str | None = None
    rng: random.Random = field(default_factory=lambda: random.Random(0))
    replicas: list[Service] = field(default_factory=list)

    def run(self, urls: Sequence[str], faults: Sequence[str]) -> None:
        """Faults are `STAGE.POINT`, `STAGE.random`, `enricher.freeze`, `kafka` and `redis`."""
        self.replicas = [self._start(stage) for stage in ROUTES for _ in range(2)]
        wait_until(
            lambda: all(each.ready() for each in self.replicas), "services", MAX_WAIT_SECONDS
        )
        for wave, fault in enumerate(faults):
            print(f"Fault {wave + 1} of {len(faults)}: {fault}", file=sys.stderr)
            start, end = (len(urls) * n // len(faults) for n in (wave, wave + 1))
            self._inflict(fault, urls[start:end])
        wait_until(self._drained, "the cluster to drain", MAX_WAIT_SECONDS)
        if ended := [each for each in self.replicas if each.process.poll() is not None]:
            raise RuntimeError(f"A service ended by itself:\n{ended[0].log.read_text()[-3000:]}")

    def _start(self, stage: str) -> Service:
        env = {"TRAPS": str(self.cluster.folder), "WITHOUT": self.without or ""}
        return self.cluster.start(stage, LAUNCHER, env)

    def _inflict(self, fault: str, urls: Sequence[str]) -> None:
        stage, _, point = fault.partition(".")
        trap = self.cluster.folder / fault
        if point in (*NARROW_POINTS, "freeze"):
            trap.touch()
        self._produce(urls)
        wait_until(lambda: not trap.exists(), f"the trap {fault}", MAX_WAIT_SECONDS)
        own = [each for each in self.replicas if each.stage == stage]
        if point == "freeze":
            self._wake_late(own)
        elif fault in ("kafka", "redis"):
            for server in self.servers.brokers if fault == "kafka" else [self.servers.redis]:
                time.sleep(self.rng.uniform(0.3, 1))
                server.stop(signal.SIGKILL)
                time.sleep(1)
                server.start()
        else:
            if point == "random":
                time.sleep(self.rng.uniform(0.3, 3))
                self.rng.choice(own).process.kill()
            wait_until(
                lambda: any(each.process.poll() == -signal.SIGKILL for each in own), "a kill"
            )
            (dead,) = [each for each in own if each.process.poll() is not None]
            self.replicas[self.replicas.index(dead)] = self._start(stage)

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
        """Send bare URLs, as another program would."""
        env = self.cluster.env
        options = {"bootstrap.servers": env["NEWSIFT_KAFKA"], "enable.idempotence": True}
        producer = confluent_kafka.Producer({**options, "log_level": 0})
        for url in urls:
            producer.produce(f"{env['NEWSIFT_PREFIX']}.urls", url.encode(), url.encode())
        if producer.flush(120):
            raise TimeoutError("Kafka did not take the URLs.")

    def _drained(self) -> bool:
        # Twice, since a transaction's offsets can show a moment before its messages.
        return self._at_rest() and self._at_rest()

    def _at_rest(self) -> bool:
        time.sleep(1)
        status = json.loads(self.cluster.newsift("status", "--json"))
        return not status["frontier"] and not any(s["lag"] for s in status["stages"].values())

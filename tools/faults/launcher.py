"""`newsift`, with traps at the narrow points. A trap springs when its file appears in TRAPS.

WITHOUT=claims, fencing or replicas takes a safeguard out, to show that the fault run can fail.
Replicas are forked from a process that has made the imports, as hundreds of them are started.
"""

import multiprocessing
import os
import signal
import sys
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from aiokafka import AIOKafkaProducer

from newsift.cli import main
from newsift_shared.bus import kafka_clients
from newsift_shared.bus.kafka_subscription import KafkaSubscription
from newsift_shared.messages import Topic
from newsift_shared.runner.stage import ROUTES
from newsift_shared.state.redis_primary import Primary

# As `main` does, which here runs after NumPy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(
    [
        *(__name__, "newsift.cli.serve", "newsift.pipeline.serve", "newsift_shared.runner.losses"),
        *(f"newsift_{name}.service" for name in ROUTES),
    ]
)
stage, forwarding = "", False


class Replica:
    """A forked service, with as much of Popen's interface as a Cluster uses."""

    def __init__(self, name: str, port: int, env: Mapping[str, str], log: Path) -> None:
        log.touch()
        self.process = FORKS.Process(target=serve, args=(name, port, env, log))
        self.process.start()
        self.pid, self.wait = self.process.pid, self.process.join
        self.kill, self.terminate = self.process.kill, self.process.terminate

    def poll(self) -> int | None:
        return self.process.exitcode


def spring(point: str, how: signal.Signals = signal.SIGKILL) -> None:
    with suppress(FileNotFoundError):
        if forwarding:
            # Only one replica can remove the file.
            (Path(os.environ["TRAPS"]) / f"{stage}.{point}").unlink()
            os.kill(os.getpid(), how)


def wrap(owner: Any, name: str, before: Callable[..., None], after: str | None = None) -> None:
    original = getattr(owner, name)

    async def wrapped(*arguments: Any) -> Any:
        before(*arguments)
        result = await original(*arguments)
        if after:
            spring(after)
        return result

    setattr(owner, name, wrapped)


def note_outputs(*arguments: Any) -> None:
    global forwarding
    forwarding = any(
        Topic(record.topic) in (ROUTES[stage][1], Topic.UPDATES) for record in arguments[-1]
    )


def before_transaction(*arguments: Any) -> None:
    note_outputs(*arguments)
    spring("after-claim")
    spring("freeze", signal.SIGSTOP)


def take_out(safeguard: str | None) -> None:
    if safeguard == "fencing":
        fenced = kafka_clients.new_producer
        kafka_clients.new_producer = lambda settings, transactional_id=None: fenced(
            settings, transactional_id and f"{transactional_id}.{uuid.uuid4()}"
        )
    elif safeguard == "replicas":

        async def unconfirmed(self: Primary, *command: object) -> Any:
            return await self.read(lambda redis: redis.execute_command(*command))

        Primary.write = unconfirmed  # type: ignore[method-assign]
    elif safeguard == "claims" and stage == "enricher":
        from newsift_enricher.dedup.claims import Claims, Unenriched

        async def unclaimed(self: Any, message: Any, outcome: Any, position: str) -> Any:
            return await outcome.enrich() if isinstance(outcome, Unenriched) else outcome

        Claims.claim = unclaimed  # type: ignore[method-assign]


def serve(name: str, port: int, env: Mapping[str, str], log: Path) -> None:
    global stage
    stage, sys.argv = name, ["newsift", "serve", name, "--port", str(port)]
    os.environ.clear()
    os.environ.update(env)
    with log.open("wb") as output:
        os.dup2(output.fileno(), 2)
    wrap(KafkaSubscription, "commit", before_transaction)
    wrap(kafka_clients, "send_all", note_outputs, after="after-send")
    wrap(AIOKafkaProducer, "commit_transaction", lambda producer: spring("before-commit"))
    take_out(os.environ.get("WITHOUT"))
    main()

"""`newsift`, with traps at the narrow points. A trap springs when its file appears in TRAPS.

WITHOUT=claims, fencing or replicas takes a safeguard out, to show that the fault run can fail.
"""

import os
import signal
import sys
import uuid
from collections.abc import Callable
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

STAGE = sys.argv[2]
TARGETS = (ROUTES[STAGE][1], Topic.UPDATES)
forwarding = False


def spring(point: str, how: signal.Signals = signal.SIGKILL) -> None:
    with suppress(FileNotFoundError):
        if forwarding:
            # Only one replica can remove the file.
            (Path(os.environ["TRAPS"]) / f"{STAGE}.{point}").unlink()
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
    forwarding = any(Topic(record.topic) in TARGETS for record in arguments[-1])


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
    elif safeguard == "claims" and STAGE == "enricher":
        from newsift_enricher.dedup.claims import Claims, Unenriched

        async def unclaimed(self: Any, message: Any, outcome: Any, position: str) -> Any:
            return await outcome.enrich() if isinstance(outcome, Unenriched) else outcome

        Claims.claim = unclaimed  # type: ignore[method-assign]


if __name__ == "__main__":
    wrap(KafkaSubscription, "commit", before_transaction)
    wrap(kafka_clients, "send_all", note_outputs, after="after-send")
    wrap(AIOKafkaProducer, "commit_transaction", lambda producer: spring("before-commit"))
    take_out(os.environ.get("WITHOUT"))
    main()

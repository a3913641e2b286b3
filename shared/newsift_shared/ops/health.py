"""The process's liveness and readiness, for /healthz and /readyz."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

STALL_SECONDS = 600


@dataclass
class Health:
    serving: bool = False
    """Whether the service's stage has loaded and has not halted."""
    beats: dict[str, float] = field(default_factory=dict)
    """When each loop last moved."""
    waiting_calls: Counter[str] = field(default_factory=Counter)
    """For each server. Calls are counted, so that a read which works hides no failing write."""

    def beat(self, loop: str = "batches") -> None:
        """Note that a loop has moved. From its first beat on, the process lives only if it does."""
        self.beats[loop] = time.monotonic()

    @contextmanager
    def waiting_for(self, server: str) -> Iterator[None]:
        self.waiting_calls[server] += 1
        try:
            yield
        finally:
            self.waiting_calls[server] -= 1
            # A restart does not mend an outage, so waiting counts as moving.
            self.beats = dict.fromkeys(self.beats, time.monotonic())

    def alive(self) -> bool:
        oldest = min(self.beats.values(), default=time.monotonic())
        return not self.ready() or time.monotonic() - oldest < STALL_SECONDS

    def ready(self) -> bool:
        return self.serving and not self.waiting_calls.total()


HEALTH = Health()

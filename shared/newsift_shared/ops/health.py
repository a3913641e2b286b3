"""The process's liveness and readiness, for /healthz and /readyz."""

import time
from dataclasses import dataclass, field

STALL_SECONDS = 600


@dataclass
class Health:
    serving: bool = False
    """Whether the service's stage has loaded and has not halted."""
    last_progress: float = field(default_factory=time.monotonic)
    missing_servers: set[str] = field(default_factory=set)

    def beat(self) -> None:
        self.last_progress = time.monotonic()

    def waiting_for(self, server: str) -> None:
        # A restart does not mend an outage, so waiting counts as being alive.
        self.missing_servers.add(server)
        self.beat()

    def reached(self, server: str) -> None:
        self.missing_servers.discard(server)

    def alive(self) -> bool:
        return not self.serving or time.monotonic() - self.last_progress < STALL_SECONDS

    def ready(self) -> bool:
        return self.serving and not self.missing_servers


HEALTH = Health()

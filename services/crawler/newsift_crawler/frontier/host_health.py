"""Exponential backoff for failing hosts, and telling their failures from our own outage."""

import random
import time
from dataclasses import dataclass, field
from typing import NamedTuple

from newsift_crawler.frontier.queues import Host
from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_shared.dates import DAY
from newsift_shared.settings import Settings

# One bad URL says nothing about its host.
FAILURES_BEFORE_PAUSE = 3
MAX_DEFERRAL_SECONDS = DAY
OUTAGE_WINDOW_SECONDS = 60
OUTAGE_MIN_HOSTS = 5
OUTAGE_SHARE = 0.9
# A finite run does not wait longer than this for a host.
MAX_WAIT_SECONDS = 90
PARKED_SECONDS = 300
JITTER = 0.25


def is_continuous(settings: Settings) -> bool:
    """Tell whether the crawl runs for ever, unlike a finite `newsift run`."""
    return settings.follow or settings.kafka is not None


class Backoff(NamedTuple):
    """The first wait in seconds, the factor between waits, and the number of attempts."""

    first: float
    factor: float
    attempts: int

    @classmethod
    def of(cls, settings: Settings) -> "Backoff":
        if is_continuous(settings):
            return cls(settings.retry_delay or 5, 3, 7)
        return cls(settings.retry_delay or 1, 2, 4)

    @property
    def longest(self) -> float:
        return self.first * self.factor ** (self.attempts - 2) * (1 + JITTER)

    def wait(self, failures: int) -> float:
        steps = max(0, min(failures, self.attempts - 1) - 1)
        return self.first * self.factor**steps * random.uniform(1 - JITTER, 1 + JITTER)


class FailureResult(NamedTuple):
    host: Host
    charged: bool
    """The job has spent an attempt."""
    hopeless: bool
    """The host's waiting jobs are given up too."""


class Parked(NamedTuple):
    """A host that a finite run has stopped trying."""

    since: float
    cause: FetchError


@dataclass
class HostHealth:
    """This replica's record of which hosts have lately worked, failed or been parked."""

    backoff: Backoff
    parks: bool
    """Whether a host that keeps failing is left for a later run."""
    started_at: float = field(default_factory=time.time)
    worked: dict[str, float] = field(default_factory=dict)
    failed: dict[str, float] = field(default_factory=dict)
    parked: dict[str, Parked] = field(default_factory=dict)

    def outage(self) -> bool:
        """Tell whether nearly all hosts fail at once, which means that the fault is on our side."""
        failed, worked = len(self.failed), len(self.worked)
        return failed >= OUTAGE_MIN_HOSTS and failed >= OUTAGE_SHARE * (failed + worked)

    def forget_old(self) -> None:
        now = time.monotonic()
        for hosts in (self.worked, self.failed):
            while hosts and next(iter(hosts.values())) < now - OUTAGE_WINDOW_SECONDS:
                del hosts[next(iter(hosts))]
        while self.parked and next(iter(self.parked.values())).since < now - PARKED_SECONDS:
            del self.parked[next(iter(self.parked))]

    def success(self, name: str, host: Host) -> Host:
        self._note(name, self.worked)
        return host.replace(failures=0, connect_failures=0, failing_since=None)

    def failure(self, name: str, host: Host, error: FetchError) -> FailureResult:
        """Record a failure, and decide the host's pause and whether to give up on it."""
        self._note(name, self.worked if error.kind is ErrorKind.BUSY else self.failed)
        now, outage, attempts = time.time(), self.outage(), self.backoff.attempts
        since, failures = host.failing_since or now, host.failures + 1
        connect_failures = (
            host.connect_failures + 1 if error.kind is ErrorKind.UNREACHABLE and not outage else 0
        )
        charged = not outage and error.kind not in (ErrorKind.NO_RULES, ErrorKind.OURS)
        overdue = failures >= attempts and now - since > MAX_DEFERRAL_SECONDS
        hopeless = connect_failures >= attempts or (overdue and not charged)
        if hopeless:
            return FailureResult(
                host.replace(failures=0, connect_failures=0, failing_since=None), True, True
            )
        lasted = now - max(since, self.started_at)
        if self.parks and failures >= attempts and (not charged or lasted > MAX_WAIT_SECONDS):
            self.parked[name] = Parked(time.monotonic(), error)
        pause = max(error.retry_after, self._pause(failures, error, outage))
        host = host.replace(
            ready_at=max(host.turn, now + pause),
            written_at=now,
            failures=failures,
            connect_failures=connect_failures,
            failing_since=since,
        )
        return FailureResult(host, charged, False)

    def _pause(self, failures: int, error: FetchError, outage: bool) -> float:
        if outage:
            # Shorter than the longest wait, to notice the recovery.
            return self.backoff.wait(min(failures, self.backoff.attempts - 3))
        if error.kind is not ErrorKind.TRANSIENT:
            return self.backoff.wait(failures)
        steps = failures - FAILURES_BEFORE_PAUSE + 1
        return self.backoff.wait(min(steps, self.backoff.attempts - 3)) if steps > 0 else 0

    def _note(self, name: str, among: dict[str, float]) -> None:
        self.worked.pop(name, None)
        self.failed.pop(name, None)
        among[name] = time.monotonic()

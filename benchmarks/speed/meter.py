"""Measuring a process together with its children."""

import os
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import psutil

from newsift_shared.limits import MEGABYTE
from tools.cluster import clean_environment

SAMPLE_SECONDS = 0.1


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


@dataclass
class Meter:
    """Samples, since a worker's time is not always added to its parent's when it ends."""

    pid: int
    seconds: dict[int, float] = field(default_factory=dict)
    megabytes: float = 0
    """Peak resident memory. Shared libraries count once, as they do in a container."""

    def sample(self) -> float:
        root, own, libraries = psutil.Process(self.pid), 0, 0
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                self.seconds[process.pid] = sum(process.cpu_times()[:2])
                memory = process.memory_info()
                own, libraries = own + memory.rss - memory.shared, max(libraries, memory.shared)
        self.megabytes = max(self.megabytes, (own + libraries) / MEGABYTE)
        return sum(self.seconds.values())


def measure(command_line: Sequence[object], folder: Path, cores: int = 2) -> Cost:
    """Run a newsift command in a new folder, where it leaves its stdout."""
    folder.mkdir()
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    started = time.monotonic()
    with (folder / "stdout").open("wb") as output:
        command = ["taskset", "-c", ",".join(map(str, allowed)), *map(str, command_line)]
        process = subprocess.Popen(command, cwd=folder, stdout=output, env=clean_environment())
    meter = Meter(process.pid)
    while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        meter.sample()
        time.sleep(SAMPLE_SECONDS)
    cost = Cost(meter.sample(), time.monotonic() - started, meter.megabytes)
    if process.wait():
        raise RuntimeError(f"{command} failed.")
    return cost

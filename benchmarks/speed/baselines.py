"""What newsift is measured against: trafilatura, and its own first release."""

import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import trafilatura

from benchmarks.data import SCRATCH
from newsift_shared.messages import Page
from tools.servers import ROOT

RELEASE = "638d689"


def trafilatura_seconds(pages: Sequence[Page]) -> float:
    """Give T: the CPU time for a page of trafilatura's defaults, on the core that newsift gets."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    for part in (pages[:1], pages):
        started = time.process_time()
        for page in part:
            trafilatura.bare_extraction(page.body or b"", url=page.url, with_metadata=True)
    os.sched_setaffinity(0, allowed)
    return (time.process_time() - started) / len(pages)


def first_release() -> list[str]:
    """Install release 0.1.0 from the history, unless BENCH_RELEASE names a checkout of it."""
    folder = Path(os.environ.get("BENCH_RELEASE") or SCRATCH / RELEASE)
    if not (program := folder / ".venv/bin/newsift").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
        subprocess.run(["make", "install"], cwd=folder, check=True)
    return [str(program)]

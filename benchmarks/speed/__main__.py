"""The speed tables: python -m benchmarks.speed [PART...]. Needs Linux, two cores and quiet."""

import sys
import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks.data import real_pages
from benchmarks.speed.commands import MODELS, ms, per_page, row
from benchmarks.speed.interfaces import interfaces
from benchmarks.speed.services import measure_services
from benchmarks.speed.stream import stream
from tools import servers
from tools.fixtures.corpus import write_warc

LIVE_PAGES, MANY_PAGES = 300, 3_000
REDIS_KEYS = {
    "its claim": ("claim",),
    "finding copies": ("s2", "a2"),
    "its story": ("t2", "w2", "b2"),
}


def cluster(folder: Path) -> None:
    servers.install(servers.SERVER_PROGRAMS)
    pages, others = list(real_pages("test")), list(real_pages("train"))
    run, one_core = per_page("run", pages, folder, cores=2), per_page("run", pages, folder)
    row("`newsift run` on two cores", f"{1 / run.wall:.0f} pages a second")
    row("Two cores against one", f"{one_core.wall / run.wall:.2f} ×")
    archive = write_warc(folder / "test.warc.gz", pages)
    live = others[:: len(others) // LIVE_PAGES]
    services = measure_services(archive, len(pages), live, MODELS, folder / "services")
    shares = ", ".join(f"{name} {ms(cpu / len(pages))}" for name, cpu in services.cpu.items())
    ratio = sum(services.cpu.values()) / len(pages) / run.cpu
    row("Services on Kafka against `run`", f"{ratio:.2f} × ({shares})")
    common = len(services.feed_ids & {line["id"] for line in run.lines})
    row("Their feed against `run`'s", f"{len(services.feed_ids)} articles, {common} the same")
    row("Page to feed at half load, 95th percentile", f"{services.latency_95:.2f} s")
    row("The crawler, for a URL on loopback", ms(services.cpu_per_fetch))
    for name, megabytes in services.megabytes.items():
        row(f"Memory: {name}", f"{megabytes:,.0f} MB")
    for what, kinds in REDIS_KEYS.items():
        size = sum(count for kind, count in services.redis_bytes.items() if kind.startswith(kinds))
        row(f"Redis, for a forwarded article: {what}", f"{size / len(services.feed_ids):,.0f} B")
    row("Memory: `newsift run`", f"{run.megabytes:,.0f} MB")


def growth(folder: Path) -> None:
    """Compare one run with ten runs over its tenths, so that both do the same pages."""
    pages = [*real_pages("test"), *real_pages("train")][:MANY_PAGES]
    large = per_page("run", pages, folder, cores=2)
    tenths = [per_page("run", pages[start::10], folder, cores=2) for start in range(10)]
    time, memory = (
        getattr(large, name) / fmean(getattr(each, name) for each in tenths)
        for name in ("cpu", "megabytes")
    )
    row("3,000 pages against 300", f"time {time:.2f} ×, memory {memory:.2f} ×")


PARTS = {"stream": stream, "interfaces": interfaces, "cluster": cluster, "growth": growth}

if __name__ == "__main__":
    if not MODELS.is_dir():
        sys.exit("Build the model trained on the train split first: `make bench` does.")
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"No part {', '.join(unknown)}. Choose from: {', '.join(PARTS)}.")
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as scratch:
            PARTS[part](Path(scratch))

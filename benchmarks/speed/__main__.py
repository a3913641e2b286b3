"""The speed table: python -m benchmarks.speed. Needs Linux, two cores and a quiet machine."""

import json
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from benchmarks.data import SCRATCH, real_pages
from benchmarks.speed.baselines import measure_baselines
from benchmarks.speed.meter import measure
from benchmarks.speed.services import measure_services
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Page
from tools import servers
from tools.fixtures.corpus import write_warc

MODELS = SCRATCH / "train-only"
WARM_UP_PAGES, LIVE_PAGES, MANY_PAGES = 8, 300, 3_000
REDIS_KEYS = {
    "its claim": ("claim",),
    "finding copies": ("sketch", "anchor", "canonical"),
    "its story": ("story",),
}


class PerPage(NamedTuple):
    """Seconds for a page, with start-up taken off."""

    cpu: float
    wall: float
    start_up_cpu: float
    megabytes: float
    lines: list[dict[str, Any]]


def per_page(command: str, pages: Sequence[Page], folder: Path, cores: int = 2) -> PerPage:
    """Start-up is the cost of the same command on the first few pages alone."""
    print(f"newsift {command}: {len(pages):,} pages on {cores} cores", file=sys.stderr)
    place = Path(tempfile.mkdtemp(dir=folder))
    few, whole = (
        measure(
            [command, write_warc(place / f"{name}.warc.gz", part), "--models", MODELS],
            place / name,
            cores,
        )
        for name, part in (("few", pages[:WARM_UP_PAGES]), ("all", pages))
    )
    count = len(pages) - WARM_UP_PAGES
    lines = [*map(json.loads, (place / "all" / "stdout").read_bytes().splitlines())]
    cpu, wall = (whole.cpu - few.cpu) / count, (whole.wall - few.wall) / count
    return PerPage(cpu, wall, few.cpu - cpu * WARM_UP_PAGES, whole.megabytes, lines)


def row(what: str, measured: str) -> None:
    print(f"| {what} | {measured} |", flush=True)


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.0f} ms"


def main(folder: Path) -> None:
    pages, others = list(real_pages("test")), list(real_pages("train"))
    # Converting the encoders happens once for a machine, so it belongs in no figure.
    measure(
        ["run", write_warc(folder / "one.warc.gz", pages[:1]), "--models", MODELS], folder / "first"
    )
    t, n, p = measure_baselines(pages)
    print("| What | Measured |\n|---|---|")
    row("T: trafilatura's defaults with metadata", ms(t))
    row("N: newspaper4k's parse", f"{ms(n)}, {n / t:.2f} × T")
    row("P: T, BeautifulSoup and fp32 MiniLM on every chunk", f"{ms(p)}, {p / t:.1f} × T")

    classify = per_page("classify", pages, folder)
    figure = f"{ms(classify.cpu)}, {classify.cpu / t:.2f} × T, P / {p / classify.cpu:.1f}"
    row("`newsift classify`", figure)
    encoded = sum(bool(line["encoded"]) for line in classify.lines)
    row("Pages that the classifier encodes", f"{encoded / len(pages):.0%}")

    run, one_core = per_page("run", pages, folder), per_page("run", pages, folder, cores=1)
    row(
        "`newsift run`",
        f"{ms(run.cpu)}, {run.cpu / t:.2f} × T, {1 / run.wall:.0f} pages a second",
    )
    forwarded = len(run.lines)
    row(f"Cost of each of the {forwarded} forwarded articles", ms(run.cpu * len(pages) / forwarded))
    row(
        "Start-up of `classify` and `run`",
        f"{classify.start_up_cpu:.1f} s, {run.start_up_cpu:.1f} s",
    )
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

    growth([*pages, *others][:MANY_PAGES], folder)


def growth(pages: Sequence[Page], folder: Path) -> None:
    """Compare one run with ten runs over its tenths, so that both do the same pages."""
    large = per_page("run", pages, folder)
    tenths = [per_page("run", pages[start::10], folder) for start in range(10)]
    time, memory = (
        getattr(large, name) / fmean(getattr(each, name) for each in tenths)
        for name in ("cpu", "megabytes")
    )
    row("3,000 pages against 300", f"time {time:.2f} ×, memory {memory:.2f} ×")


if __name__ == "__main__":
    if not MODELS.is_dir():
        raise NewsiftError("Build the model trained on the train split first: `make bench` does.")
    servers.install(servers.SERVER_PROGRAMS)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

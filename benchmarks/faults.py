"""The full fault run, on real pages: python -m benchmarks.faults [--short] [--without ...]."""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.data import real_pages
from newsift_shared.runner.stage import ROUTES
from tools.faults.comparison import fault_run
from tools.faults.injector import NARROW_POINTS, SHORT_FAULTS
from tools.fixtures.corpus import Original, invented_pages

ORIGINALS = 1_600
KILLS = [
    *(f"{stage}.random" for stage in ROUTES for _ in range(2)),
    *(f"enricher.{point}" for point in NARROW_POINTS for _ in range(2)),
    *(f"extractor.{point}" for point in NARROW_POINTS),
    *("classifier.after-send", "classifier.before-commit", "crawler.after-send"),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="the version that the tests run")
    parser.add_argument(
        "--without", choices=["claims", "fencing", "replicas"], help="take a safeguard out"
    )
    parser.add_argument("--brokers", type=int, default=1, help="how many, each killed in turn")
    parser.add_argument("--faults", nargs="+", help="these, in place of the usual ones")
    options = parser.parse_args()
    if options.short:
        originals, faults = invented_pages(), SHORT_FAULTS
    else:
        rng = random.Random(0)
        pages = rng.sample([*real_pages("test"), *real_pages("train")], ORIGINALS)
        originals = [Original(page.url or "", page.body or b"") for page in pages]
        faults = [*KILLS, "enricher.freeze", "kafka", "redis"]
        faults += ["partitions", "redis.failover", "redis.switchover"]
        rng.shuffle(faults)
    faults = options.faults or faults
    with tempfile.TemporaryDirectory() as folder:
        verdict = fault_run(originals, faults, Path(folder), options.without, options.brokers)
    for name, count in verdict._asdict().items():
        print(f"{name.replace('_', ' ')}: {count:,}")
    sys.exit(0 if verdict.sound else "The feed differs from the calm run's.")


if __name__ == "__main__":
    main()

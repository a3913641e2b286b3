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

URLS, WAVES_OF_KILLS = 11_000, 46
OTHER_FAULTS = [
    *(f"{stage}.reset" for stage in ROUTES),
    *("enricher.reset", "enricher.freeze", "redis.switchover", "redis.failover"),
    *("kafka", "redis", "partitions", "redis.failover") * 2,
]


def full_faults(rng: random.Random) -> list[str]:
    """Give waves that kill one replica of each stage, among those of the other faults."""
    # The crawler sends its pages outside any transaction.
    points = dict.fromkeys(ROUTES, NARROW_POINTS) | {"crawler": ("after-send",)}
    kills = [
        "+".join(f"{stage}.{rng.choice([*points[stage], 'random'])}" for stage in ROUTES)
        for _ in range(WAVES_OF_KILLS)
    ]
    first, *others = [*kills, *OTHER_FAULTS]
    return [first, *rng.sample(others, len(others))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--short", action="store_true", help="the version that the tests run")
    parser.add_argument(
        "--without", choices=["claims", "fencing", "replicas"], help="take a safeguard out"
    )
    parser.add_argument("--brokers", type=int, default=1, help="how many, each killed in turn")
    parser.add_argument("--faults", nargs="+", help="these, in place of the usual ones")
    parser.add_argument("--skip-enrichments", action="store_true", help="all of them, to save CPU")
    parser.add_argument("--keep", type=Path, help="a new folder that keeps the logs and outputs")
    options = parser.parse_args()
    if options.short:
        originals, faults, size = invented_pages(), SHORT_FAULTS, 0
    else:
        rng, pages = random.Random(0), [*real_pages("test"), *real_pages("train")]
        rng.shuffle(pages)
        originals = [Original(page.url or "", page.body or b"") for page in pages]
        faults, size = full_faults(rng), URLS
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch, "run")).resolve()
        folder.mkdir()
        more = options.without, options.brokers, size, options.skip_enrichments
        verdict = fault_run(originals, options.faults or faults, folder, *more)
    for name, count in verdict._asdict().items():
        print(f"{name.replace('_', ' ')}: {count:,}")
    sys.exit(0 if verdict.sound else "The feed or its updates differ from what they should be.")


if __name__ == "__main__":
    main()

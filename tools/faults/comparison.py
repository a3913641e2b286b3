"""Comparing a run under faults with a calm one."""

import json
import random
import subprocess
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from newsift_shared.urls import url_id
from tools import servers
from tools.cluster import NEWSIFT, clean_environment, open_cluster
from tools.faults.corrections import Corrections, Records
from tools.faults.injector import FaultInjector
from tools.fixtures.corpus import Original, serve_corpus
from tools.sentinel import sentinel_group

URLS_FOR_A_CORRECTION = 20


class Comparison(NamedTuple):
    urls: int
    faults: int
    groups_forwarded_calmly: int
    feed_records: int
    corrections: int
    groups_missing: int
    groups_extra: int
    groups_repeated: int
    updates_missing: int
    updates_extra: int
    urls_unaccounted: int
    dead_letters: int

    @property
    def sound(self) -> bool:
        return all(self[:5]) and not any(self[5:])


class Run(NamedTuple):
    numbers: Mapping[str, int]
    """The original behind each id."""
    feed: Records
    rejected: Records


def fault_run(
    originals: Sequence[Original],
    faults: Sequence[str],
    folder: Path,
    without: str | None = None,
    brokers: int = 1,
    size: int = 0,
    skip_enrichments: bool = False,
) -> Comparison:
    with ExitStack() as stack:
        calm_run = stack.enter_context(ThreadPoolExecutor()).submit(_calm, originals, size, folder)
        served = list(originals)
        urls = stack.enter_context(serve_corpus(served, random.Random(0), size))
        kafka = servers.kafka_brokers(folder, brokers)
        stack.enter_context(servers.running(*kafka))
        redis = stack.enter_context(sentinel_group(folder, replicas=2, sentinels=3))
        cluster = stack.enter_context(
            open_cluster(
                folder / "cluster",
                ",".join(broker.address for broker in kafka),
                redis.url,
                partitions=4,
                extract_workers=1,
                fetch_timeout=5,
                **({"skip_enrichments": "all"} if skip_enrichments else {}),
            )
        )
        each_wave = max(2, len(urls) // len(faults) // URLS_FOR_A_CORRECTION)
        corrections = Corrections(cluster, served, _by_id(urls), each_wave)
        FaultInjector(cluster, kafka, redis, corrections.requests, without).run(list(urls), faults)
        feed, rejected, updates, dead = (
            [json.loads(message.value() or b"") for message in cluster.read(topic)]
            for topic in ("feed", "rejected", "updates", "dead-letter")
        )
    runs = calm_run.result(), Run(_by_id(urls), feed, rejected)
    (folder / "outputs.json").write_text(json.dumps([*runs, updates, dead, corrections.made]))
    groups = _groups(runs[0])
    calm, faulty = (Counter(groups[run.numbers[each["id"]]] for each in run.feed) for run in runs)
    updates_missing, updates_extra = corrections.errors(updates)
    return Comparison(
        urls=len(urls),
        faults=sum(len(each.split("+")) for each in faults),
        groups_forwarded_calmly=len(calm),
        feed_records=len(feed),
        corrections=len(corrections.made),
        groups_missing=len(calm.keys() - faulty.keys()),
        groups_extra=len(faulty.keys() - calm.keys()),
        groups_repeated=sum(count > 1 for count in faulty.values()),
        updates_missing=updates_missing,
        updates_extra=updates_extra,
        urls_unaccounted=len(_by_id(urls).keys() - {each["id"] for each in [*feed, *rejected]}),
        dead_letters=len(dead),
    )


def _calm(originals: Sequence[Original], size: int, folder: Path) -> Run:
    """Run on one machine, from servers of its own, whose pages are never corrected."""
    options = ["--allow-network=127.0.0.0/8", "--host-delay=0", "--out=feed", "--rejected=rejected"]
    command = [*NEWSIFT, "run", "-", "--skip-enrichments=all", *options]
    with serve_corpus(originals, random.Random(0), size) as urls:
        given = "\n".join(urls).encode()
        subprocess.run(command, input=given, cwd=folder, env=clean_environment(), check=True)
    feed, rejected = ((folder / name).read_bytes().splitlines() for name in ("feed", "rejected"))
    return Run(_by_id(urls), [*map(json.loads, feed)], [*map(json.loads, rejected)])


def _by_id(urls: Mapping[str, int]) -> dict[str, int]:
    return {url_id(url): number for url, number in urls.items()}


def _groups(calm: Run) -> dict[int, int]:
    """Give each original its group. Two originals can be copies of each other, too."""
    merged = {
        calm.numbers[record["id"]]: calm.numbers[record["duplicate_of"]]
        for record in calm.rejected
        if record["duplicate_of"]
    }
    return {number: merged.get(number, number) for number in calm.numbers.values()}

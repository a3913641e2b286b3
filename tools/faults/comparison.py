"""Comparing a run under faults with a calm one."""

import json
import random
import subprocess
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from newsift_shared.urls import url_id
from tools import servers
from tools.cluster import NEWSIFT, clean_environment, open_cluster
from tools.faults.injector import FaultInjector
from tools.fixtures.corpus import Original, serve_corpus
from tools.sentinel import sentinel_group

Records = Sequence[Mapping[str, Any]]


class FaultReport(NamedTuple):
    urls: int
    groups_forwarded_calmly: int
    feed_records: int
    groups_missing: int
    groups_extra: int
    groups_repeated: int
    urls_unaccounted: int
    dead_letters: int

    @property
    def sound(self) -> bool:
        return self.groups_forwarded_calmly > 0 and not any(self[3:])


def fault_run(
    originals: Sequence[Original],
    faults: Sequence[str],
    folder: Path,
    without: str | None = None,
    brokers: int = 1,
) -> FaultReport:
    with ExitStack() as stack:
        urls = stack.enter_context(serve_corpus(originals, random.Random(0)))
        calm_feed, calm_rejected = _calm_run(list(urls), folder)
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
            )
        )
        FaultInjector(cluster, kafka, redis, without).run(list(urls), faults)
        feed, rejected, dead = (
            [json.loads(message.value() or b"") for message in cluster.read(topic)]
            for topic in ("feed", "rejected", "dead-letter")
        )
    groups = _groups(urls, calm_rejected)
    calm, faulty = (Counter(groups[each["id"]] for each in run) for run in (calm_feed, feed))
    return FaultReport(
        urls=len(urls),
        groups_forwarded_calmly=len(calm),
        feed_records=len(feed),
        groups_missing=len(calm.keys() - faulty.keys()),
        groups_extra=len(faulty.keys() - calm.keys()),
        groups_repeated=sum(count > 1 for count in faulty.values()),
        urls_unaccounted=len(groups.keys() - {each["id"] for each in [*feed, *rejected]}),
        dead_letters=len(dead),
    )


def _calm_run(urls: Sequence[str], folder: Path) -> tuple[Records, Records]:
    options = ["--allow-network=127.0.0.0/8", "--host-delay=0", "--out=feed", "--rejected=rejected"]
    command = [*NEWSIFT, "run", "-", *options]
    subprocess.run(
        command, input="\n".join(urls).encode(), cwd=folder, env=clean_environment(), check=True
    )
    feed, rejected = ((folder / name).read_bytes().splitlines() for name in ("feed", "rejected"))
    return [*map(json.loads, feed)], [*map(json.loads, rejected)]


def _groups(urls: Mapping[str, int], calm_rejected: Records) -> dict[str, int]:
    """Group ids by their original. Two originals can be copies of each other, too."""
    groups = {url_id(url): number for url, number in urls.items()}
    merged = {
        groups[record["id"]]: groups[record["duplicate_of"]]
        for record in calm_rejected
        if record["duplicate_of"] and groups[record["id"]] != groups[record["duplicate_of"]]
    }
    return {each: merged.get(number, number) for each, number in groups.items()}

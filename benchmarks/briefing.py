"""Time and memory of `export` and `digest` as the feed grows: `python -m benchmarks.briefing`."""

import asyncio
import os
import subprocess
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks.inputs import made_up_rows
from newsift_shared.backend import open_backend
from newsift_shared.bus import Record
from newsift_shared.messages import FeedRecord, Relevance, Topic
from newsift_shared.messages.enrichment import Enrichment
from newsift_shared.settings import Settings
from tools.cluster import NEWSIFT

SIZES = (20_000, 100_000)
RELEVANCE = Relevance(score=0.9, threshold=0.5, kind="news", model="m")


def _record(number: int, row: dict[str, str]) -> Record:
    fields = {
        "summary": row["text"][:200],
        "keywords": row["title"].split()[:8],
        "story": {"id": str(number // 3), "first": number % 3 == 0},
    }
    record = FeedRecord(
        id=f"{number:032x}",
        url=row["url"],
        title=row["title"],
        text=row["text"] * 3,
        published_at=row["date"],
        relevance=RELEVANCE,
        enrichment=Enrichment.model_validate(fields),
    )
    return Record(Topic.FEED, record.id, record.encode())


async def fill(folder: Path, count: int) -> None:
    records = (_record(*each) for each in enumerate(made_up_rows(count)))
    async with open_backend(Settings(data_dir=folder)) as backend:
        while batch := list(islice(records, 1_000)):
            await backend.bus.publish(batch)


def measure(folder: Path, *words: str) -> str:
    command = [*NEWSIFT, *words, "--data-dir", str(folder)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def main() -> None:
    commands = [("export", "--out", f"feed.{kind}") for kind in ("parquet", "csv", "jsonl")]
    for count in SIZES:
        with tempfile.TemporaryDirectory() as name:
            asyncio.run(fill(Path(name), count))
            for words in (*commands, ("digest",)):
                print(
                    f"| {' '.join(words)} | {count:,} | {measure(Path(name), *words)} |", flush=True
                )


if __name__ == "__main__":
    main()

"""Quality, processor time and memory of extraction, beside trafilatura's defaults.

BENCH_DATA=... python -m benchmarks.extraction [--split train]
"""

import argparse
import asyncio
import json
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from typing import Any, NamedTuple

import psutil
from warcio import ArchiveIterator

from benchmarks.data import data_path, read_rows
from newsift_extractor.pool import open_pool
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Article, Page, Rejected
from newsift_shared.settings import Settings

ARCHIVES = {"train": ("train-1", "train-2", "train-3"), "test": ("test",)}
BATCH = 16
WORKERS = 2


class Extracted(NamedTuple):
    text: str = ""
    day: str | None = None
    weekday: int | None = None
    """Where the story was published, which may be a day off UTC."""


@dataclass
class Run:
    results_by_url: dict[str, Extracted] = field(default_factory=dict)
    seconds: float = 0


def read_pages(split: str) -> Iterator[Page]:
    for name in ARCHIVES[split]:
        with data_path(f"pages/{name}.warc.gz").open("rb") as archive:
            for record in ArchiveIterator(archive):
                if record.rec_type == "response":
                    url = record.rec_headers["WARC-Target-URI"]
                    yield Page(
                        id=url,
                        url=url,
                        body=record.content_stream().read(),
                        content_type=record.http_headers["Content-Type"],
                        fetched_at=record.rec_headers["WARC-Date"],
                    )


def batches(split: str) -> Iterator[list[Page]]:
    pages = read_pages(split)
    return iter(lambda: list(islice(pages, BATCH)), [])


def word_f1(text: str, reference: str) -> float:
    found, wanted = (Counter(re.findall(r"\w+", each.lower())) for each in (text, reference))
    return 2 * (found & wanted).total() / (found.total() + wanted.total() or 1)


def day_is_right(reading: Extracted, reference: date) -> bool:
    """A reference names a day without a zone: the one in UTC and the local one are both right."""
    if reading.day is None:
        return False
    gap = abs((date.fromisoformat(reading.day) - reference).days)
    return gap == 0 or (gap == 1 and reading.weekday == reference.weekday())


def page_names(day: date, page: Page) -> bool:
    """Tell whether this day is written anywhere in the page's source or URL, for any reason."""
    month = f"{day:%b}[a-z]*\\.?"
    spellings = (
        rf"{day.year}[-/.]?0?{day.month}[-/.]?0?{day.day}(?!\d)|{month} 0?{day.day}\w*,? {day.year}"
        rf"|0?{day.day}\w* {month},? {day.year}|0?{day.month}/0?{day.day}/(?:20)?{day:%y}"
        rf"|0?{day.day}[-/.]0?{day.month}[-/.]{day.year}"
    )
    source = (page.url or "").encode() + (page.body or b"")
    return re.search(spellings.encode(), source, re.IGNORECASE) is not None


def family() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().children()]


def family_seconds() -> float:
    """Count ended children too, as a worker may be replaced."""
    return sum(sum(process.cpu_times()[:4]) for process in family())


def _extracted(result: Article | Rejected) -> Extracted:
    if isinstance(result, Rejected):
        return Extracted()
    day = result.published_at and result.published_at[:10]
    return Extracted(result.text, day, result.page.weekday)


def _baseline(page: Page) -> Extracted:
    from trafilatura import extract

    output = extract(page.body or b"", url=page.url, with_metadata=True, output_format="json")
    found = json.loads(output or "{}")
    return Extracted(found.get("text") or "", found.get("date"))


async def run_both(split: str) -> tuple[Run, Run]:
    """Take turns by the batch, so that both meet the same load on the machine."""
    ours, theirs = Run(), Run()
    async with open_pool(Settings(extract_workers=WORKERS)) as pool:
        warm_up = next(batches(split))
        await pool.extract(warm_up)
        _baseline(warm_up[0])
        for batch in batches(split):
            started = family_seconds()
            results = await pool.extract(batch)
            ours.seconds += family_seconds() - started
            ours.results_by_url |= {result.id: _extracted(result) for result in results}
            started = time.process_time()
            theirs.results_by_url |= {page.id: _baseline(page) for page in batch}
            theirs.seconds += time.process_time() - started
    return ours, theirs


async def peak_memory(split: str) -> str:
    """Sample after each batch. Resident sizes count a shared library once for each process."""
    import newsift_extractor.service  # noqa: F401

    resident = proportional = 0
    async with open_pool(Settings(extract_workers=WORKERS)) as pool:
        for batch in batches(split):
            await pool.extract(batch)
            sizes = [process.memory_full_info() for process in family()]
            resident = max(resident, sum(size.rss for size in sizes))
            proportional = max(proportional, sum(size.pss for size in sizes))
    return f"{resident // MEGABYTE} MB resident, {proportional // MEGABYTE} MB proportional"


def print_table(split: str, runs: Sequence[Run]) -> None:
    relevant = {row["url"] for row in read_rows(f"pages/{split}.labels.jsonl") if row["relevant"]}
    rows = [r for r in read_rows(f"pages/{split}.extraction.jsonl.gz") if r["url"] in relevant]
    texts = {row["url"]: row["text"] for row in rows if row.get("text")}
    days = {row["url"]: date.fromisoformat(row["date"][:10]) for row in rows if row.get("date")}
    named = [p.id for p in read_pages(split) if p.id in days and page_names(days[p.id], p)]

    def line(name: str, cells: list[Any]) -> None:
        print(f"| {name} | {' | '.join(map(str, cells))} |")

    line(f"{split} split", ["newsift", "trafilatura"])
    line("---", ["---", "---"])
    scores = ([word_f1(run.results_by_url[url].text, texts[url]) for url in texts] for run in runs)
    line(f"Word F1 ({len(texts)} pages)", [f"{statistics.mean(each):.3f}" for each in scores])
    for name, urls in (("Date right", list(days)), ("The same, if the page has that day", named)):
        right = (
            sum(day_is_right(run.results_by_url[url], days[url]) for url in urls) for run in runs
        )
        line(f"{name} ({len(urls)} pages)", [f"{each / len(urls):.1%}" for each in right])
    lost = [sum(not run.results_by_url[url].text for url in relevant) for run in runs]
    line(f"Relevant pages without text (of {len(relevant)})", lost)
    count = len(runs[0].results_by_url)
    line(f"CPU per page ({count} pages)", [f"{1000 * r.seconds / count:.1f} ms" for r in runs])
    line("Against trafilatura", [f"{run.seconds / runs[1].seconds:.2f}" for run in runs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=ARCHIVES, default="test")
    parser.add_argument("--memory", action="store_true", help="Measure memory only.")
    options = parser.parse_args()
    if options.memory:
        print(f"Memory with {WORKERS} workers: {asyncio.run(peak_memory(options.split))}")
        return
    print_table(options.split, asyncio.run(run_both(options.split)))
    print(flush=True)
    # In a process of its own, which has not loaded the baseline.
    command = [sys.executable, "-m", "benchmarks.extraction", "--memory", "--split", options.split]
    subprocess.run(command, check=True)


if __name__ == "__main__":
    main()

"""Quality, processor time and memory of extraction, beside trafilatura's defaults.

BENCH_DATA=... python -m benchmarks.extraction [--data pages|world] [--split train]
"""

import argparse
import asyncio
import gzip
import json
import re
import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

import psutil
from warcio import ArchiveIterator

from benchmarks.data import data_path, read_rows
from newsift_extractor.pool import open_pool
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Article, Page, Rejected
from newsift_shared.settings import Settings

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BATCH = 16
WORKERS = 2
# Where a script has no spaces, each character counts as a word.
WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")


class Extracted(NamedTuple):
    text: str = ""
    day: str | None = None
    weekday: int | None = None
    """Where the story was published, which may be a day off UTC."""
    has_author: bool = False
    instant: datetime | None = None
    is_carried: bool = False
    """The text is from the JSON of a shell."""


class Split(NamedTuple):
    data: str
    name: str

    def rows(self, kind: str) -> list[dict[str, Any]]:
        return read_rows(f"{self.data}/{self.name}.{kind}")


@dataclass
class Run:
    results_by_url: dict[str, Extracted] = field(default_factory=dict)
    seconds: float = 0


def read_pages(split: Split) -> Iterator[Page]:
    labels = split.rows("labels.jsonl")
    made_up = {row["url"] for row in labels if not row.get("url_known", True)}
    for path in sorted(data_path(split.data).glob(f"{split.name}*.warc.*")):
        with zstd.open(path) if path.suffix == ".zst" else gzip.open(path) as archive:
            for record in ArchiveIterator(archive):
                if record.rec_type == "response":
                    url = record.rec_headers["WARC-Target-URI"]
                    yield Page(
                        id=url,
                        url=None if url in made_up else url,
                        body=record.content_stream().read(),
                        content_type=record.http_headers["Content-Type"],
                        fetched_at=record.rec_headers["WARC-Date"],
                    )


def batches(split: Split) -> Iterator[list[Page]]:
    pages = read_pages(split)
    return iter(lambda: list(islice(pages, BATCH)), [])


def word_f1(text: str, reference: str) -> float:
    found, wanted = (Counter(WORD.findall(each.lower())) for each in (text, reference))
    return 2 * (found & wanted).total() / (found.total() + wanted.total() or 1)


def day_is_right(reading: Extracted, reference: date) -> bool:
    """A reference names a day without a zone: the one in UTC and the local one are both right."""
    if reading.day is None:
        return False
    gap = abs((date.fromisoformat(reading.day) - reference).days)
    return gap == 0 or (gap == 1 and reading.weekday == reference.weekday())


def day_is_possible(reading: Extracted, reference: date) -> bool:
    """A page that gives its time in UTC alone leaves the day open, from UTC-8 to UTC+9."""
    if reading.instant is None:
        return day_is_right(reading, reference)
    days = ((reading.instant + timedelta(hours=zone)).date() for zone in (-8, 9))
    return reference in days or day_is_right(reading, reference)


def family() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().children()]


def workers_seconds() -> float:
    """Count ended workers too, as one may be replaced."""
    parent, *workers = family()
    return sum(parent.cpu_times()[2:4]) + sum(sum(each.cpu_times()[:2]) for each in workers)


def _extracted(result: Article | Rejected) -> Extracted:
    if isinstance(result, Rejected):
        return Extracted()
    at = result.published_at or ""
    instant = datetime.fromisoformat(at) if "T" in at else None
    is_carried = result.page.text_source != "page"
    return Extracted(
        result.text, at[:10] or None, result.page.weekday, bool(result.authors), instant, is_carried
    )


def _baseline(page: Page) -> Extracted:
    from trafilatura import extract

    output = extract(page.body or b"", url=page.url, with_metadata=True, output_format="json")
    found = json.loads(output or "{}")
    return Extracted(
        found.get("text") or "", found.get("date"), has_author=bool(found.get("author"))
    )


async def run_both(split: Split) -> tuple[Run, Run]:
    """Take turns by the batch, so that both meet the same load on the machine."""
    ours, theirs = Run(), Run()
    async with open_pool(Settings(extract_workers=WORKERS)) as pool:
        warm_up = next(batches(split))
        await pool.extract(warm_up)
        _baseline(warm_up[0])
        for batch in batches(split):
            before, started = workers_seconds(), time.process_time()
            results = await pool.extract(batch)
            ours.seconds += time.process_time() - started + workers_seconds() - before
            ours.results_by_url |= {result.id: _extracted(result) for result in results}
            started = time.process_time()
            theirs.results_by_url |= {page.id: _baseline(page) for page in batch}
            theirs.seconds += time.process_time() - started
    return ours, theirs


async def peak_memory(split: Split) -> str:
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


def print_table(split: Split, runs: Sequence[Run]) -> None:
    labels, references = split.rows("labels.jsonl"), split.rows("extraction.jsonl.gz")
    news = {row["url"] for row in labels if row["relevant"]}
    abroad = {row["url"] for row in labels if row["lang"] not in ("en", "de")} & news
    known = [row for row in references if row["url"] in news]
    texts = {row["url"]: row["text"] for row in known if row.get("text")}
    days = {row["url"]: date.fromisoformat(row["date"][:10]) for row in known if row.get("date")}

    def line(name: str, cells: Iterable[object]) -> None:
        print(f"| {name} | {' | '.join(map(str, cells))} |")

    def count(name: str, urls: Collection[str], test: Callable[[str, Extracted], object]) -> None:
        if urls:
            found = (sum(bool(test(u, run.results_by_url[u])) for u in urls) for run in runs)
            line(f"{name}, of {len(urls)}", (f"{n} ({n / len(urls):.1%})" for n in found))

    line(f"{split.data}/, {split.name} split", ["newsift", "trafilatura"])
    line("---", ["---", "---"])
    if texts:
        scores = ([word_f1(run.results_by_url[u].text, texts[u]) for u in texts] for run in runs)
        line(f"Word F1, over {len(texts)}", (f"{statistics.mean(each):.3f}" for each in scores))
    count("Reports without text", news, lambda _, found: not found.text)
    count("Reports with a date", news, lambda _, found: found.day)
    count("The same, outside English and German", abroad, lambda _, found: found.day)
    count("Date right", days, lambda url, found: day_is_right(found, days[url]))
    count("Right in some zone", days, lambda u, found: day_is_possible(found, days[u]))
    count("Date wrong", days, lambda u, found: found.day and not day_is_possible(found, days[u]))
    count("Reports with an author", news, lambda _, found: found.has_author)
    count("The same, outside English and German", abroad, lambda _, found: found.has_author)
    for kind, name in (("empty", "Empty pages"), ("paywall", "Stubs")):
        urls = [row["url"] for row in labels if row["kind"] == kind]
        count(f"{name} let through", urls, lambda _, found: found.text)
        count(
            "The same, without a text in their JSON", urls, lambda _, x: x.text and not x.is_carried
        )
    pages = len(runs[0].results_by_url)
    line(f"CPU per page, over {pages}", (f"{1000 * run.seconds / pages:.1f} ms" for run in runs))
    line("Against trafilatura", (f"{run.seconds / runs[1].seconds:.2f}" for run in runs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", choices=("pages", "world"), help="Without it, both.")
    parser.add_argument("--split", choices=("train", "test"), default="test")
    parser.add_argument("--memory", action="store_true", help="Measure memory only.")
    options = parser.parse_args()
    names = [options.data] if options.data else ["pages", "world"]
    splits = [Split(name, options.split) for name in names]
    if options.memory:
        print(f"Memory with {WORKERS} workers: {asyncio.run(peak_memory(splits[0]))}")
        return
    for split in splits:
        print_table(split, asyncio.run(run_both(split)))
        print(flush=True)
    # In a process of its own, which has not loaded the baseline.
    command = [sys.executable, "-m", "benchmarks.extraction", "--memory", *sys.argv[1:]]
    subprocess.run(command, check=True)


if __name__ == "__main__":
    main()

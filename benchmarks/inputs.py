"""What reading costs, up to the message for the bus: `python -m benchmarks.inputs`.

Each file is read in a process of its own. With BENCH_DATA, real archives are timed too.
"""

import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.data import data_path, real_pages
from newsift.inputs import read_input
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Rejected

FEW, MANY = 100_000, 1_000_000
WORDS_A_ROW = 150
BASELINE_STEP = 5


def made_up_rows(count: int) -> Iterator[dict[str, str]]:
    draw = random.Random(0)
    words = ["".join(draw.choices("etaoinshrdlué", k=draw.randint(2, 9))) for _ in range(5_000)]
    lines = [" ".join(draw.choices(words, k=WORDS_A_ROW // 10)) for _ in range(20_000)]
    for number in range(count):
        text = ". ".join(draw.choices(lines, k=10))
        url = f"https://news.example/{number}"
        yield {"title": draw.choice(lines), "text": text, "url": url, "date": "2026-03-25"}


def write_table(path: Path, count: int) -> Path:
    rows = made_up_rows(count)
    if path.suffix == ".parquet":
        import pyarrow.parquet

        parts = iter(lambda: list(islice(rows, 10_000)), [])
        table = pyarrow.concat_tables(map(pyarrow.Table.from_pylist, parts))
        # One row group, as pandas writes it, is the worst case for memory.
        pyarrow.parquet.write_table(table, path, row_group_size=count)
        return path
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.DictWriter(file, ["title", "text", "url", "date"])
            writer.writeheader()
            writer.writerows(rows)
        elif path.suffix == ".json":
            json.dump(list(rows), file)
        else:
            file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def read(path: str) -> None:
    """Print the items read, the seconds of CPU for each, and the peak of memory in MB."""
    count, started = 0, time.process_time()
    for item in read_input(path):
        count += not isinstance(item, Rejected)
        item.encode()
    # getrusage would count what the parent held when it forked.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    print(json.dumps([count, (time.process_time() - started) / count, int(peak) * 1024 / MEGABYTE]))


def measure(path: Path) -> list[float]:
    command = [sys.executable, "-m", "benchmarks.inputs", str(path)]
    return list(json.loads(subprocess.check_output(command)))


def trafilatura_seconds() -> float:
    import trafilatura

    pages = list(islice(real_pages("test"), 0, None, BASELINE_STEP))
    started = time.process_time()
    for page in pages:
        trafilatura.bare_extraction(page.body or b"", url=page.url, with_metadata=True)
    return (time.process_time() - started) / len(pages)


def main() -> None:
    print("| File | Rows | CPU for a row | Peak memory |\n|---|---|---|---|")
    tables = [(kind, FEW) for kind in ("jsonl", "json", "csv", "parquet")] + [("parquet", MANY)]
    baseline = None
    for kind, count in tables:
        with tempfile.TemporaryDirectory() as folder:
            found, seconds, megabytes = measure(write_table(Path(folder, f"rows.{kind}"), count))
        baseline = baseline or seconds
        cost = f"{seconds * 1e6:.0f} µs, {seconds / baseline:.2f} × JSON Lines"
        print(f"| {kind} | {found:,} | {cost} | {megabytes:.0f} MB |")
    if os.environ.get("BENCH_DATA"):
        _, seconds, _ = measure(data_path("pages/test.warc.gz"))
        share = seconds / trafilatura_seconds()
        print(f"\nA page of pages/test.warc.gz: {seconds * 1e3:.2f} ms, {share:.3f} × T")


if __name__ == "__main__":
    read(sys.argv[1]) if sys.argv[1:] else main()

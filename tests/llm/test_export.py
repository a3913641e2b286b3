"""`newsift export`."""

import asyncio
import csv
import json
from datetime import UTC, datetime

import duckdb
import pandas
import polars
import pyarrow.parquet
import pytest

from newsift.briefing import export as exporting
from newsift.briefing.columns import COLUMNS
from newsift.briefing.stored import StoredArticle
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Content, FeedRecord, Origin, now
from newsift_shared.messages.enrichment import Enrichment
from tests.llm.support import record, revised, store
from tests.support import newsift

NAMES = [column.name for column in COLUMNS]
LABEL = {"label": "sport", "score": 1}
FULL = record(
    "full",
    title='=HYPERLINK("https://evil.example")',
    text='Größe, "so".\n\n第二段',
    authors=["A. Writer"],
    published_at="2026-03-25T10:30:00Z",
    fetched_at=now(),
    origin={"tags": ["a"], "metadata": {"customer": 7}},
    watches=[{"name": "w", "terms": ["so"], "score": 0.5}],
    enrichment={
        "category": LABEL,
        "sentiment": {"headline": LABEL},
        "entities": [{"text": "A", "type": "PER"}],
        "bias": [{"start": 0, "end": 5, "types": ["spin"], "score": 0.5}],
        "topic": {"id": 3, "words": ["a"]},
        "chunks": [{"start": 0, "end": 12, "embedding": [0.5, -1]}],
        "embedding": [0.25, 1],
        "reading_time": 2,
    },
)
BARE = [record(f"r{n}", published_at="2026-03-24") for n in range(3)]


def write(path, records):
    async def articles():
        for each in records:
            yield StoredArticle(each, 1, now(), [])

    return asyncio.run(exporting.export(articles(), path, exporting.writer_for(path)))


@pytest.mark.parametrize("name", ["a.parquet", "a.csv", "a.jsonl", "a.CSV.gz"])
def test_the_usual_one_liners_read_it(tmp_path, monkeypatch, name):
    monkeypatch.setattr(exporting, "BATCH_BYTES", 300_000)
    path = tmp_path / name
    assert write(path, [*BARE * 50, FULL]) == 151
    if "parquet" in name:
        frames = pandas.read_parquet(path), polars.read_parquet(path)
    elif "jsonl" in name:
        frames = pandas.read_json(path, lines=True), polars.read_ndjson(path)
    else:
        frames = pandas.read_csv(path), polars.read_csv(path)
    with duckdb.connect() as db:
        for frame in (*frames, db.sql(f"FROM '{path}'").df()):
            assert sorted(frame.columns) == sorted(NAMES)
            full = list(frame["id"]).index("full")
            assert list(frame["text"])[full] == FULL.text
            assert list(frame["published_has_time"]) == [n == full for n in range(151)]
            assert json.loads(list(frame["metadata"])[full]) == {"customer": 7}
    times = pandas.to_datetime(frames[0]["published_at"])
    assert times[0] == datetime(2026, 3, 24, tzinfo=UTC)


def test_the_schema_does_not_depend_on_the_records(tmp_path):
    for index, records in enumerate([[], BARE, [FULL]]):
        write(tmp_path / f"{index}.parquet", records)
    first, *others = (pyarrow.parquet.read_table(tmp_path / f"{n}.parquet") for n in range(3))
    assert [table.schema for table in others] == [first.schema] * 2
    (row,) = others[1].to_pylist()
    assert row["chunks"] == [
        {"start": 0, "end": 12, "text": 'Größe, "so".', "embedding": [0.5, -1]}
    ]
    assert (row["category"], row["plugins"]) == ("sport", '{"reading_time":2}')


def test_every_field_of_a_record_has_a_column():
    paths = [f"{column.path}." for column in COLUMNS]
    fields = [*FeedRecord.model_fields.keys() - {*Content.model_fields, "enrichment"}]
    fields += [*Content.model_fields.keys() - {"schema_version"}]
    fields += [f"origin.{name}" for name in Origin.model_fields]
    fields += [f"enrichment.{name}" for name in Enrichment.model_fields if name != "chunks"]
    assert [name for name in fields if not any(p.startswith(f"{name}.") for p in paths)] == []


@pytest.mark.parametrize("title", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \n=1"])
def test_a_spreadsheet_runs_no_cell(tmp_path, title):
    write(tmp_path / "a.csv", [record("a", title=title)])
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["title"] == f"'{title}"


def test_a_failure_leaves_the_earlier_file(tmp_path):
    def failing():
        yield FULL
        raise NewsiftError("Kafka has gone.")

    (path := tmp_path / "a.csv").write_text("earlier")
    with pytest.raises(NewsiftError, match="has gone"):
        write(path, failing())
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]
    with pytest.raises(NewsiftError, match="does not name a format"):
        write(tmp_path / "a.xlsx", [])


def test_the_command_takes_one_watch_in_its_latest_revision(tmp_path):
    store(tmp_path, *BARE, FULL, revised(FULL.replace(title="Mended"), 2))
    out = tmp_path / "out.jsonl"
    newsift("export", "--data-dir", tmp_path, "--out", out, "--watch", "W", "--since", "1h")
    row = json.loads(out.read_text())
    assert (row["title"], row["revision"]) == ("Mended", 2)

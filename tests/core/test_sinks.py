"""The feed file holds each line once, wherever a crash falls."""

import asyncio
import bz2
import errno
import gzip
import lzma
import os
import time

import pytest

from newsift.inputs.compression import zstd
from newsift.pipeline import sinks
from newsift.pipeline.local import prune
from newsift.pipeline.sinks import Sink
from newsift_shared.bus import Record
from newsift_shared.bus.sqlite import SqliteBus
from newsift_shared.database import open_database
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Topic
from newsift_shared.settings import Settings
from newsift_shared.state.sqlite import SqliteState

LINES = [b'{"id":"a"}', '{"id":"ü"}'.encode(), b'{"id":"c"}']
WHOLE = b"".join(line + b"\n" for line in LINES)
FINISHED = asyncio.Event()
FINISHED.set()


@pytest.fixture
async def sink_to(tmp_path):
    with open_database(tmp_path / "data") as db:
        bus = SqliteBus(db)
        await bus.publish([Record(Topic.FEED, "key", line) for line in LINES])
        yield lambda path: Sink(bus, SqliteState(db), Topic.FEED, path)


async def crash_after(count, sink, monkeypatch):
    def torn(file, data):
        os.write(file.fileno(), data[:count])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(NewsiftError, match=r"jsonl.*No space"):
        patch.setattr(sinks, "_write_durably", torn)
        await sink.run(FINISHED)


@pytest.mark.parametrize("written", [0, 1, 8, 10, 11, 19, len(WHOLE) - 1, len(WHOLE)])
async def test_a_crash_at_any_byte_is_mended(sink_to, tmp_path, monkeypatch, written):
    out = tmp_path / "feed.jsonl"
    out.write_bytes(b"theirs\n")
    await crash_after(written, sink_to(out), monkeypatch)
    for _ in range(2):
        await sink_to(out).run(FINISHED)
        assert out.read_bytes() == b"theirs\n" + WHOLE


UNPACK = {"gz": gzip, "zst": zstd, "bz2": bz2, "XZ": lzma}


@pytest.mark.parametrize("ending", UNPACK)
@pytest.mark.parametrize("written", [0, 1, 25, -1, 999])
async def test_a_compressed_file_is_mended_and_added_to(
    sink_to, tmp_path, monkeypatch, ending, written
):
    out = tmp_path / f"feed.jsonl.{ending}"
    out.write_bytes(UNPACK[ending].compress(b"theirs\n"))
    await crash_after(written, sink := sink_to(out), monkeypatch)
    await sink.bus.publish([Record(Topic.FEED, "key", b"{}")])
    for _ in range(2):
        await sink_to(out).run(FINISHED)
        assert UNPACK[ending].decompress(out.read_bytes()) == b"theirs\n" + WHOLE + b"{}\n"


@pytest.mark.parametrize(
    ("name", "held"), [("a.gz", WHOLE), ("a.jsonl", gzip.compress(WHOLE))], ids=["plain", "gzip"]
)
async def test_two_formats_are_never_mixed_in_one_file(sink_to, tmp_path, name, held):
    (tmp_path / name).write_bytes(held)
    with pytest.raises(NewsiftError, match="Rename it"):
        await sink_to(tmp_path / name).run(FINISHED)
    assert (tmp_path / name).read_bytes() == held
    await sink_to(tmp_path / "other").run(FINISHED)
    assert (tmp_path / "other").read_bytes() == WHOLE


async def test_a_compressed_file_without_records_is_a_valid_one(sink_to, tmp_path):
    for name in ("first", "none.gz"):
        await sink_to(tmp_path / name).run(FINISHED)
    assert (packed := (tmp_path / "none.gz").read_bytes()) and not gzip.decompress(packed)


@pytest.mark.parametrize("name", ["feed.parquet", "feed.CSV.gz", "feed.jsonl.zip"])
async def test_a_name_that_promises_another_format_is_refused(sink_to, tmp_path, name):
    with pytest.raises(NewsiftError, match="records are JSON Lines"):
        sink_to(tmp_path / name)


async def test_what_others_append_after_a_crash_is_kept(sink_to, tmp_path, monkeypatch):
    out = tmp_path / "feed.jsonl"
    await crash_after(len(LINES[0]) + 1, sink_to(out), monkeypatch)
    with out.open("ab") as file:
        file.write(b"a note without a line end")
    await sink_to(out).run(FINISHED)
    assert out.read_bytes().splitlines() == [LINES[0], b"a note without a line end", *LINES[1:]]


async def test_resuming_into_another_file_mends_the_first(sink_to, tmp_path, monkeypatch):
    first, second = tmp_path / "first.jsonl", tmp_path / "second.jsonl"
    await crash_after(14, sink_to(first), monkeypatch)
    await sink_to(second).run(FINISHED)
    assert first.read_bytes().splitlines() == LINES[:2]
    assert second.read_bytes().splitlines() == LINES[2:]


async def test_pruning_spares_what_is_unfinished(sink_to, tmp_path, monkeypatch):
    sink = sink_to(tmp_path / "feed.jsonl")
    topics = [Topic.PAGES, Topic.REJECTED, Topic.DEAD_LETTER]
    await sink.bus.publish([Record(topic, "key", b"{}") for topic in topics])

    async def left_after_pruning():
        await prune(sink.bus, sink.state, [sink], Settings())
        return [len(sink.bus.fetch(topic, 0, 9)) for topic in (Topic.FEED, *topics)]

    assert await left_after_pruning() == [3, 1, 1, 1]
    next_year = time.time() + 365 * 86_400
    monkeypatch.setattr(time, "time", lambda: next_year)
    assert await left_after_pruning() == [3, 1, 0, 1]
    await sink.run(FINISHED)
    assert await left_after_pruning() == [0, 1, 0, 1]

"""Any input may be compressed, or lie in a zip or tar archive."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
import tarfile
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from newsift.inputs import streams
from newsift.inputs.compression import by_name, zstd
from newsift.inputs.relevance_labels import read_labels
from newsift.inputs.tables import read_table
from newsift_shared.errors import NewsiftError
from newsift_shared.urls import text_id
from tests.inputs.test_archives import HTML, MHTML, record
from tests.inputs.test_lists import LISTS
from tests.inputs.test_tables import ROWS, SAVED, as_csv, as_parquet, as_workbook, texts


def as_zip(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def as_tar(files):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"./{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return file.getvalue()


STREAMS = {"gz": gzip.compress, "zst": zstd.compress, "bz2": bz2.compress, "xz": lzma.compress}
PACKINGS = {
    **{ending: lambda _, data, pack=pack: pack(data) for ending, pack in STREAMS.items()},
    "zip": lambda name, data: as_zip({name: data, f"__MACOSX/._{name}": "", ".DS_Store": ""}),
    "tar.gz": lambda name, data: as_tar({name: data}),
}
INPUTS = {
    name: content.encode() if isinstance(content, str) else content
    for name, content in {
        **{name: SAVED[name] for name in ("plain.csv", "array.json", "lines.jsonl", "news.db")},
        **{name: SAVED[name] for name in ("news.parquet", "news.xlsx", "packed.csv.gz")},
        **{name: LISTS[name] for name in ("plain.txt", "feed.rss", "bookmarks.html")},
        "dates.csv": "text,date\none,04/03/2026\ntwo,25/03/2026\n",
        "a.warc": record("a", packed=False),
        "a.html": HTML,
        "a.mhtml": MHTML,
    }.items()
}
MANY = [{"text": text_id(str(number))} for number in range(30_000)]


def without_source(items):
    return [item.replace(origin=item.origin.replace(source=None)) for item in items]


@pytest.mark.parametrize("ending", PACKINGS)
def test_a_packed_input_gives_what_the_plain_one_does(read, ending):
    for name, content in INPUTS.items():
        packed = read(f"{name}.{ending}", PACKINGS[ending](name, content))
        assert packed and without_source(packed) == without_source(read(name, content)), name


@pytest.mark.parametrize("ending", ["zst", "zip"])
def test_a_packed_table_can_come_through_a_pipe(ending):
    program = "from newsift.inputs import read_input; print(len(list(read_input('-'))))"
    packed = PACKINGS[ending]("a.parquet", as_parquet(ROWS))
    assert subprocess.check_output([sys.executable, "-c", program], input=packed) == b"2\n"


@pytest.mark.parametrize("ending", STREAMS)
@pytest.mark.parametrize("fault", ["cut off", "damaged"])
def test_a_broken_stream_gives_its_whole_rows_and_then_says_so(read, ending, fault):
    first, second = (STREAMS[ending](as_csv(rows).encode()) for rows in (MANY[:3_000], MANY))
    broken = second[:40] if fault == "cut off" else b"junk" + second[4:]
    *good, last = texts(read("a.csv", first + broken))
    assert good[:3_000] == [row["text"] for row in MANY[:3_000]]
    assert fault in last


@settings(max_examples=500, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(list(INPUTS)),
    st.sampled_from(list(PACKINGS)),
    st.integers(0, 10_000),
    st.binary(min_size=1, max_size=4),
)
def test_damage_to_a_packed_file_is_never_a_crash(read, name, ending, where, junk):
    packed = bytearray(PACKINGS[ending](name, INPUTS[name]))
    at = where % len(packed)
    packed[at : at + len(junk)] = junk
    try:
        items = read(f"{name}.{ending}", bytes(packed))
    except NewsiftError as error:
        assert name in str(error)
    else:
        assert all(type(item).model_validate_json(item.encode()) for item in items)


@pytest.mark.parametrize("archive", [as_zip, as_tar])
def test_an_archive_of_several_files_is_read_like_a_folder(read, caplog, archive):
    files = {
        "site/b.html": HTML,
        "site/b_files/frame.html": HTML,
        "site/a.mhtml": MHTML,
        "site/more.zip": as_zip({"c.warc.gz": record("c"), "d.warc.gz": record("d")}),
        "site/index.csv": b"url\nhttps://news.example/a\n",
    }
    sources = [item.origin.source.removeprefix("a/site/") for item in read("a", archive(files))]
    assert sources == ["a.mhtml", "b.html", "more.zip/c.warc.gz", "more.zip/d.warc.gz"]
    assert "skipped 1 files" in caplog.text


def test_a_folder_or_archive_without_pages_gives_its_tables_to_every_reader(read, tmp_path):
    files = {
        "README.txt": b"See https://news.example/about",
        "_SUCCESS": b"",
        "part-0.parquet": as_parquet([{"text": "one", "label": "news"}]),
        "part-1.csv": b"text,label\ntwo,not news\n",
        "outlets.csv": b"name\nCourier\n",
    }
    (tmp_path / "parts").mkdir()
    for name, content in files.items():
        (tmp_path / "parts" / name).write_bytes(content)
    (tmp_path / "parts.zip").write_bytes(as_zip(files))
    for name in ("parts", "parts.zip"):
        left_out, *rows = texts(read(name))
        assert rows == ["one", "two"]
        assert "outlets.csv has no text" in left_out
        assert [row.text("text") for row in list(read_table(tmp_path / name))[1:]] == rows
        assert len(read_labels([str(tmp_path / name)], {}).by_id) == 2


def locked_zip():
    packed = bytearray(as_zip({"a.csv": "text\none\n"}))
    packed[packed.index(b"PK\x01\x02") + 8] |= 1
    return bytes(packed)


def nested(times):
    return gzip.compress(nested(times - 1)) if times else b"text\none\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (locked_zip(), "password"),
        (as_zip({"[Content_Types].xml": "", "word/document.xml": ""}), "office document"),
        (as_zip({"a.txt": "", "b.txt": ""}), "holds no HTML or WARC files, and no tables"),
        (nested(5), "more than 4 times"),
    ],
    ids=["locked", "document", "nothing", "nested"],
)
def test_an_archive_that_cannot_be_used_says_why(read, content, message):
    with pytest.raises(NewsiftError, match=message):
        read("a.zip", content)


def test_a_bomb_stops_at_the_limit(read, monkeypatch):
    monkeypatch.setattr(streams, "ALWAYS_UNPACKED_BYTES", 100_000)
    monkeypatch.setattr(streams, "MAX_EXPANSION", 10)
    text = b"text\none\n" + b" " * 2_000_000
    for ending, pack in PACKINGS.items():
        if ending != "tar.gz":
            first, bad = texts(read(f"a.csv.{ending}", pack("a.csv", text)))
            assert first == "one" and "more than 10-fold" in bad
    rows = [{"text": f"{number} {'x' * 30_000}"} for number in range(50)]
    needs_a_file = [as_tar({"a.csv": text}), zstd.compress(b"PAR1" + text)]
    for bomb in (*needs_a_file, as_parquet(rows, compression="zstd"), as_workbook(news=rows)):
        with pytest.raises(NewsiftError, match="more than 10-fold"):
            read("bomb", bomb)
    assert len(read("a.csv.xz", lzma.compress(as_csv(MANY[:5_000]).encode()))) == 5_000


@pytest.mark.parametrize("ending", STREAMS)
@pytest.mark.parametrize("where", [0, 30, -3])
def test_damage_to_one_packed_record_costs_no_other(read, ending, where):
    frames = [bytearray(by_name(f".{ending}").pack(record(name, packed=False))) for name in "abcd"]
    frames[1][where] ^= 0xFF
    items = read(f"a.warc.{ending}", b"".join(frames))
    pages = [item.url[-1] for item in items if not hasattr(item, "reason")]
    assert [name for name in pages if name != "b"] == ["a", "c", "d"]
    assert {item.reason for item in items if hasattr(item, "reason")} == {"damaged"}

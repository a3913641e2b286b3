import csv
import gzip
import io
import json
import sqlite3
import tracemalloc
from contextlib import closing
from datetime import date
from decimal import Decimal

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from newsift.inputs import check_inputs, decoding, parse_overrides, read_input
from newsift.inputs.tables import json_rows, json_stream, read_table
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Page, Rejected, UrlRequest
from newsift_shared.urls import text_id

ROWS = [
    {
        "title": "Storm closes harbour, cuts power",
        "author": "Harbour desk",
        "date": "2026-03-25",
        "url": "https://news.example/storm?id=1",
        "article": 'The café lost its roof.\n\n"It is gone," the owner said; nobody was hurt.',
    },
    {
        "title": "Tram line approved",
        "author": "City desk",
        "date": "2026-03-04",
        "url": "https://news.example/tram",
        "article": "The council voted 7–2.",
    },
]
EXPECTED = [tuple(row.values()) for row in ROWS]


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def as_sqlite(**tables):
    with closing(sqlite3.connect(":memory:")) as database:
        for name, rows in tables.items():
            database.execute(f"CREATE TABLE {name} ({', '.join(rows[0])})")
            marks = ", ".join(f":{column}" for column in rows[0])
            database.executemany(f"INSERT INTO {name} VALUES ({marks})", rows)
        return database.serialize()


def as_parquet(rows, **options):
    table = rows if isinstance(rows, pyarrow.Table) else pyarrow.Table.from_pylist(rows)
    pyarrow.parquet.write_table(table, file := io.BytesIO(), **options)
    return file.getvalue()


def as_workbook(above=(), **sheets):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for cells in (*above, list(rows[0]), *(list(row.values()) for row in rows)):
            sheet.append(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()


def by_column(rows):
    return {name: {str(n): row[name] for n, row in enumerate(rows)} for name in rows[0]}


def fields(page):
    return page.hints.title, *page.hints.authors, page.hints.published_at, page.url, page.text


def texts(items):
    return [item.text if isinstance(item, Page) else item.detail for item in items]


SAVED = {
    "plain.csv": as_csv(ROWS),
    "semicolons.csv": as_csv(ROWS, delimiter=";"),
    "tabs.tsv": as_csv(ROWS, delimiter="\t"),
    "quoted.csv": as_csv(ROWS, quoting=csv.QUOTE_ALL, lineterminator="\n"),
    "excel.csv": "\ufeffsep=;\r\n" + as_csv(ROWS, delimiter=";") + ";;;;\r\n\r\n",
    "titled.csv": "News of March,,,,\nExported on 1 April\n\n" + as_csv(ROWS),
    "capitals.csv": as_csv([{f" {k.upper()}": v for k, v in row.items()} for row in ROWS]),
    "data-frame.csv": as_csv([{"": index, **row} for index, row in enumerate(ROWS)]),
    "joined.csv": as_csv(ROWS[:1]) + as_csv(ROWS[1:]),
    "packed.csv.gz": gzip.compress(as_csv(ROWS).encode()),
    "array.json": json.dumps(ROWS),
    "indented.json": json.dumps(ROWS, indent=2),
    "answer.json": json.dumps({"status": "ok", "response": {"articles": ROWS}}),
    "lines.jsonl": as_json_lines(ROWS),
    "lines.json": as_json_lines(ROWS),
    "no-suffix": as_json_lines(ROWS),
    "news.db": as_sqlite(longform=ROWS, outlets=[{"name": "Courier"}]),
    "pandas.json": json.dumps(by_column(ROWS)),
    "pandas-indented.json": json.dumps(by_column(ROWS), indent=1),
    "pandas-misnamed.jsonl": json.dumps(by_column(ROWS)),
    "pandas-index.json": json.dumps(dict(enumerate(ROWS))),
    "pandas-split.json": json.dumps(
        {"columns": list(ROWS[0]), "index": [0, 1], "data": [list(row.values()) for row in ROWS]}
    ),
    "pandas-ragged.json": json.dumps({"note": {"1": "Checked"}, **by_column(ROWS)}),
    "pasted.json": f"```json\n// March\n{json.dumps(ROWS, indent=1)}\n```",
    "pasted.jsonl": f"```\n# March\n{as_json_lines(ROWS)}```",
    "pasted.csv": f"```csv\n{as_csv(ROWS)}```",
    "lists.json": json.dumps({name: [row[name] for row in ROWS] for name in ROWS[0]}),
    "one-after-another.json": "".join(json.dumps(row, indent=1) for row in ROWS),
    "news.parquet": as_parquet(ROWS, row_group_size=1),
    "news.xlsx": as_workbook(notes=[{"name": "Courier"}], news=ROWS),
    "titled.xlsx": as_workbook([["News of March"], [], [None, "Exported on 1 April"]], news=ROWS),
    "news.db.gz": gzip.compress(as_sqlite(longform=ROWS)),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_a_table_gives_the_same_articles(read, name):
    pages = read(name, SAVED[name])
    assert list(map(fields, pages)) == EXPECTED
    assert [page.id for page in pages] == [page.id for page in read("b.csv", as_csv(ROWS))]


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("ab é\"',;|\t\n\r#{}[]\\\u2028", max_size=12), min_size=1, max_size=4))
def test_any_text_survives_every_format(read, parts):
    rows = [{"title": "Title", "text": f"Start{part}end"} for part in parts]
    saved = {
        "a.csv": as_csv(rows),
        "a.tsv": as_csv(rows, delimiter="\t"),
        "a.json": json.dumps(rows, ensure_ascii=False),
        "a.jsonl": as_json_lines(rows),
        "a.db": as_sqlite(news=rows),
        "a.parquet": as_parquet(rows),
        "frame.json": json.dumps(by_column(rows)),
    }
    for name, content in saved.items():
        assert texts(read(name, content)) == [row["text"] for row in rows], name


@settings(max_examples=600, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(list(SAVED)), st.floats(0, 1), st.integers(0, 30), st.binary(max_size=4))
def test_damage_gives_rejections_or_a_message_and_never_a_crash(read, name, where, cut, junk):
    whole = SAVED[name] if isinstance(SAVED[name], bytes) else SAVED[name].encode()
    at = int(where * len(whole))
    try:
        items = read(name, whole[:at] + junk + whole[at + cut :])
    except NewsiftError as error:
        assert name in str(error)
    else:
        assert all(type(item).model_validate_json(item.encode()) for item in items)


def test_the_huffpost_columns_are_found(read):
    row = {
        "link": "https://news.example/a",
        "headline": "Plant to close",
        "category": "BUSINESS",
        "short_description": "It employs 620.",
        "authors": "Business desk",
        "date": "2022-09-23",
    }
    (page,) = read("News_Category_Dataset_v3.json", as_json_lines([row]))
    expected = ("Plant to close", "Business desk", "2022-09-23", row["link"], "It employs 620.")
    assert fields(page) == expected


def test_a_row_without_a_url_is_known_by_its_text_and_keeps_its_own_id(read):
    (page,) = read("a.csv", "id,content,url,author\n17.0,Some text,NaN,None\n")
    assert (page.id, page.url, page.hints.authors) == (text_id("Some text"), None, [])
    assert page.origin.metadata == {"id": "17"}


def test_a_table_without_text_lists_urls_to_fetch(read):
    (request,) = read("a.csv", 'Link,Title,Tags\nhttps://news.example/a,Storm,"world, weather"\n')
    assert isinstance(request, UrlRequest)
    assert (request.hints.title, request.origin.tags) == ("Storm", ["world", "weather"])


def test_the_column_flag_names_a_column_or_leaves_one_out(read):
    table = "titel,inhalt,url\nSturm,Der Hafen ist zu.,https://news.example/a\n"
    (page,) = read("a.csv", table, **parse_overrides(["text=Inhalt", "title=titel"]))
    assert (page.hints.title, page.text) == ("Sturm", "Der Hafen ist zu.")
    assert [type(item) for item in read("b.csv", as_csv(ROWS), text="")] == [UrlRequest] * 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "art,inhalt\narticle,Sturm\n", "It has: 'art', 'inhalt'.*--column text=NAME"),
        ("a.csv", "content,body\none,two\n", "more than one column that could be the text"),
        ("a.jsonl", '{"inhalt": "Text"}\n', "line 1 has no text or url"),
        ("a.db", as_sqlite(old=ROWS, new=ROWS), "--column table=NAME"),
        ("a.xlsx", as_workbook(old=ROWS, new=ROWS), "--column table=NAME"),
        ("a.parquet", as_parquet([{"inhalt": "Text"}]), "It has: 'inhalt'"),
        ("a.parquet", as_parquet(ROWS)[:-20], "cannot be read as Parquet"),
        ("a.xlsx", as_workbook(news=ROWS)[:-40], "cut off"),
        ("a.xls", b"\xd0\xcf\x11\xe0rest", "Save it as xlsx or CSV"),
        ("a.json", '{"inhalt": {"0": "Text"}}', "It has: 'inhalt'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_used_says_why(read, name, content, message):
    with pytest.raises(NewsiftError, match=message):
        read(name, content)


def test_a_table_of_sqlite_can_be_picked(read):
    assert texts(read("a.db", as_sqlite(old=ROWS, new=ROWS[1:]), table="new")) == [EXPECTED[1][-1]]


def test_a_binary_column_does_not_spoil_its_row(read):
    database = as_sqlite(news=[{"text": "Café".encode(), "picture": b"\xff\xd8"}])
    assert texts(read("a.db", database)) == ["Café"]


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("a.csv", b"title,text\nA,one\nB,x,y\nC,two\n", "line 3 has 3 cells"),
        ("a.csv", b'title,text\nA,one\nB,"open\nC,two\n', "line 3 has a quotation mark"),
        ("a.csv", b"title,text\n\xc3\xa9,one\nB,caf\xe9\nC,two\n", "line 3 is not UTF-8"),
        ("a.csv", b'title,text\n"A\nA",one\nB,\nC,two\n', "line 4 has no text"),
        ("a.jsonl", b'{"text": "one"}\n{"text": \n{"text": "two"}\n', "line 2 is not valid JSON"),
        (
            "a.jsonl",
            b'{"text": "one"}\n' + b"[" * 99_999 + b'\n{"text": "two"}',
            "line 2 is nested",
        ),
        ("a.json", b'[{"text": "one"},\n 7,\n {"text": "two"}]', "line 2 (row 2) is not a JSON"),
        (
            "a.json",
            b'[{"text": "one", "title": "\xc3\xa9"},\n\n {"text": "caf\xe9"}, {"text": "two"}]',
            "line 3 (row 2) is not UTF-8",
        ),
    ],
    ids=["cells", "quote", "encoding", "empty", "syntax", "nesting", "number", "bytes"],
)
def test_a_bad_row_is_reported_with_its_line_and_the_rest_goes_on(read, name, content, problem):
    first, bad, last = read(name, content)
    assert (first.text, last.text) == ("one", "two")
    assert isinstance(bad, Rejected)
    assert f"{name}, {problem}" in bad.detail


def test_json_as_python_and_people_write_it(read):
    written = (
        '[{"text": "NaN, ]", "n": NaN, "m": -Infinity, "big": 123456789012345678901234567890,},\n'
        ' {"text": "raw\nbreak \\ud83d"},\n]'
    )
    assert texts(read("a.json", written)) == ["NaN, ]", "raw\nbreak ?"]


@pytest.mark.parametrize("around", ["[%s]", '{"articles": [%s], "total": 3}'])
@pytest.mark.parametrize(
    "fault",
    ['{"text" "x"}', "[" * 99_999, '{"text": "\\q"}', "}", '{"text": "a "b" c", "by": [{"n": 1}]}'],
    ids=["colon", "nesting", "escape", "bracket", "quotes"],
)
def test_a_syntax_error_in_an_array_costs_only_its_row(read, around, fault):
    first, bad, last = read("a.json", around % f'{{"text": "one"}},\n{fault},\n{{"text": "two"}}')
    assert (first.text, last.text) == ("one", "two")
    assert "line 2 (row 2)" in bad.detail


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(max_size=9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=8,
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(JSON_VALUES, min_size=1, max_size=4), st.none() | st.just(1), st.integers(1, 9))
def test_a_streamed_array_gives_what_the_json_module_does(
    tmp_path, monkeypatch, values, indent, block
):
    monkeypatch.setattr(json_stream, "HEAD_BYTES", block)
    rows, path = [{"text": "a", "more": value} for value in values], tmp_path / "a.json"
    path.write_text(json.dumps(rows, indent=indent, ensure_ascii=False), encoding="utf-8")
    assert [row.values for row in read_table(path)] == rows


def test_a_row_past_the_limit_costs_only_itself(read, monkeypatch):
    monkeypatch.setattr(decoding, "MAX_ROW_CHARACTERS", 100)
    rows = [{"text": "one"}, {"text": "x" * 1000}, {"text": "two"}]
    first, bad, last = texts(read("a.jsonl", as_json_lines(rows)))
    assert (first, last) == ("one", "two")
    assert "line 2 is longer than" in bad


@pytest.mark.parametrize("name", ["a.json", "a.jsonl.gz", "a.csv.gz"])
def test_a_cut_off_file_gives_its_whole_rows_and_then_says_so(read, name):
    rows = [{"title": "Title", "text": text_id(str(number))} for number in range(500)]
    whole = {
        "a.json": json.dumps(rows).encode(),
        "a.jsonl.gz": gzip.compress(as_json_lines(rows).encode()),
        "a.csv.gz": gzip.compress(as_csv(rows).encode()),
    }[name]
    *good, last = texts(read(name, whole[: len(whole) // 2]))
    assert len(good) > 200
    assert good == [row["text"] for row in rows[: len(good)]]
    assert "cut off" in last


@pytest.mark.parametrize(
    ("written", "columns", "expected"),
    [
        (["March 4, 2026", "4 Mar 2026", "04.03.2026", "46085"], {}, ["2026-03-04"] * 4),
        (["1772582400", "1772582400000"], {}, ["2026-03-04T00:00:00Z"] * 2),
        (["04/03/2026", "25/03/2026"], {}, ["2026-03-04", "2026-03-25"]),
        (["03/04/2026", "03/25/2026"], {}, ["2026-03-04", "2026-03-25"]),
        (["04/03/2026"], {"date_order": "dmy"}, ["2026-03-04"]),
        (["4-Mar-26", "04.03.26", "4 March 98"], {}, ["2026-03-04", "2026-03-04", "1998-03-04"]),
        (["3/4/26", "3/25/26 14:30"], {}, ["2026-03-04", "2026-03-25"]),
        (["04/03/26", "25/03/26"], {"date_order": "dmy"}, ["2026-03-04", "2026-03-25"]),
        (["24/03/04", "25/03/26"], {}, [None, None]),
        (["4 March 14:30", "4 Mar 14.30"], {}, [None, None]),
    ],
)
def test_dates_are_read_as_the_column_spells_them(read, written, columns, expected):
    pages = read("a.csv", as_csv([{"text": "Text", "date": day} for day in written]), **columns)
    assert [page.hints.published_at for page in pages] == expected


def test_an_ambiguous_date_is_left_out_with_one_warning(read, caplog):
    pages = read("a.csv", "text,date\none,04/03/2026\ntwo,05/03/2026\n")
    assert [page.hints.published_at for page in pages] == [None, None]
    (warning,) = caplog.messages
    assert "line 2" in warning
    assert "--column date_order=dmy" in warning


@pytest.mark.parametrize(
    ("name", "content"), [("a.txt", ""), ("a.csv", "title,text\n"), ("a.json", "[]"), ("a.xml", "")]
)
def test_a_file_with_nothing_in_it_is_pointed_out(read, caplog, name, content):
    assert read(name, content) == []
    assert caplog.messages == [f"{name} holds no URL, page or row."]


@pytest.mark.parametrize("save", [as_csv, json.dumps, as_json_lines])
def test_a_table_is_never_held_whole(tmp_path, save):
    path = tmp_path / "large"
    path.write_text(save([{"title": "Title", "text": f"{n} {'x' * 20_000}"} for n in range(400)]))
    tracemalloc.start()
    try:
        count = sum(isinstance(item, Page) for item in read_input(str(path)))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert count == 400
    assert peak < path.stat().st_size / 4


def test_typed_cells_become_plain_values(tmp_path, read):
    table = pyarrow.table(
        {
            "text": pyarrow.array(["Text"]).dictionary_encode(),
            "date": pyarrow.array([1772582400_000_000_001], pyarrow.timestamp("ns", "Asia/Tokyo")),
            "authors": [[{"name": "City desk"}]],
            "metadata": [{"price": Decimal("1.50"), "day": date(2026, 3, 4)}],
        }
    )
    (page,) = read("a.parquet", as_parquet(table))
    assert (page.hints.published_at, page.hints.authors) == ("2026-03-04T00:00:00Z", ["City desk"])
    assert page.origin.metadata == {"price": "1.50", "day": "2026-03-04"}
    rows = [{"id": 7, "text": "One_x000D_\nTwo", "date": date(2026, 3, 4)}, {"id": None}]
    (page,) = read("a.xlsx", as_workbook(news=rows))
    assert (page.text, page.hints.published_at) == ("One\r\nTwo", "2026-03-04")
    assert page.origin.metadata == {"id": "7"}


def test_an_unreadable_value_or_row_group_of_parquet_costs_only_itself(read):
    text = pyarrow.array([b"one", b"caf\xe9", b"two"]).view(pyarrow.string())
    first, bad, last = texts(read("a.parquet", as_parquet(pyarrow.table({"text": text}))))
    assert (first, last) == ("one", "two")
    assert "row 2 has an unreadable value" in bad

    whole = bytearray(as_parquet([{"text": f"n{n}"} for n in range(6)], row_group_size=2))
    middle = pyarrow.parquet.read_metadata(io.BytesIO(whole)).row_group(1).column(0)
    whole[middle.data_page_offset : middle.data_page_offset + 8] = b"\xff" * 8
    found = texts(read("a.parquet", bytes(whole)))
    assert found[:2] + found[3:] == ["n0", "n1", "n4", "n5"]
    assert "row 3 cannot be read" in found[2] and "up to row 4" in found[2]


def test_a_large_row_group_is_never_held_whole(tmp_path):
    path = tmp_path / "a.parquet"
    rows = [{"text": f"{n} {'x' * 2_000}"} for n in range(20_000)]
    path.write_bytes(as_parquet(rows, compression="none"))
    held = [pyarrow.total_allocated_bytes() for _ in read_input(str(path))]
    assert len(held) == len(rows)
    assert 0 < max(held) < path.stat().st_size / 3


def test_a_sheet_can_be_picked_or_be_a_bare_list_of_urls(read):
    book = as_workbook(old=ROWS, new=ROWS[1:])
    assert texts(read("a.xlsx", book, table="New")) == [EXPECTED[1][-1]]
    first, second = (row["url"] for row in ROWS)
    requests = read("a.xlsx", as_workbook(list=[{"1": 2, first: second}]))
    assert [request.url for request in requests] == [first, second]


def test_a_text_that_fills_a_spreadsheet_cell_is_marked_as_cut(read):
    rows = [{"text": "x" * length} for length in (32_000, 40_000)]
    assert [page.truncated for page in read("a.xlsx", as_workbook(news=rows))] == [False, True]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-be", "mac-roman"])
@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl", "no-suffix.gz"])
def test_another_encoding_stops_at_once_until_it_is_named(read, tmp_path, name, encoding):
    rows = [{"text": f"{n} {'x' * 500}"} for n in range(200)] + [{"text": "Café “Zürich”"}]
    lines = [json.dumps(row, ensure_ascii=False) for row in rows]
    text = {"a.csv": as_csv(rows), "a.json": f"[{','.join(lines)}]"}.get(name, "\n".join(lines))
    pack = gzip.compress if name.endswith(".gz") else bytes
    (tmp_path / name).write_bytes(pack(text.encode(encoding)))
    with pytest.raises(NewsiftError, match=r"line \d+ is not UTF-8.*--encoding"):
        check_inputs([str(tmp_path / name)])
    assert texts(read(name, encoding=encoding)) == [row["text"] for row in rows]


def test_naming_utf8_gets_past_a_stray_byte_in_a_file_that_is_otherwise_ascii(read):
    first, bad = texts(read("a.csv", b"text\none\ncaf\xe9\n", encoding="UTF8"))
    assert (first, "line 3 is not UTF-8" in bad) == ("one", True)


def test_a_data_frame_too_large_to_hold_is_refused_by_name(read, monkeypatch):
    monkeypatch.setattr(json_rows, "MAX_OBJECT_CHARACTERS", 100_000)
    with pytest.raises(NewsiftError, match="lines=True"):
        read("a.json", json.dumps(by_column([{"text": "x" * 1_000}] * 500)))

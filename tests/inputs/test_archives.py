import gzip
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MAX_PAGE_BYTES
from newsift_shared.messages import Page

HTML = "<html><body><p>Der Hafen ist zu. Größe: 7</p></body></html>".encode("latin-1")
HTML_TYPE = ("Content-Type", "text/html; charset=iso-8859-1")


def record(name, body=HTML, headers=(HTML_TYPE,), status="200 OK", kind="response", packed=True):
    archive = io.BytesIO()
    writer = WARCWriter(archive, gzip=packed)
    writer.write_record(
        writer.create_warc_record(
            f"https://news.example/{name}",
            kind,
            payload=io.BytesIO(body),
            length=len(body),
            http_headers=StatusAndHeaders(status, list(headers), protocol="HTTP/1.1"),
            warc_headers_dict={"WARC-Date": "2026-03-25T08:00:00Z", "WARC-Record-ID": name},
        )
    )
    return archive.getvalue()


def outcomes(items):
    return [
        item.url.rpartition("/")[2] if isinstance(item, Page) else item.reason for item in items
    ]


@pytest.mark.parametrize("packed", [True, False])
def test_an_archive_gives_its_pages_as_they_were_served(read, packed):
    records = [record("a", kind="request", packed=packed), record("a", packed=packed)]
    (page,) = read("CC-NEWS", b"".join(records))
    assert (page.url, page.body, page.content_type) == (
        "https://news.example/a",
        HTML,
        HTML_TYPE[1],
    )
    assert page.fetched_at.isoformat() == "2026-03-25T08:00:00+00:00"


def test_chunking_and_compression_are_undone(read):
    packed = gzip.compress(HTML)
    headers = [HTML_TYPE, ("Transfer-Encoding", "chunked"), ("Content-Encoding", "gzip")]
    sent = b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed)
    # The second archiver undid both, and left the headers.
    pages = read("a.warc.gz", record("a", sent, headers) + record("b", HTML, headers))
    assert [page.body for page in pages] == [HTML, HTML]


def test_every_answer_is_accounted_for(read):
    bomb = gzip.compress(b"0" * (MAX_PAGE_BYTES + 1), 1)
    records = [
        record("gone", status="404 Not Found"),
        record("picture", headers=[("Content-Type", "image/png")]),
        record("bomb", bomb, [HTML_TYPE, ("Content-Encoding", "gzip")]),
        record("good"),
    ]
    items = read("a.warc.gz", b"".join(records))
    assert outcomes(items) == ["http_404", "not_html", "too_large", "good"]


@pytest.mark.parametrize("packed", [True, False])
def test_a_cut_off_archive_says_so(read, packed):
    archive = record("a", packed=packed) + record("b", packed=packed)[:-40]
    assert outcomes(read("a.warc", archive)) == ["a", "damaged"]


@settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(12, len(record("b")) - 12), st.binary(min_size=4, max_size=4))
def test_a_damaged_record_costs_only_itself(read, at, junk):
    middle = bytearray(record("b"))
    middle[at : at + 4] = junk
    found = outcomes(read("a.warc.gz", record("a") + middle + record("c") + record("d")))
    assert found == ["a", "b" if middle == record("b") else "damaged", "c", "d"]


def test_a_folder_gives_its_pages_and_archives_in_order(read, tmp_path, caplog):
    saved = {
        "b.html": HTML,
        "b_files/frame.html": HTML,
        "a.HTM": HTML + b"<!-- another -->",
        "empty.html": b"",
        ".hidden.html": HTML,
        "notes.txt": b"https://news.example/a",
        "old/crawl.warc.gz": record("c"),
    }
    for name, content in saved.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_bytes(content)
    items = read("site")
    sources = ["a.HTM", "b.html", "empty.html", "crawl.warc.gz"]
    assert [item.origin.source for item in items] == sources
    assert (items[1].body, items[2].reason) == (HTML, "empty")
    assert "skipped 1 files" in caplog.text


def test_a_folder_without_pages_is_an_error(read, tmp_path):
    (tmp_path / "site").mkdir()
    with pytest.raises(NewsiftError, match="holds no HTML or WARC files"):
        read("site")

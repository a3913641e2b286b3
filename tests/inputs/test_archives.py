import gzip
import io
import re
import zlib

import brotli
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from newsift.inputs.compression import zstd
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MAX_PAGE_BYTES
from newsift_shared.messages import Page

HTML = "<html><body><p>Der Hafen ist zu. Größe: 7</p></body></html>".encode("latin-1")
HTML_TYPE = ("Content-Type", "text/html; charset=iso-8859-1")


def record(
    name, body=HTML, headers=(HTML_TYPE,), status="200 OK", kind="response", packed=True, **more
):
    archive = io.BytesIO()
    writer = WARCWriter(archive, gzip=packed)
    writer.write_record(
        writer.create_warc_record(
            f"https://news.example/{name}",
            kind,
            payload=io.BytesIO(body),
            length=len(body),
            http_headers=StatusAndHeaders(status, list(headers), protocol="HTTP/1.1"),
            warc_headers_dict={"WARC-Date": "2026-03-25T08:00:00Z", "WARC-Record-ID": name, **more},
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


LONG = b"<html><body>" + b"".join(b"<p>Paragraph %d</p>" % (n**3) for n in range(20_000))
ENCODED = {
    "gzip": gzip.compress(LONG),
    "x-gzip": gzip.compress(LONG[:99]) + gzip.compress(LONG[99:]),
    "zstd": zstd.compress(LONG),
    "br": brotli.compress(LONG, quality=1),
    "deflate": zlib.compress(LONG),
    "DEFLATE": zlib.compress(LONG, wbits=-15),
    "br, gzip": gzip.compress(brotli.compress(LONG, quality=1)),
    "identity": gzip.compress(LONG),
}


@pytest.mark.parametrize("encoding", ENCODED)
def test_a_body_is_unpacked_as_far_as_it_goes(read, encoding):
    sent, headers = ENCODED[encoding], [HTML_TYPE, ("Content-Encoding", encoding)]
    junk = b"" if encoding == "br" else b"<!-- cached for an hour -->"
    bodies = (sent, sent + junk, LONG, sent[: len(sent) * 3 // 4])
    *whole, cut = read("a.warc.gz", b"".join(record("a", body, headers) for body in bodies))
    assert [(page.body == LONG, page.truncated) for page in whole] == [(True, False)] * 3
    assert cut.truncated and cut.body and LONG.startswith(cut.body)


def test_a_page_that_is_known_to_be_cut_says_so(read):
    chunked = [HTML_TYPE, ("Transfer-Encoding", "chunked")]
    chunk = b"%x\r\n%b\r\n" % (len(HTML), HTML)
    records = [
        record("whole", headers=[HTML_TYPE, ("Content-Length", str(len(HTML)))]),
        record("whole", chunk + b"0\r\nExpires: never\r\n\r\n", chunked),
        record("cut", **{"WARC-Truncated": "length"}),
        record("cut", **{"WARC-Segment-Number": "1"}),
        record("cut", headers=[HTML_TYPE, ("Content-Length", "9999")]),
        record("cut", chunk, chunked),
        record("cut", chunk[:-20], chunked),
    ]
    pages = read("a.warc.gz", b"".join(records))
    assert [page.truncated for page in pages] == [False] * 2 + [True] * 5


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(5, 1_500), st.booleans())
def test_a_record_shorter_than_it_states_is_cut_and_swallows_no_other(read, excess, packed):
    def overstated(found):
        return b"Content-Length: %d" % (int(found[1]) + excess)

    a, b, c = (record(name, packed=False) for name in "abc")
    # A length that ends just where a later record does cannot be told from a true one.
    assume(all(abs(excess - end) > 4 for end in (len(b), len(b + c))))
    records = [re.sub(rb"Content-Length: (\d+)", overstated, a, count=1), b, c]
    pages = read("a.warc", b"".join(map(gzip.compress if packed else bytes, records)))
    assert [(page.body, page.truncated) for page in pages] == [(HTML, True), *[(HTML, False)] * 2]


def test_an_archive_may_bring_its_zstd_dictionary(read):
    records = [record(name, packed=False) for name in "ab"]
    samples = [record(str(n), packed=False) for n in range(200)]
    dictionary = zstd.train_dict(samples, 1_000)
    stored = zstd.compress(dictionary.dict_content)
    frames = b"".join(zstd.compress(each, zstd_dict=dictionary) for each in records)
    archive = b"\x5d\x2a\x4d\x18" + len(stored).to_bytes(4, "little") + stored + frames
    assert outcomes(read("a.warc.zst", archive)) == ["a", "b"]


def test_every_answer_is_accounted_for(read):
    bomb = gzip.compress(b"0" * (MAX_PAGE_BYTES + 1), 1)
    records = [
        record("gone", status="404 Not Found"),
        record("picture", headers=[("Content-Type", "image/png")]),
        record("bomb", bomb, [HTML_TYPE, ("Content-Encoding", "gzip")]),
        record("zstd-bomb", zstd.compress(gzip.decompress(bomb))),
        record("unchanged", b"", kind="revisit"),
        record("broken", b"\x1f\x8b\x08" + b"\xff" * 99),
        record("good"),
    ]
    items = read("a.warc.gz", b"".join(records))
    assert outcomes(items) == [
        "http_404",
        "not_html",
        "too_large",
        "too_large",
        "revisit",
        "damaged",
        "good",
    ]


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
    sources = ["a.HTM", "b.html", "empty.html", "old/crawl.warc.gz"]
    assert [item.origin.source for item in items] == sources
    assert (items[1].body, items[2].reason) == (HTML, "empty")
    assert "skipped 1 files" in caplog.text


def test_a_folder_without_pages_is_an_error(read, tmp_path):
    (tmp_path / "site").mkdir()
    with pytest.raises(NewsiftError, match="holds no HTML or WARC files"):
        read("site")


MHTML = b"""From: <Saved by Blink>\r
Subject: Hafen\r
MIME-Version: 1.0\r
Content-Type: multipart/related;\r
\ttype="text/html";\r
\tboundary="----part"\r
\r
------part\r
Content-Type: text/html\r
Content-Transfer-Encoding: quoted-printable\r
Content-Location: https://news.example/hafen\r
\r
<html><body><p>Der Hafen ist zu. Gr=F6=DF=\r
e: 7</p></body></html>\r
------part\r
Content-Type: text/html\r
Content-Location: https://ads.example/frame\r
\r
<html><body>An advertisement</body></html>\r
------part--\r
"""


@pytest.mark.parametrize("name", ["a.mhtml", "no-suffix"])
def test_a_page_saved_as_one_file_is_read_under_its_url(read, name):
    (page,) = read(name, MHTML)
    assert (page.url, page.body, page.truncated) == ("https://news.example/hafen", HTML, False)
    (cut,) = read(name, MHTML.partition(b"e: 7")[0])
    assert cut.truncated

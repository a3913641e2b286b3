import gzip
import json
import subprocess
import sys

import pytest

from newsift.inputs import check_inputs, read_input
from newsift.inputs.url_lists import LIVE_URLS
from newsift_shared.errors import NewsiftError

A, B = "https://news.example/a,1", "https://news.example/b?x=1&y=2"
XML_B = B.replace("&", "&amp;")
SITEMAP = f"""<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>{A}</loc></url><url><loc>{XML_B}</loc></url></urlset>"""
RSS = f"""<rss version="2.0"><channel><title>News</title>
<item><title>Storm</title><link>{A}</link><pubDate>Wed, 04 Mar 2015 08:00:00 GMT</pubDate></item>
<item><link>{XML_B}</link><description><![CDATA[<body>Text</body>]]></description></item>
</channel></rss>"""
JSON_FEED = json.dumps(
    {
        "version": "https://jsonfeed.org/version/1.1",
        "items": [{"id": url, "url": url, "content_text": "Teaser"} for url in (A, B)],
    }
)
BOOKMARKS = f"""<!DOCTYPE NETSCAPE-Bookmark-file-1>
<META HTTP-EQUIV="Content-Type" CONTENT="text/html; charset=UTF-8">
<TITLE>Bookmarks</TITLE><H1>Bookmarks</H1>
<DL><p><DT><H3>News</H3><DL><p>
<DT><A HREF="{A}" ADD_DATE="1772582400" TAGS="world,weather">Storm &amp; flood</A>
</DL><p><DT><A HREF="{B}">Tram</A><DD>A note</DL><p>"""
LISTS = {
    "bookmarks.html": BOOKMARKS,
    "plain.txt": f"{A}\n{B}",
    "windows.txt": f"\ufeff# Sources\r\n\r\n  {A}  \r\n{B} # daily\r\n",
    "bullets.md": f"- {A}\n- <{B}>\n",
    "header.csv": f"URL\n{A}\n{B}\n",
    "quoted.csv": f'"{A}"\n"{B}"\n',
    "no-header.csv": f"article;{A}\nlink;{B}\n",
    "strings.json": json.dumps([A, B]),
    "packed.txt.gz": gzip.compress(f"{A}\n{B}\n".encode()),
    "sitemap.xml": SITEMAP,
    "sitemap.xml.gz": gzip.compress(SITEMAP.encode()),
    "comment-after-gzip.xml.gz": gzip.compress(SITEMAP.encode()) + b"<!-- cached for an hour -->",
    "index.xml": SITEMAP.replace("urlset", "sitemapindex").replace("url>", "sitemap>"),
    "feed.rss": RSS,
    "feed-saved-as.html": RSS,
    "feed.json": JSON_FEED,
    "feeds.opml": f'<opml><body><outline xmlUrl="{A}"/><outline xmlUrl="{XML_B}"/></body></opml>',
}


@pytest.mark.parametrize("name", LISTS)
def test_every_kind_of_list_gives_its_urls(read, name):
    requests = read(name, LISTS[name])
    assert [request.url for request in requests] == [A, B]
    assert {request.origin.source for request in requests} == {name}


def test_bookmarks_pass_on_titles_and_tags_and_report_what_is_no_web_url(read):
    first, _, bad = read("a.html", BOOKMARKS + '<DT><A HREF="javascript:go()">Go</A>')
    assert (first.hints.title, first.origin.tags) == ("Storm & flood", ["world", "weather"])
    assert bad.detail == "a.html, line 6 has no http or https URL."


def test_a_feed_file_passes_on_titles_and_dates_and_sets_no_age_limit(read):
    first, _ = read("feed.rss", RSS)
    assert (first.hints.title, first.hints.published_at) == (
        "Storm",
        "2015-03-04T08:00:00Z",
    )
    assert not first.discovered


@pytest.mark.parametrize(
    ("name", "content"), [("feed.json", JSON_FEED[:-30]), ("other.xml", "<prices><a/></prices>")]
)
def test_a_document_that_cannot_be_read_is_an_error(read, name, content):
    with pytest.raises(NewsiftError, match=name):
        read(name, content)


def test_a_line_that_is_no_web_url_is_rejected_and_never_opened(read, tmp_path):
    other = tmp_path / "other.txt"
    other.write_text(B)
    first, *bad = read("a.txt", f"{A}\n{other}\n{other.as_uri()}\nnews.example/c\n")
    assert first.url == A
    assert [(item.reason, item.detail) for item in bad] == [
        ("bad_url", f"a.txt, line {line} has no http or https URL.") for line in (2, 3, 4)
    ]


def test_a_list_of_addresses_without_a_scheme_says_what_is_missing(read):
    with pytest.raises(NewsiftError, match="a URL starts with https://"):
        read("sites.txt", "news.example\nwww.other.example/world\n")


@pytest.mark.parametrize(("count", "backfill"), [(LIVE_URLS, False), (LIVE_URLS + 1, True)])
def test_a_long_list_is_backfill(read, count, backfill):
    requests = read("a.txt", "".join(f"{A}{number}\n" for number in range(count)))
    assert [request.backfill for request in requests] == [backfill] * count


def test_a_url_is_passed_on_as_it_is():
    (request,) = read_input(B)
    assert (request.url, request.origin.submitted_url, request.discovered) == (B, B, False)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["missing.csv"], "There is no file or folder 'missing.csv'"),
        (["www.news.example/a"], "A URL starts with https://"),
        (["ftp://news.example/a"], "Only http and https"),
        (["-", "-"], "only once"),
    ],
)
def test_a_wrong_input_is_refused_before_any_work(names, message):
    with pytest.raises(NewsiftError, match=message):
        check_inputs(names)


@pytest.mark.timeout(60)
@pytest.mark.parametrize(
    "start", [f"{B}\n", json.dumps({"url": B}) + "\n", f"url,text\n{B},Text\n"], ids=lambda s: s[:5]
)
def test_a_line_on_standard_input_is_read_without_waiting_for_the_next(start):
    program = "from newsift.inputs import read_input; print(next(read_input('-')).url, flush=True)"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as reader:
        reader.stdin.write(start)
        reader.stdin.flush()
        assert reader.stdout.readline() == f"{B}\n"

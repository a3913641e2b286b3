"""A login in a URL never gets into a record, an error or a log."""

import json

import pytest

from newsift.inputs import check_inputs, read_input
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import UrlRequest
from tests.inputs.test_archives import MHTML, record
from tests.inputs.test_lists import BOOKMARKS, A
from tests.inputs.test_tables import as_csv

VALID = ["https://bob:SECRET@news.example/a", "HTTP://SECRET@news.example", "https://b:@SECRET@a.b"]
MISTYPED = [
    *("htps://bob:SECRET@news.example/a", "ftp://bob:SECRET@news.example/a"),
    *("https:/bob:SECRET@news.example", "https//SECRET@news.example", "bob:SECRET@news.example/a"),
    *("https://bob:SECRET/#?SECRET@news.example/a", "https://bob:SECRET@news.example:port/"),
    *("htps://bob:SECRET SECRET@news.example/a", f"https://bob:SECRET@a.b/{'x' * 9_000}"),
]


def files_with(url):
    target = record("a", packed=False).replace(b"https://news.example/a", url.encode())
    return {
        "rows.csv": as_csv([{"url": url, "text": "Text", "date": url}, {"url": url}]),
        "urls.csv": as_csv([{"url": url, "title": "Title"}]),
        "no-header.csv": f"{url},Title\n",
        "list.txt": f"{A}\n{url}\n",
        "list.json": json.dumps([A, url]),
        "keys.json": json.dumps({url: 1}),
        "a.warc": target + target.replace(b"200 OK", b"404 No") + target[:-30],
        "a.mhtml": MHTML.replace(b"https://news.example/hafen", url.encode()),
        "bookmarks.html": BOOKMARKS.replace(A, url),
    }


@pytest.mark.parametrize(
    "url", [*VALID, *MISTYPED, "https://bob:SECRET SECRET@a.b"], ids=lambda url: url[:40]
)
def test_no_input_passes_a_login_on(read, caplog, url):
    for name, content in files_with(url).items():
        try:
            # A request is no record: its `url` goes to the crawler as it was given.
            items = read(name, content)
            said = repr([i.replace(url="") if isinstance(i, UrlRequest) else i for i in items])
        except NewsiftError as error:
            said = str(error)
        assert "SECRET" not in said + caplog.text, name


@pytest.mark.parametrize("url", MISTYPED, ids=lambda url: url[:40])
def test_a_mistyped_argument_is_named_without_its_login(url):
    with pytest.raises(NewsiftError, match=r"\*\*\*@") as raised:
        check_inputs([url])
    assert "SECRET" not in str(raised.value)


def test_a_row_keeps_all_but_the_login(read):
    def row(url):
        metadata = {"seen": [{"at": f"See {url} or write to desk@news.example"}], url: 1}
        details = dict.fromkeys(("url", "id", "title", "summary", "author"), url)
        return json.dumps({"text": "Text", "tags": [url], "metadata": metadata, **details})

    (page,) = read("a.jsonl", row(VALID[0]))
    assert [page] == read("a.jsonl", row("https://news.example/a"))
    assert "desk@news.example" in repr(page.origin.metadata)
    assert [each.origin.submitted_url for each in read_input(VALID[0])] == [page.url]


def test_an_at_sign_in_a_path_is_no_login(read):
    url = "https://news.example:8443/@desk/a?to=desk@news.example"
    (page,) = read("a.csv", as_csv([{"url": url, "id": url, "text": "Text"}]))
    assert page.url == page.origin.metadata["id"] == url

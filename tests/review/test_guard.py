from urllib.parse import quote

import httpx2
import pytest
from starlette.responses import PlainTextResponse

from newsift.demo.site import PAGES, serve_site
from newsift.review.explainer import Explainer
from newsift.review.guard import Guard, is_own_host, require_token
from newsift.review.rendering import MAX_FORM_BYTES
from newsift.review.views import ACTIONS, VIEWS
from newsift_shared.errors import NewsiftError
from newsift_shared.settings import Settings
from tests.support import newsift

TOKEN = "correct-horse+battery/="
MARK = {"id": "far", "label": "news"}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example", "Origin": "http://localhost.other.example"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_drive_the_page(site, headers):
    before = site.corrections()
    for path in VIEWS:
        assert site.client.get(path, headers=headers).status_code == 403
    for path in (*ACTIONS, "/sign-in", "/sign-out"):
        assert site.client.post(path, data=MARK, headers=headers).status_code == 403
    assert site.corrections() == before


def test_another_site_may_link_to_the_page(site):
    answer = site.client.get(
        "/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    )
    assert answer.status_code == 200
    assert "frame-ancestors 'none'" in answer.headers["content-security-policy"]


@pytest.mark.parametrize(
    ("host", "without", "with_token"),
    [
        ("localhost:8080", True, True),
        ("[::1]:8080", True, True),
        ("192.0.2.7:8080", False, True),
        ("news.example", False, True),
        ("other.example", False, False),
        ("localhost@other.example", False, False),
        ("", False, False),
    ],
)
def test_hosts(host, without, with_token):
    assert is_own_host(host, Settings()) == without
    assert (
        is_own_host(host, Settings(review_token=TOKEN, review_names="News.example")) == with_token
    )


@pytest.mark.parametrize(
    ("address", "names"), [("0.0.0.0", []), ("::", []), ("127.0.0.1", ["news.example"])]
)
def test_what_others_can_reach_needs_a_token(address, names):
    with pytest.raises(NewsiftError, match="NEWSIFT_REVIEW_TOKEN"):
        require_token(address, Settings(review_names=names))
    require_token(address, Settings(review_names=names, review_token=TOKEN))


def test_the_command_says_what_is_wrong(site, tmp_path):
    unguarded = newsift("review", "--review-names", "news.example", cwd=tmp_path, check=False)
    assert (unguarded.returncode, "needs a token" in unguarded.stderr) == (1, True)
    taken = newsift("review", "--port", site.url.rpartition(":")[2], cwd=tmp_path, check=False)
    assert (taken.returncode, "another --port" in taken.stderr) == (1, True)


async def test_the_token():
    transport = httpx2.ASGITransport(
        Guard(PlainTextResponse("inside"), Settings(review_token=TOKEN))
    )
    async with httpx2.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
        assert (await client.get("/healthz", headers={"Host": "pod"})).text == "OK\n"
        for path in (*VIEWS, "/?token=wröng", "/?token="):
            assert (await client.get(path)).status_code == 401
        for path in ACTIONS:
            assert (await client.post(path, data=MARK)).status_code == 401
        assert (
            await client.get("/", headers={"Authorization": f"Bearer {TOKEN}"})
        ).text == "inside"
        for written in (TOKEN, quote(TOKEN)):
            signed_in = await client.get(f"/rejected?token={written}&page=2")
            assert signed_in.headers["location"] == "/rejected?page=2"
            assert TOKEN not in signed_in.headers["set-cookie"]
            assert (await client.get("/")).text == "inside"
            await client.post("/sign-out")
            assert (await client.get("/")).status_code == 401
        for elsewhere in ("//other.example", "/\\other.example", "https://other.example", "/\t/a"):
            signed_in = await client.post("/sign-in", data={"token": TOKEN, "next": elsewhere})
            assert signed_in.headers["location"] == "/"


async def test_a_try_passes_the_address_guard(tmp_path):
    (tmp_path / "page.html").write_text("<p>Private</p>")
    explainer = Explainer(Settings())
    with serve_site() as base:
        case = await explainer.attempt(base + PAGES[0].path, "")
    assert (case.article, case.rejection.reason) == (None, "private_address")
    case = await explainer.attempt((tmp_path / "page.html").as_uri(), "")
    assert (case.article, case.rejection.reason) == (None, "bad_url")


def test_bad_requests_get_a_plain_answer(site):
    post, get = site.client.post, site.client.get
    oversized = post("/try", content=b"x" * (MAX_FORM_BYTES + 1))
    assert (oversized.status_code, "<h1>That did not work" in oversized.text) == (413, True)
    assert post("/try", data={"input": " "}).status_code == 400
    assert post("/try", files={"input": b"x"}).status_code == 400
    assert post("/correct", data={**MARK, "label": "maybe"}).status_code == 400
    assert post("/correct", data={**MARK, "id": "walled"}).status_code == 400
    assert post("/correct", data={**MARK, "id": "nobody"}).status_code == 404
    for query in (
        "page=0",
        "page=x",
        "page=" + "9" * 30,
        "page=99",
        "site=%00'",
        "q=%22+OR+*+NEAR(",
        "q=%ff%00-",
    ):
        assert get(f"/?{query}").status_code == get(f"/rejected?{query}").status_code == 200

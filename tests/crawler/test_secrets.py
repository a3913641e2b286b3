"""Logins, headers and keys go to their own origin, and nowhere else."""

import logging
from base64 import b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsift.pipeline import replay
from newsift.pipeline.intake import submit_inputs
from newsift_crawler.credentials import Access, parse_headers
from newsift_crawler.sources.registry import add_sources, remove_sources, source_reports
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Article, DeadLetter, Origin, Page, Rejected
from newsift_shared.ops.logs import JsonFormatter
from newsift_shared.redaction import redact, redact_source, redact_url
from tests.crawler.support import ARTICLE, FOLLOW, on_any_topic, redirect, rss, until
from tests.support import json_lines, newsift
from tools.fixtures.sites import Answer

BASIC = f"Basic {b64encode(b'ann:p@ss horse').decode()}"
LEAKY = [
    "https://bob:horse@news.example/a",
    "https://horse@news.example/a",
    "https://bob:p@horse@news.example/a",
    "https://bob:horse/1@news.example/a",
    "https://bob:horse#1@news.example/a",
    "https://bob:horse@news.example:port/a",
    "htps://bob:horse@news.example/a",
    "https//bob:horse@news.example/a",
    "https:/bob:horse@news.example/a",
    "bob:horse@news.example/a",
    "https://archive.example/2026/https://bob:horse@news.example/a",
    "https://news.example/a?id=1&api_key=horse",
    "https://news.example/a?Access-Token=horse#top",
    "https://news.example/a?key=horse",
    "https://news.example/feed.xml?k=horse0123456789abcdef",
]


def with_login(url):
    return url.replace("//", "//ann:p%40ss%20horse@")


def guarded(answer, header="authorization", value=BASIC):
    return lambda hit: answer if hit.headers.get(header) == value else Answer(status=401)


@pytest.mark.parametrize("url", LEAKY)
def test_no_record_or_log_line_holds_a_secret(url):
    origin, said = Origin(submitted_url=url, source=url), f"'{url}' cannot be read"
    records = [
        Page(id="1", url=url, origin=Origin().replace(source=url)),
        Article(id="1", text="", url=url, canonical_url=url, origin=origin),
        Rejected(id="1", url=url, stage="input", reason="bad_url", detail=said),
        DeadLetter(id="1", url=url, stage="crawler", topic="urls", error=said, payload=b""),
    ]
    line = JsonFormatter().format(logging.makeLogRecord({"msg": "%s: cut off", "args": (url,)}))
    for text in (line, *map(repr, records)):
        assert "horse" not in text and "news.example" in text


@pytest.mark.parametrize(
    "rest",
    [
        "/@ann/storm",
        ":8080/@ann",
        "/a:b@c?to=ann@news.example&at=12:30@home",
        "/view.php?key=20260325010000123",
        "/s?keyword=storm&author=ann&design=2&passage=1",
        "/a?id=0a1b2c3d4e5f6a7b8c9d",
    ],
)
def test_other_urls_stay_as_they_are(rest):
    assert redact_url(f"https://news.example{rest}") == f"https://news.example{rest}"


def test_a_sources_plain_parameters_stay_and_its_keys_still_tell_it_apart():
    one, two = (redact_source(f"https://news.example/rss?q=storm&u={c * 8}1234abcd") for c in "ab")
    assert one != two and one.startswith("https://news.example/rss?q=storm&u=***")


@given(st.sampled_from(LEAKY), st.text("ab1:/@?&=#.", max_size=12))
def test_redacting_twice_changes_nothing(url, more):
    for clean in (redact_url, redact_source):
        once = clean(f"https://news.example/{more}?api_key={url}")
        assert clean(once) == once


@pytest.mark.parametrize("piece", ["a:", "://", "?a=", "&key", " a:b", "?a", "?a=1"])
def test_a_long_text_is_redacted_in_one_pass(piece):
    assert redact(piece * 30_000 + " @ =").endswith(" @ =")


async def test_a_login_goes_to_its_own_origin_alone(crawl_on_each_state, serve):
    other = await serve()
    site = await serve({"/moved": guarded(redirect(f"{other.url}/c"))}, guarded(ARTICLE))
    site.routes["/feed?api_key=horse"] = guarded(rss("/a", f"{other.url}/b", "/moved", "//["))
    async with crawl_on_each_state(**FOLLOW) as crawler:
        await submit_inputs([f"{with_login(site.url)}/feed?api_key=horse"], {}, crawler.context)
        assert "horse" not in await on_any_topic(crawler.context.backend.bus)
        await until(lambda: crawler.counted("forwarded") >= 4)
        site.routes["/feed?api_key=horse"] = guarded(rss("/d"))
        await until(lambda: crawler.counted("forwarded") == 5)
        assert sorted(await crawler.fetched()) == ["a", "b", "c", "d"]
        assert {p.origin.source for p in await crawler.pages()} == {f"{site.url}/feed?api_key=***"}
        assert "horse" not in await on_any_topic(crawler.context.backend.bus)
    assert not any("authorization" in hit.headers for hit in other.hits)


async def test_replays_find_the_secrets_that_their_records_lack(crawl, serve):
    site = await serve({"/a?token=horse": Answer(status=500)}, Answer(status=404))
    async with crawl() as crawler:
        backend, settings = crawler.context.backend, crawler.context.settings
        await crawler.drain(*(f"{with_login(site.url)}/{name}?token=horse" for name in "ab"))
        site.routes |= {f"/{name}?token=horse": guarded(ARTICLE) for name in "ab"}
        assert await replay.replay_dead_letters(backend) == 1
        (record,) = [each async for each in replay.replayable_rejects(backend, settings, None, ())]
        await (await replay.RejectReplay.open(backend)).send(record)
        assert "horse" not in await on_any_topic(backend.bus)
        await crawler.drain()
        assert sorted(await crawler.fetched()) == ["a?token=***", "b?token=***"]


async def test_a_sources_header_is_used_for_its_polls_its_links_and_their_replay(crawl, serve):
    site = await serve({"/feed?key=7": rss("/a")}, guarded(ARTICLE, "x-key", "horse"))
    url = f"{site.url}/feed?key=7"
    async with crawl(**FOLLOW) as crawler:
        backend, state = crawler.context.backend, crawler.state
        await add_sources(state, [(url, Origin())])
        await until(lambda: crawler.counted("rejected") == 3)
        await add_sources(
            state, [(url, Origin())], access=Access(origin=site.url, headers={"x-key": "horse"})
        )
        await (await replay.RejectReplay.open(backend)).send((await crawler.rejected())[0])
        await until(crawler.pages)
        site.routes["/feed?key=7"] = guarded(rss("/b"), "x-key", "horse")
        await until(lambda: crawler.counted("forwarded") == 2)
        (report,) = [each async for each in source_reports(state)]
        assert report.yielded.rejected == 3
        assert await remove_sources(state, [report.source.shown]) == [True]


async def test_headers_follow_a_source_to_https_but_not_back(folder):
    async def headers_after(url, access=None):
        await add_sources(folder.state, [(url, Origin())], access=access)
        (report,) = [each async for each in source_reports(folder.state)]
        return report.source.access and report.source.access.headers_for(url)

    access = Access(origin="http://news.example", headers={"a": "1", "b": "2"})
    await headers_after("http://news.example/feed", access)
    assert await headers_after("http://news.example/feed", access.replace(headers={"b": ""})) == {
        "a": "1"
    }
    assert await headers_after("https://news.example/feed") == {"a": "1"}
    assert await headers_after("http://news.example/feed") is None


@pytest.mark.parametrize(
    "line", ["horse", "A: horse\r\nB: 1", "Host: horse", "A: horsé", "A b: horse"]
)
def test_a_bad_header_is_refused_without_its_value(line):
    with pytest.raises(NewsiftError) as raised:
        parse_headers([line])
    assert "hors" not in str(raised.value)


def test_no_command_shows_a_secret(tmp_path):
    url = "https://ann:horse@news.example/feed?api_key=horse"
    commands = [
        ["sources", "add", url, "--header", "X-Key: horse"],
        ["sources", "list"],
        ["sources", "list", "--json"],
        ["sources", "add", url, "https://other.example/", "--header", "X-Key: horse"],
        ["sources", "remove", url.replace("feed", "other")],
        ["submit", url.replace("https", "htps")],
    ]
    done = [newsift(*words, cwd=tmp_path, check=False) for words in commands]
    assert [each.returncode for each in done] == [0, 0, 0, 1, 1, 1]
    assert not any("horse" in each.stdout + each.stderr for each in done)
    assert json_lines(done[2].stdout)[0]["url"] == "https://news.example/feed?api_key=***"

"""Cookies in a chain of redirects, and pages that only forward."""

from urllib.parse import quote

import pytest

from newsift_crawler.fetcher import open_fetcher
from newsift_shared.urls import url_id
from tests.crawler.support import ARTICLE, fetch_once, gaps, quick, reason, rss
from tools.fixtures.sites import Answer

PROSE = "<p>A storm closed the harbour on Monday, the port authority said.</p>" * 10


def refresh(content, more=""):
    return Answer(
        f'<html><head><META HTTP-EQUIV="Refresh" content="{content}"></head>{more}</html>'
    )


def sets(cookie, location):
    return Answer(status=302, headers={"Location": location, "Set-Cookie": cookie})


async def test_cookies_last_through_one_chain_and_stay_with_their_site(crawl_on_each_state, serve):
    site, other = await serve(), await serve()
    site.routes["/a"] = lambda hit: (
        ARTICLE if "cookie" in hit.headers else sets("visit=1; Path=/", f"{other.url}/consent")
    )
    other.routes["/consent"] = sets("theirs=2", f"{site.url}/a")
    async with crawl_on_each_state() as crawler:
        await crawler.drain(f"{site.url}/a")
        await crawler.drain(f"{site.url}/b")
        assert await crawler.fetched() == ["a", "b"]
    assert [hit.headers.get("cookie") for hit in site.hits] == [None, None, "visit=1", None]
    assert not any("cookie" in hit.headers for hit in other.hits)


@pytest.mark.parametrize(
    "cookie",
    ["a=1; Path=/x", "a=1; Secure", "a=1; Max-Age=0", "a=1; Domain=other.example", "a=\xe9", "=;;"],
)
async def test_a_cookie_that_does_not_apply_is_not_sent(serve, cookie):
    site = await serve({"/a": sets(cookie, "/b")})
    assert await reason(f"{site.url}/a") is None
    assert "cookie" not in site.hits[-1].headers


@pytest.mark.parametrize(
    "forwarder",
    [
        refresh("0;url=/story"),
        refresh("5; URL='story'", "<p>This page has moved. <a href='/story'>Go on</a></p>"),
        Answer("<noscript><meta http-equiv=refresh content='0;/story'></noscript>"),
        Answer("", headers={"Refresh": "0; url=/story"}),
        Answer('<html><script>window.location.replace("\\/story");</script></html>'),
    ],
)
async def test_a_page_that_only_forwards_is_a_redirect(serve, forwarder):
    site = await serve({"/old": forwarder})
    page = await fetch_once(f"{site.url}/old", quick(host_delay=0.05))
    assert (page.id, page.url) == (url_id(f"{site.url}/old"), f"{site.url}/story")
    assert min(gaps(site)) >= 0.05


@pytest.mark.parametrize(
    "answer",
    [
        refresh("300;url=/story"),
        refresh("0;url=/story", PROSE),
        refresh("0"),
        refresh("0;url=file:///notes.txt"),
        Answer(f"<noscript>{refresh('0;url=/story').body}</noscript><script>{' ' * 9000}</script>"),
        Answer("<script>if (old) location.href = '/story'</script>"),
    ],
)
async def test_other_pages_are_kept(serve, answer):
    site = await serve({"/a": answer})
    assert (await fetch_once(f"{site.url}/a")).url == f"{site.url}/a"


@pytest.mark.parametrize(
    ("target", "expected"),
    [("/b", "too_many_redirects"), ("/shut", "robots"), ("http://inner.test/", "private_address")],
)
async def test_forwarding_has_the_guard_and_the_limit_of_redirects(
    serve, network, target, expected
):
    names, dialled = network
    names["inner.test"] = [["127.0.0.2"]]
    rules = Answer("User-agent: *\nDisallow: /shut")
    site = await serve({"/robots.txt": rules, "/a": refresh(f"0;{target}"), "/b": refresh("0;/a")})
    assert await reason(f"{site.url}/a") == expected
    assert set(dialled) == {"127.0.0.1"}


@pytest.mark.parametrize("rules", ["", "User-agent: *\nDisallow: /url"])
async def test_an_alert_services_link_leads_to_the_page_that_it_wraps(serve, rules):
    site = await serve()
    alerts = await serve({"/robots.txt": Answer(rules)}, Answer("<p>You are leaving us.</p>"))
    story = f"{site.url}/story?id=5&x=%20"
    async with open_fetcher(quick()) as fetcher:
        page = await fetcher.fetch(f"{alerts.url}/url?sa=t&url={quote(story, safe='')}&ct=ga")
    assert page.url == story
    assert len(alerts.hits) == (1 if rules else 2)


async def test_an_article_whose_query_holds_a_url_is_kept(serve):
    site = await serve(other=Answer(PROSE))
    await fetch_once(f"{site.url}/read?url={site.url}/elsewhere")
    assert "/elsewhere" not in site.paths


async def test_so_is_a_short_feed(crawl, serve, network):
    site = await serve({"/rss?url=http://news.test/": rss("/a")})
    async with crawl() as crawler:
        await crawler.drain(f"{site.url}/rss?url=http://news.test/")
        assert await crawler.fetched() == ["a"]

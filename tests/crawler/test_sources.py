"""Listings that are read once, and sources that are polled."""

import asyncio
import gzip
import time
from dataclasses import replace
from email.utils import format_datetime

import httpx2
import pytest

from newsift_crawler.fetcher import open_fetcher
from newsift_crawler.frontier.queues import job_key
from newsift_crawler.listings import selection
from newsift_crawler.responses import MAX_DEPTH
from newsift_crawler.sources import expansion
from newsift_crawler.sources.polling import note_links, start_due_polls
from newsift_crawler.sources.registry import (
    POLLS,
    add_sources,
    count_sources,
    find_source,
    remove_sources,
    source_reports,
)
from newsift_crawler.sources.snapshots import conditions_from
from newsift_shared.dates import DAY
from newsift_shared.messages import Origin, UrlRequest, rejection
from newsift_shared.runner.marks import MAX_TRIES
from newsift_shared.runner.stage import Reject
from newsift_shared.urls import url_id
from tests.crawler.support import ARTICLE, FOLLOW, XML, ago, in_turn, quick, rss, sitemap, until
from tools.fixtures.sites import Answer

FEED_LINK = '<link rel="alternate" type="application/rss+xml" href="/feed">'
ARTICLE_LINK = '<a href="/storm-shuts-the-port">Storm shuts the port</a>'


def conditional(feed):
    return lambda hit: Answer(status=304) if "if-none-match" in hit.headers else feed


def polls(site, count, path="/feed"):
    """Wait for this many more polls."""
    wanted = site.paths.count(path) + count
    return until(lambda: site.paths.count(path) >= wanted)


async def refuse_as_empty(crawler, page):
    """Do what the extractor does with a page that has no text."""
    await crawler.context.emit([Reject(rejection(page, "extractor", "empty"), permanent=False)])


async def test_a_feeds_title_date_and_tags_travel_with_its_links(crawl, serve):
    site = await serve({"/latest": rss(("/older", 2), ("/stale", 9), ("/newer", 1))})
    origin = Origin(tags=["eu"], metadata={"desk": 3})
    async with crawl() as crawler:
        for _ in range(2):
            await crawler.drain(UrlRequest(url=f"{site.url}/latest", origin=origin))
        assert await crawler.fetched() == ["newer", "older"]
        assert await crawler.reasons() == ["stale"]
        assert (crawler.counted("listing"), crawler.counted("seen")) == (2, 3)
        assert not (await count_sources(crawler.state)).total()
        page, _ = await crawler.pages()
    assert (page.hints.title, page.discovered) == ("About /newer", True)
    assert page.hints.published_at.startswith(str(ago(1).date()))
    where = {"source": f"{site.url}/latest", "submitted_url": f"{site.url}/newer"}
    assert page.origin == origin.model_copy(update=where)
    async with crawl(max_age=0) as crawler:
        await crawler.drain(f"{site.url}/latest")
        assert (await crawler.fetched())[2:] == ["stale"]


@pytest.mark.parametrize(
    ("routes", "expected"),
    [
        ({"/": Answer(FEED_LINK + ARTICLE_LINK), "/feed": rss("/a")}, ["a"]),
        (
            {
                "/": Answer(ARTICLE_LINK),
                "/robots.txt": Answer("Sitemap: /map"),
                "/map": sitemap("/", "/a"),
            },
            ["a"],
        ),
        ({"/": Answer(ARTICLE_LINK)}, ["storm-shuts-the-port"]),
        (
            {"/": Answer(FEED_LINK + ARTICLE_LINK), "/feed": Answer(status=404)},
            ["storm-shuts-the-port"],
        ),
        ({"/": Answer("<p>One article, at the top of its site.</p>")}, [""]),
    ],
)
async def test_a_home_page_leads_to_its_articles(crawl, serve, routes, expected):
    site = await serve(routes)
    async with crawl() as crawler:
        await crawler.drain(f"{site.url}/")
        assert await crawler.fetched() == expected


async def test_a_first_look_at_an_archive_fetches_only_what_is_new(crawl, serve, monkeypatch):
    monkeypatch.setattr(expansion, "MAX_STALE_RECORDS", 10)
    recent = sitemap(*((f"/old{n}", 100 + n) for n in range(500)), ("/new", 0)).body.encode()
    packed = gzip.compress(recent) + b"<!-- cached -->"
    site = await serve(
        {
            "/index": sitemap(("/2019.xml", 2000), ("/recent.gz", 0), "/index", index=True),
            "/recent.gz": Answer(packed, headers={"Content-Type": "application/gzip"}),
        }
    )
    async with crawl() as crawler:
        await crawler.drain(f"{site.url}/index")
        assert (len(await crawler.rejected()), crawler.counted("stale")) == (10, 500)
        assert (await crawler.pages())[0].origin.source == f"{site.url}/index"
    assert site.paths == ["/robots.txt", "/index", "/recent.gz", "/new"]


async def test_a_home_pages_undated_archive_is_sampled_and_then_watched(crawl, serve, monkeypatch):
    monkeypatch.setattr(selection, "MAX_UNDATED", 2)
    site = await serve(
        {
            "/robots.txt": Answer("Sitemap: /index"),
            "/index": sitemap("/post_tag-sitemap.xml", "/posts", index=True),
            "/posts": sitemap(*(f"/{n}" for n in range(9))),
        }
    )
    async with crawl(**FOLLOW) as crawler:
        await crawler.submit(site.url)
        await until(crawler.pages)
        site.routes["/posts"] = sitemap(*(f"/{n}" for n in (0, 1, 2, 3, "new", 4, 5, 6, 7, 8)))
        await until(lambda: crawler.counted("forwarded") >= 3)
        assert sorted(await crawler.fetched()) == ["0", "8", "new"]
        assert crawler.counted("undated") == 7
    assert "/post_tag-sitemap.xml" not in site.paths


async def test_endless_nesting_stops(crawl, serve):
    site = await serve(other=lambda hit: sitemap(f"{hit.path}x", index=True))
    site.routes["/feed"] = rss("/feed-in-feed")
    async with crawl() as crawler:
        await crawler.drain(f"{site.url}/x")
        await crawler.drain(f"{site.url}/feed")
        assert await crawler.reasons() == ["too_deep", "not_html"]
    assert len(site.hits) == 1 + (MAX_DEPTH + 1) + 2


async def test_a_new_item_comes_out_and_a_restart_repeats_nothing(crawl_on_each_state, serve):
    site = await serve({"/feed": rss("/a"), "/other": rss("/a?utm_source=other")})
    async with crawl_on_each_state(**FOLLOW) as crawler:
        await crawler.submit(f"{site.url}/feed", f"{site.url}/other")
        await until(crawler.pages)
        site.routes["/feed"] = rss("/a", "/b")
        await until(lambda: crawler.counted("forwarded") == 2)
    async with crawl_on_each_state(**FOLLOW) as crawler:
        await polls(site, 2)
        await polls(site, 1, "/other")
        assert [name[0] for name in await crawler.fetched()] == ["a", "b"]


async def test_one_replica_polls_each_source(crawl_on_each_state, serve):
    site = await serve({"/feed": rss()})
    pace = {"follow": True, "min_poll_interval": 0.3, "max_poll_interval": 0.3}
    async with crawl_on_each_state(**pace) as crawler, crawl_on_each_state(**pace):
        await add_sources(crawler.state, [(f"{site.url}/feed", Origin())])
        await polls(site, 4)
        source = await find_source(crawler.state, url_id(f"{site.url}/feed"))
    assert source.polled_at - source.added_at >= 3 * 0.3
    assert site.paths.count("/feed") <= source.polls


async def test_a_removed_source_is_polled_no_more(crawl, serve):
    site = await serve({"/feed": rss()})
    async with crawl(**FOLLOW) as crawler:
        await crawler.submit(f"{site.url}/feed")
        await polls(site, 2)
        await remove_sources(crawler.state, [f"{site.url}/feed"])
        await crawler.drain()
        asked = len(site.hits)
        await asyncio.sleep(0.5)
    assert len(site.hits) == asked


async def test_the_next_poll_sends_the_newest_etag(crawl, serve):
    dated = {"Last-Modified": format_datetime(ago(1), usegmt=True)}
    site = await serve(
        {"/feed": in_turn(*(rss(ETag=tag, **dated) for tag in ('"1"', '"2"')), rss())}
    )
    async with crawl(**FOLLOW | {"max_poll_interval": 60}) as crawler:
        await crawler.submit(f"{site.url}/feed")
        await polls(site, 4)
    assert [hit.headers.get("if-none-match") for hit in site.hits[1:5]] == [
        None,
        '"1"',
        '"2"',
        None,
    ]


@pytest.mark.parametrize(("days", "sent"), [(1, True), (0, False), (-1, False)])
def test_a_date_is_a_validator_only_once_its_second_is_over(days, sent):
    now = ago(0)
    modified = format_datetime(ago(days) if days else now, usegmt=True)
    headers = httpx2.Headers({"Date": format_datetime(now, usegmt=True), "Last-Modified": modified})
    assert conditions_from(headers) == ({"If-Modified-Since": modified} if sent else {})


async def test_a_server_that_always_says_304_cannot_hide_an_item(crawl, serve):
    site = await serve({"/feed": conditional(rss("/a", ETag="same"))})
    async with crawl(**FOLLOW | {"max_poll_interval": 0.05}) as crawler:
        await crawler.submit(f"{site.url}/feed")
        await until(crawler.pages)
        site.routes["/feed"] = conditional(rss("/a", "/b", ETag="same"))
        await until(lambda: "/b" in site.paths)


async def test_a_304_renews_the_marks_of_listed_links(crawl, serve, monkeypatch):
    site = await serve({"/feed": conditional(rss("/a", ETag="1"))})
    ahead, real_time = 0, time.time
    monkeypatch.setattr("time.time", lambda: real_time() + ahead)

    def hurry_to_the_sixth_poll():
        nonlocal ahead
        ahead += 50
        return site.paths.count("/feed") >= 6

    pace = {"follow": True, "min_poll_interval": 1000, "max_poll_interval": 1000}
    async with crawl(**pace, remember=3000 / DAY) as crawler:
        await crawler.submit(f"{site.url}/feed")
        await until(crawler.pages)
        await until(hurry_to_the_sixth_poll)
        assert ahead > 3000
        assert all("if-none-match" in hit.headers for hit in site.hits[3:])
        await crawler.drain(f"{site.url}/a")
    assert site.paths.count("/a") == 1


async def test_an_empty_shell_is_tried_again_a_bounded_number_of_times(crawl, serve):
    site = await serve({"/feed": conditional(rss("/a", ETag="1"))})
    async with crawl(**FOLLOW | {"max_poll_interval": 60}) as crawler:
        await crawler.submit(f"{site.url}/feed")
        for tries in range(1, MAX_TRIES + 1):
            await until(lambda tries=tries: crawler.counted("forwarded") == tries)
            await refuse_as_empty(crawler, (await crawler.pages())[-1])
        await polls(site, 3)
        assert (await count_sources(crawler.state))["empty"] == 1
    assert site.paths.count("/a") == MAX_TRIES


async def test_a_sitemap_that_changes_under_an_unchanged_index_is_read(crawl, serve):
    index = replace(sitemap("/news", index=True), headers={**XML, "ETag": "1"})
    site = await serve({"/index": conditional(index), "/news": sitemap("/a")})
    async with crawl(**FOLLOW | {"max_poll_interval": 60}) as crawler:
        await crawler.submit(f"{site.url}/index")
        await until(crawler.pages)
        site.routes["/news"] = sitemap("/a", "/b")
        await until(lambda: "/b" in site.paths)


async def test_an_opml_url_adds_its_feeds_as_sources(crawl, serve):
    opml = '<opml><outline text="Sport"><outline xmlUrl="/feed"/></outline></opml>'
    site = await serve({"/subs.opml": Answer(opml, headers=XML), "/feed": rss("/a")})
    async with crawl(**FOLLOW) as crawler:
        await add_sources(crawler.state, [(f"{site.url}/subs.opml", Origin(tags=["eu"]))])
        await until(crawler.pages)
        assert [r.source.url async for r in source_reports(crawler.state)] == [f"{site.url}/feed"]
        assert (await crawler.pages())[0].origin.tags == ["eu", "Sport"]


async def test_each_source_shows_its_state(crawl, serve, dead_host):
    cases = [
        ("healthy", {"/feed": rss("/a")}),
        ("silent", {"/feed": rss(("/a", 30))}),
        ("failing", {"/feed": Answer(status=404)}),
        ("failing", {"/feed": Answer("<html>Checking your browser</html>")}),
        ("blocked", {"/feed": Answer(status=403)}),
        ("blocked", {"/robots.txt": Answer("User-agent: *\nDisallow: /")}),
        (
            "blocked",
            {"/feed": rss("/1", "/2", "/3"), **{f"/{n}": Answer(status=403) for n in "123"}},
        ),
    ]
    sites = [await serve(routes) for _, routes in cases]
    expected = {f"{site.url}/feed": state for site, (state, _) in zip(sites, cases, strict=True)}
    expected[f"{dead_host()}/feed"] = "failing"

    async def as_expected():
        return expected == {r.source.url: r.health async for r in source_reports(crawler.state)}

    async with crawl(**FOLLOW) as crawler:
        await add_sources(crawler.state, [(url, Origin()) for url in expected])
        await until(as_expected)
        sites[2].routes["/feed"] = rss("/a")
        expected[f"{sites[2].url}/feed"] = "healthy"
        await until(as_expected)
        assert not await crawler.dead()


async def test_a_followed_feed_that_fails_at_first_is_still_polled(crawl, serve):
    site = await serve({"/feed": in_turn(Answer(status=404), rss("/a"))})
    async with crawl(**FOLLOW) as crawler:
        await crawler.submit(f"{site.url}/feed")
        await until(crawler.pages)


async def test_polling_follows_the_sources_pace(folder, monkeypatch):
    clock, state, settings = [1e9], folder.state, quick()
    monkeypatch.setattr("time.time", lambda: clock[0])
    await add_sources(state, [("https://news.example/feed", Origin())])

    async def wait_after(count, new):
        for _ in range(count):
            assert await start_due_polls(state, settings)
            await note_links(state, settings, url_id("https://news.example/feed"), new)
            (entry,) = await state.peek(POLLS, 1)
            wait, clock[0] = entry.score - clock[0], entry.score
        return wait

    assert 1500 < await wait_after(20, new=0) <= 1800
    assert await wait_after(2, new=3) == 120


async def test_sitemaps_among_a_sitemaps_links_are_read_and_polled(crawl, serve):
    top = replace(sitemap("/a", "/maps?month=3"), headers={**XML, "ETag": "1"})
    site = await serve(
        {"/top": conditional(top), "/maps?month=3": sitemap("/part/7"), "/part/7": sitemap("/b")}
    )
    async with open_fetcher(quick()) as fetcher:
        assert [page.url[-1] async for page in fetcher.pages(f"{site.url}/top")] == ["a", "b"]
    async with crawl(**FOLLOW) as crawler:
        await crawler.submit(f"{site.url}/top")
        await until(lambda: crawler.counted("forwarded") == 2)
        site.routes["/part/7"] = sitemap("/b", "/c")
        await until(lambda: crawler.counted("forwarded") == 3)
        assert {page.origin.source for page in await crawler.pages()} == {f"{site.url}/top"}
        assert await crawler.reasons() == []
        assert (await count_sources(crawler.state)).total() == 1


async def test_endless_nesting_in_plain_links_stops(crawl, serve):
    site = await serve(other=lambda hit: sitemap(f"{hit.path}x"))
    async with crawl() as crawler:
        await crawler.drain(f"{site.url}/x")
        assert await crawler.reasons() == ["too_deep"]


async def test_a_replayed_listing_has_its_links_fetched_again(crawl, serve):
    site = await serve({"/index": sitemap("/map", index=True), "/map": sitemap("/a")})
    async with crawl() as crawler:
        for again in (False, False, True):
            await crawler.drain(UrlRequest(url=f"{site.url}/index", replay=again))
        assert [page.replay for page in await crawler.pages()] == [False, True]


async def test_a_feeds_full_text_waits_deflated(crawl, serve):
    text = "".join(f"<p>Paragraph {n} of the report on the storm.</p>" for n in range(500))
    item = f"<item><link>/a</link><content:encoded><![CDATA[{text}]]></content:encoded></item>"
    site = await serve({"/feed": Answer(f"<rss>{item}</rss>"), "/a": replace(ARTICLE, wait=1)})
    async with crawl() as crawler:
        await crawler.submit(f"{site.url}/feed")
        await until(lambda: "/a" in site.paths)
        (stored,) = await crawler.state.get([job_key(url_id(f"{site.url}/a"))])
        await crawler.drain()
        assert [page.hints.content for page in await crawler.pages()] == [text]
    assert len(stored) < len(text) / 4


@pytest.mark.parametrize("restart", [False, True])
async def test_polling_goes_on_when_the_clock_is_set_back(
    crawl_on_each_state, serve, monkeypatch, restart
):
    site = await serve({"/feed": rss("/a")})
    real_time = time.time

    def set_back():
        monkeypatch.setattr("time.time", lambda: real_time() - 7200)
        site.routes["/feed"] = rss("/a", "/b")

    async with crawl_on_each_state(**FOLLOW, host_delay=0.02) as crawler:
        await crawler.submit(f"{site.url}/feed")
        await polls(site, 2)
        if not restart:
            set_back()
            await until(lambda: "/b" in site.paths)
    if restart:
        set_back()
        async with crawl_on_each_state(**FOLLOW, host_delay=0.02):
            await until(lambda: "/b" in site.paths)

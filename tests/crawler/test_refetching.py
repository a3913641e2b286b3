"""Fetching a forwarded article again, and telling of its further sources."""

import json
import time
from itertools import count

import pytest

from newsift_crawler.frontier.admission import Frontier
from newsift_crawler.frontier.jobs import Job
from newsift_crawler.frontier.sightings import FIRST_WAIT_SECONDS, PROMPT_REFETCHES, Sighting
from newsift_shared.messages import Topic, Update, UrlRequest
from newsift_shared.runner.marks import Mark, change_marks
from newsift_shared.urls import url_id
from tests.crawler.support import FOLLOW, XML, ago, quick, sitemap, until
from tools.fixtures.sites import Answer


def atom(title="Economy shrank", hours=9):
    entry = f"<title>{title}</title><link href='/a'/><updated>{stamp(hours)}</updated>"
    return Answer(f"<feed><entry>{entry}</entry></feed>", headers=XML)


def urlset(hours):
    return lambda hit: Answer(
        f"<urlset><url><loc>http://{hit.headers['host']}/a</loc>"
        f"<lastmod>{stamp(hours)}</lastmod></url></urlset>",
        headers=XML,
    )


def stamp(hours):
    return f"{ago(1).date()}T{hours:02}:00:00Z"


async def settle(crawler, site, status="forwarded"):
    change = url_id(f"{site.url}/a"), lambda mark: mark._replace(status=status, basis="digest")
    await change_marks(crawler.state, quick(), [change])


async def sightings(crawler):
    found = crawler.context.backend.bus.read(Topic.RELEVANT)
    return [Update.model_validate_json(each.value).origin async for each in found]


@pytest.mark.parametrize("status", ["forwarded", "judging", "seen", "copy"])
@pytest.mark.parametrize(
    ("before", "after"),
    [(atom(), atom("Economy grew")), (atom(), atom(hours=10)), (urlset(9), urlset(10))],
    ids=["title", "updated", "lastmod"],
)
async def test_a_listing_that_changes_has_its_link_fetched_once_more(
    crawl, serve, before, after, status
):
    site = await serve()
    async with crawl() as crawler:
        for listing in (before, before, after, after):
            site.routes["/feed"] = listing
            await crawler.drain(f"{site.url}/feed")
            await settle(crawler, site, status)
        refetches = [page.refetch for page in await crawler.pages()]
    assert refetches == [False, True][: 1 + (status in ("forwarded", "judging"))]


async def test_so_does_a_source_that_is_polled(crawl_on_each_state, serve):
    site = await serve({"/feed": atom()})
    async with crawl_on_each_state(**FOLLOW) as crawler:
        await crawler.submit(f"{site.url}/feed")
        await until(lambda: crawler.counted("forwarded"))
        await settle(crawler, site)
        site.routes["/feed"] = atom("Economy grew")
        await until(lambda: crawler.counted("forwarded") == 2)
        polls = site.paths.count("/feed")
        await until(lambda: site.paths.count("/feed") > polls + 2)
        titles = [page.hints.title for page in await crawler.pages()]
    assert titles == ["Economy shrank", "Economy grew"]


async def test_two_listings_that_differ_on_an_article_are_no_change(crawl, serve):
    site = await serve({"/1.xml": urlset(9), "/2.xml": urlset(10)})
    site.routes["/sitemap.xml"] = sitemap(f"{site.url}/1.xml", f"{site.url}/2.xml", index=True)
    async with crawl() as crawler:
        for _ in range(3):
            await crawler.drain(f"{site.url}/sitemap.xml")
        assert await sightings(crawler) == []
    assert site.paths.count("/a") == 1


@pytest.mark.parametrize(("limit", "refetches"), [(0, 0), (2, 2), (12, PROMPT_REFETCHES)])
@pytest.mark.parametrize("path", ["/feed", "/a"])
async def test_refetches_are_bounded(crawl, serve, path, limit, refetches):
    numbers = count()
    site = await serve({"/feed": lambda hit: atom(f"Toll rises to {next(numbers)}")})
    async with crawl(max_refetches=limit) as crawler:
        for _ in range(refetches + 3):
            await crawler.drain(site.url + path)
            await settle(crawler, site)
    assert site.paths.count("/a") == 1 + refetches


def test_later_refetches_wait_ever_longer():
    def is_due(late, waited):
        at = time.time() - waited * FIRST_WAIT_SECONDS
        mark = Mark("forwarded", basis="a", refetches=PROMPT_REFETCHES + late, refetched_at=at)
        return Sighting("", None, "").calls_for_refetch(mark, quick())

    assert is_due(0, 1) and is_due(2, 4) and not is_due(2, 3) and not is_due(6, 1000)


async def test_each_further_source_is_told_of_once_without_a_fetch(crawl_on_each_state, serve):
    site = await serve({"/feed": atom(), "/other.xml": atom("Another title")})
    feeds = [f"{site.url}/feed", f"{site.url}/other.xml"]
    async with crawl_on_each_state() as crawler:
        for _ in "12":
            await crawler.drain(*feeds)
            await crawler.drain(json.dumps({"url": f"{site.url}/a", "tags": ["third"]}))
        (page,), (second, third) = await crawler.pages(), await sightings(crawler)
    assert {page.origin.source, second.source} == set(feeds)
    assert third.tags == ["third"]


async def test_a_job_that_a_crash_left_behind_does_not_swallow_a_refetch(folder, crawl, serve):
    site, frontier = await serve(), Frontier(folder.bus, folder.state, quick())
    job = Job.of(UrlRequest(url=f"{site.url}/a"))
    await frontier.admit([job])
    await settle(folder, site)
    await frontier.admit([job])
    async with crawl() as crawler:
        await crawler.drain()
        assert [page.refetch for page in await crawler.pages()] == [True]

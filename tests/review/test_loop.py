"""From the sample site to the page, and from a mark to the feed, in a browser."""

import shlex

import pytest
from filelock import FileLock

from newsift.demo.site import CORRECTED, FEED_PATH, PAGES, serve_site
from newsift.review.forwarding import enrich_forwarded, forward
from newsift_shared.backend import open_backend
from newsift_shared.bus import Record
from newsift_shared.messages import Topic
from newsift_shared.settings import Settings
from tests.review.browsing import click, every, reload_until, said, texts, try_out, until
from tests.review.support import article, review
from tests.support import json_lines, newsift

QUICK = {
    "NEWSIFT_SKIP_ENRICHMENTS": "all",
    "NEWSIFT_ALLOW_NETWORK": "127.0.0.1/32",
    "NEWSIFT_HOST_DELAY": "0",
}
NEWS = sum(page.kind == "news" for page in PAGES)
(EDITORIAL,) = [page for page in PAGES if page.kind == "editorial"]


def test_the_demo_names_a_command_that_shows_its_result(browser, tmp_path):
    *_, last = newsift("demo", cwd=tmp_path, env=QUICK).stderr.splitlines()
    _, name, *flags = shlex.split(last.partition(": ")[2])
    assert name == "review"
    with review(tmp_path / "own", *flags, cwd=tmp_path) as page:
        browser.get(page.url)
        reload_until(browser, lambda: CORRECTED.title in said(browser, ".revised"))
        assert {page.title for page in PAGES[:2]} < {*texts(browser, ".item h3")}
        browser.get(f"{page.url}/rejected?reason=duplicate")
        reload_until(browser, lambda: "tram line" in said(browser, ".original a"))
    assert not page.data_dir.exists()


@pytest.fixture
def base():
    with serve_site() as base:
        yield base


@pytest.fixture(params=["folder", "cluster"])
def crawled(request, tmp_path, base):
    """The settings of a pipeline that is given the sample site. In a folder, it has then ended."""
    if request.param == "folder":
        env = {**QUICK, "NEWSIFT_DATA_DIR": str(tmp_path / "data")}
        newsift("run", base + FEED_PATH, "--out", tmp_path / "feed.jsonl", env=env)
        return env
    cluster = request.getfixturevalue("cluster")
    cluster.env |= QUICK
    cluster.start_all()
    cluster.newsift("submit", base + FEED_PATH)
    return cluster.env


def test_a_marked_reject_reaches_the_feed_once(browser, crawled, base, tmp_path):
    with review(tmp_path / "data", **crawled) as page:
        browser.get(page.url)
        ends = [str(len(PAGES)), str(NEWS)]
        reload_until(browser, lambda: texts(browser, ".funnel strong")[::4] == ends)

        browser.get(f"{page.url}/rejected")
        assert not every(browser, ".forward")
        click(browser, "News", EDITORIAL.title)
        key = until(browser, lambda: every(browser, ".mark:has(.forward)"))[0].get_attribute(
            "data-id"
        )
        click(browser, "Forward now", EDITORIAL.title)
        # As from a second tab.
        page.client.post("/forward", data={"id": key}).raise_for_status()
        until(browser, lambda: "In the feed" in said(browser, ".mark"))
        assert not every(browser, ".forward")

        browser.get(page.url)
        assert texts(browser, ".funnel strong")[::4] == [str(len(PAGES)), str(NEWS + 1)]
        assert "Would not be forwarded again" in try_out(browser, page, base + EDITORIAL.path)
        text = next(r["text"] for r in feed_of(crawled) if r["title"] == PAGES[0].title)
        assert "Would be rejected duplicate" in try_out(browser, page, text)
        assert texts(browser, ".original a") == [PAGES[0].title]

    feed = feed_of(crawled)
    assert len({record["id"] for record in feed}) == len(feed) == NEWS + 1
    (decided,) = [each for each in feed if each["relevance"]["decided_by"] == "person"]
    assert decided["title"] == EDITORIAL.title
    assert decided["relevance"]["score"] < decided["relevance"]["threshold"]
    if "NEWSIFT_KAFKA" not in crawled:
        newsift("run", "--out", tmp_path / "feed.jsonl", env=crawled)
        assert json_lines((tmp_path / "feed.jsonl").read_text()) == feed


def feed_of(env):
    return json_lines(newsift("tail", env=env).stdout)


async def test_the_page_leaves_a_run_its_work(tmp_path):
    settings = Settings(data_dir=tmp_path, skip_enrichments="all")
    chosen, left = article("chosen", 0.1), article("left", 0.9, text="Ferries stopped on Monday.")
    async with open_backend(settings) as backend:

        async def waiting():
            await enrich_forwarded(backend, settings)
            return await backend.bus.lag(Topic.RELEVANT, "enricher")

        await forward(backend, chosen, chosen.relevance)
        with FileLock(tmp_path / "run.lock"):
            assert await waiting() == 1
        assert await waiting() == 0
        await backend.bus.publish([Record(Topic.RELEVANT, left.id, left.encode())])
        assert await waiting() == 1
        assert [each.key async for each in backend.bus.read(Topic.FEED)] == ["chosen"]

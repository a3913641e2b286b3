"""Admission, order, pacing and recovery."""

import asyncio
import json
import random
import time
from functools import partial

import pytest

from newsift_crawler import crawl as crawl_module
from newsift_crawler.frontier import schedule
from newsift_crawler.frontier.queues import BACKFILL, LIVE, RETRIES, frontier_size, queue_of
from newsift_crawler.visit import Visit
from newsift_shared.backend import Backend
from newsift_shared.limits import MAX_PAGE_BYTES
from newsift_shared.messages import Hints, UrlRequest
from newsift_shared.ops import health
from newsift_shared.state import Enqueue
from newsift_shared.urls import host_of, url_id
from tests.crawler.support import ARTICLE, ago, crawling, gaps, redirect, until
from tools.fixtures.sites import Answer


async def test_a_url_is_fetched_once_under_any_spelling(crawl_on_each_state, serve):
    site = await serve()
    async with crawl_on_each_state() as crawler:
        await crawler.drain(f"{site.url}/a", f"{site.url}/a?utm_source=x", f"{site.url}/b")
    async with crawl_on_each_state() as crawler:
        await crawler.drain(f"{site.url}/a#top")
        assert crawler.counted("seen") == 1
        assert await crawler.fetched() == ["a", "b"]
        assert await frontier_size(crawler.state) == 0
        assert await crawler.state.size(LIVE) == 0
    assert site.paths == ["/robots.txt", "/a", "/b"]


async def test_a_replay_goes_past_the_mark(crawl, serve):
    site = await serve()
    async with crawl() as crawler:
        await crawler.drain(f"{site.url}/a")
        await crawler.drain(UrlRequest(url=f"{site.url}/a", replay=True))
        assert [page.replay for page in await crawler.pages()] == [False, True]


async def test_other_programs_may_send_json_with_tags_and_metadata(crawl, serve):
    site = await serve()
    message = {"url": f"{site.url}/a", "tags": ["eu"], "metadata": {"row": 7}, "theirs": 1}
    async with crawl() as crawler:
        await crawler.drain(json.dumps(message), json.dumps(f"{site.url}/b"))
        first, second = await crawler.pages()
    assert (first.origin.tags, first.origin.metadata) == (["eu"], {"row": 7})
    assert second.origin.submitted_url == f"{site.url}/b"


async def test_bad_messages_are_rejected_and_the_rest_goes_on(crawl, serve, tmp_path):
    site = await serve()
    (secret := tmp_path / "secret.html").write_text("<html>secret</html>")
    bad = {
        secret.as_uri(): "bad_url",
        str(secret): "bad_url",
        json.dumps({"url": secret.as_uri()}): "bad_url",
        f"{site.url}/a\r\nX-Injected: 1": "bad_url",
        "": "bad_url",
        b"\xff\xfe\x00": "bad_url",
        '{"url": ': "bad_request",
        '{"link": "x"}': "bad_request",
        '{"a":' * 50_000: "bad_request",
        json.dumps({"url": f"{site.url}/a", "hints": {"title": "\ud800"}}): "bad_request",
        json.dumps({"url": f"{site.url}/a", "metadata": {"x": "y" * 20_000}}): "bad_request",
        "x" * 300_000: "too_large",
    }
    async with crawl() as crawler:
        await crawler.drain(*bad, f"{site.url}/good")
        assert await crawler.reasons() == list(bad.values())
        assert await crawler.fetched() == ["good"]
        assert not await crawler.dead()


async def test_only_discovered_links_have_an_age_limit_by_default(crawl, serve):
    site = await serve()
    hints = Hints(published_at=ago(30).isoformat())
    async with crawl() as crawler:
        await crawler.drain(UrlRequest(url=f"{site.url}/a", hints=hints, discovered=True))
        assert await crawler.reasons() == ["stale"]
        await crawler.drain(UrlRequest(url=f"{site.url}/a", hints=hints))
        assert await crawler.fetched() == ["a"]


async def test_a_redirect_keeps_the_id_and_obeys_the_next_host(crawl_on_each_state, serve):
    target = await serve({"/robots.txt": Answer("User-agent: *\nDisallow: /private")})
    site = await serve({path: redirect(target.url + path) for path in ("/open", "/private")})
    async with crawl_on_each_state(host_delay=0.05) as crawler:
        await crawler.drain(f"{site.url}/open", f"{site.url}/private")
        (page,) = await crawler.pages()
        assert await crawler.reasons() == ["robots"]
    assert (page.id, page.url) == (url_id(f"{site.url}/open"), f"{target.url}/open")
    assert target.paths == ["/robots.txt", "/open"]
    assert min(gaps(target)) >= 0.05


async def test_two_replicas_keep_each_hosts_delay(crawl_on_each_state, serve):
    sites = [await serve() for _ in range(6)]
    sites[0].routes["/robots.txt"] = Answer("User-agent: *\nCrawl-delay: 0.12")
    sites[1].routes["/robots.txt"] = redirect(f"{sites[2].url}/robots.txt")
    sites[3].routes["/robots.txt"] = redirect("/rules")
    urls = [f"{site.url}/{n}" for site in sites for n in range(6)]
    options = {"host_delay": 0.05, "fetch_concurrency": 1}
    async with crawl_on_each_state(**options) as one, crawl_on_each_state(**options) as two:
        await one.drain(*urls)
        await two.drain()
        assert sorted(page.url for page in await one.pages()) == sorted(urls)
        assert one.counted("forwarded") and two.counted("forwarded")
    assert min(gaps(sites[0])) >= 0.12
    assert min(gap for site in sites for gap in gaps(site)) >= 0.05


async def test_slow_hosts_give_up_their_slots(crawl, serve):
    slow = [await serve(other=Answer("x" * 1000, drip=1)) for _ in range(2)]
    healthy = await serve()
    async with crawl(fetch_concurrency=2) as crawler:
        await crawler.submit(*(f"{site.url}/{n}" for site in slow for n in range(50)))
        await until(lambda: all("/0" in site.paths for site in slow))
        await crawler.submit(f"{healthy.url}/a")
        await until(crawler.pages, seconds=20)
        assert all(site.paths == ["/robots.txt", "/0"] for site in slow)


async def test_live_work_goes_before_backfill(crawl_on_each_state, serve):
    site = await serve()
    bulk = [UrlRequest(url=f"{site.url}/bulk{n}", backfill=True) for n in range(4)]
    async with crawl_on_each_state() as crawler:
        await crawler.drain(*bulk, f"{site.url}/live", f"{site.url}/bulk2")
        assert await crawler.fetched() == ["live", "bulk2", "bulk0", "bulk1", "bulk3"]

        async def retired():
            return await crawler.state.size(BACKFILL) == 0

        await until(retired)


async def test_a_backlog_stops_backfill_first_and_then_live_work(crawl, serve, monkeypatch):
    waiting = [crawl_module.BACKLOG_LIMITS[LIVE]]

    async def backlog(self):
        return waiting[0]

    monkeypatch.setattr(Backend, "backlog", backlog)
    site = await serve()
    async with crawl() as crawler:
        await crawler.submit(UrlRequest(url=f"{site.url}/bulk", backfill=True), f"{site.url}/live")
        await asyncio.sleep(0.4)
        assert site.paths == []
        waiting[0] = crawl_module.BACKLOG_LIMITS[BACKFILL]
        await until(crawler.pages)
        await asyncio.sleep(0.4)
        assert await crawler.fetched() == ["live"]
        assert not await crawler.stage.idle()
        waiting[0] = 0
        await crawler.drain()
        assert await crawler.fetched() == ["live", "bulk"]


@pytest.mark.parametrize("killed", [False, True])
async def test_a_restart_takes_over_a_fetch_in_flight(crawl, serve, monkeypatch, killed):
    if killed:
        monkeypatch.setattr(schedule.Schedule, "release_all", lambda self: asyncio.sleep(0))
        monkeypatch.setattr(schedule, "LOCAL_SILENCE_SECONDS", 1.1)
    site = await serve({"/b": Answer(wait=60)})
    async with crawl() as crawler:
        await crawler.submit(*(f"{site.url}/{name}" for name in "abc"))
        await until(lambda: "/b" in site.paths)
    site.routes["/b"] = ARTICLE
    async with crawl() as crawler:
        await crawler.drain()
        assert await crawler.fetched() == ["a", "b", "c"]


async def test_no_url_is_lost_when_it_arrives_as_its_host_runs_dry(crawl_on_each_state, serve):
    sites = [await serve() for _ in range(3)]
    urls = [f"{sites[n % 3].url}/{n}" for n in range(60)]
    pauses = random.Random(1)
    async with crawl_on_each_state() as one, crawl_on_each_state() as two:
        for url in urls:
            await pauses.choice([one, two]).stage.process([UrlRequest(url=url)])
            await asyncio.sleep(pauses.random() / 200)
        await one.drain()
        assert sorted(page.url for page in await one.pages()) == sorted(urls)


async def test_a_place_without_a_job_does_not_block_its_host(crawl, serve):
    site = await serve()
    async with crawl() as crawler:
        await crawler.state.apply([Enqueue(queue_of(host_of(site.url)), "gone", -1e12)])
        await crawler.drain(f"{site.url}/a")
        assert await crawler.fetched() == ["a"]


async def test_the_largest_page_gets_through_both_buses(backend, serve):
    body = b"<html>" + random.Random(1).randbytes(MAX_PAGE_BYTES - 6)
    site = await serve({"/large": Answer(body), "/larger": Answer(body + b"!")})
    async with crawling(backend) as crawler:
        await crawler.submit(f"{site.url}/large", f"{site.url}/larger")
        await until(lambda: crawler.counted("forwarded") and crawler.counted("rejected"), 120)
        assert [page.body == body for page in await crawler.pages()] == [True]
        assert await crawler.reasons() == ["too_large"]


@pytest.mark.parametrize("part", ["_start_visits", "_follow_the_clock", "visit"])
async def test_a_hang_in_the_background_fails_the_probe(crawl, serve, monkeypatch, part):
    probe = health.Health(serving=True)
    monkeypatch.setattr(crawl_module, "HEALTH", probe)
    monkeypatch.setattr(crawl_module, "MAX_PAUSES_SECONDS", -1e9)
    monkeypatch.setattr(health, "STALL_SECONDS", 0.6)
    site = await serve()
    async with crawl() as crawler:
        await until(lambda: len(probe.beats) == 2 and probe.alive())
        owner, name = (Visit, "make") if part == "visit" else (crawl_module.Crawl, part)
        monkeypatch.setattr(owner, name, lambda *_: asyncio.Event().wait())
        await crawler.submit(f"{site.url}/a")
        await until(lambda: not probe.alive())


async def test_a_finite_run_after_the_clock_was_set_back_waits_for_nothing(
    crawl, serve, monkeypatch
):
    site = await serve({"/a": Answer(status=429, headers={"Retry-After": "1"})})
    async with crawl() as crawler:
        await crawler.submit(f"{site.url}/a", f"{site.url}/b")
        await until(partial(crawler.state.size, RETRIES))
    site.routes["/a"], real_time = ARTICLE, time.time
    monkeypatch.setattr("time.time", lambda: real_time() - 7200)
    async with crawl() as crawler:
        await crawler.drain()
        assert sorted(await crawler.fetched()) == ["a", "b"]


@pytest.mark.parametrize("replay", [True, False])
async def test_a_url_given_again_as_its_failed_job_is_being_removed_is_fetched(
    crawl_on_each_state, serve, monkeypatch, replay
):
    site, make, removing = await serve({"/a": Answer(status=404)}), Visit.make, asyncio.Event()

    async def make_and_wait(visit):
        writes = await make(visit)
        if site.hits[-1].path == "/a":
            await removing.wait()
        return writes

    monkeypatch.setattr(Visit, "make", make_and_wait)
    async with crawl_on_each_state() as crawler:
        await crawler.submit(f"{site.url}/a")
        await until(lambda: crawler.counted("rejected"))
        site.routes["/a"] = ARTICLE
        await crawler.submit(UrlRequest(url=f"{site.url}/a", replay=replay))
        await until(lambda: crawler.counted("queued") + crawler.counted("seen") == 2)
        removing.set()
        await crawler.drain()
        assert await crawler.fetched() == ["a"]
        assert await frontier_size(crawler.state) == 0

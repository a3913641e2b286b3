"""What follows from each kind of failure."""

import asyncio
import errno
import time
from email.utils import format_datetime

import httpcore2
import pytest

from newsift_crawler import crawl as crawl_module
from newsift_crawler import visit
from newsift_crawler.frontier import host_health, schedule
from newsift_crawler.frontier.host_health import Backoff, HostHealth
from newsift_crawler.frontier.jobs import Job
from newsift_crawler.frontier.queues import (
    ALL_JOBS,
    BACKFILL,
    LIVE,
    Host,
    frontier_size,
    postponement,
)
from newsift_crawler.http.errors import ErrorKind, FetchError, status_error
from newsift_shared.messages import UrlRequest
from newsift_shared.runner.marks import MAX_TRIES
from newsift_shared.state import Enqueue
from tests.crawler.support import ARTICLE, ago, gaps, in_turn, rss, until
from tools.fixtures.sites import Answer


@pytest.fixture(autouse=True)
def quick_rechecks(monkeypatch):
    monkeypatch.setattr(schedule, "PARKED_RECHECK_SECONDS", 0.2)


@pytest.mark.parametrize(("status", "tries"), [(403, MAX_TRIES), (404, MAX_TRIES), (410, 1)])
async def test_a_refused_link_has_few_tries_from_listings_and_any_from_a_user(
    crawl, serve, status, tries
):
    site = await serve({"/feed": rss("/a"), "/a": Answer(status=status)})
    async with crawl() as crawler:
        for _ in range(MAX_TRIES + 1):
            await crawler.drain(f"{site.url}/feed")
        assert await crawler.reasons() == [f"http_{status}"] * tries
        await crawler.drain(f"{site.url}/a")
        site.routes["/a"] = ARTICLE
        await crawler.drain(f"{site.url}/a")
        assert await crawler.fetched() == ["a"]
    assert site.paths.count("/a") == tries + 2


async def test_a_transient_failure_is_retried_then_dead_lettered(crawl_on_each_state, serve):
    error = Answer(status=503)
    site = await serve({"/flaky": in_turn(error, error, ARTICLE), "/broken": error})
    async with crawl_on_each_state() as crawler:
        await crawler.drain(f"{site.url}/broken", f"{site.url}/flaky", f"{site.url}/fine")
        assert await crawler.fetched() == ["fine", "flaky"]
        (letter,) = await crawler.dead()
    assert "503" in letter.error
    assert UrlRequest.model_validate_json(letter.payload).url == f"{site.url}/broken"
    assert site.paths.count("/broken") == 4


async def test_a_retry_that_falls_due_is_never_overlooked(crawl_on_each_state, serve, monkeypatch):
    """Whichever queue a job is moved to while the queues are being read, work is left."""
    monkeypatch.setattr(crawl_module, "BACKLOG_LIMITS", {LIVE: 0, BACKFILL: 0})
    site = await serve()
    async with crawl_on_each_state() as crawler:
        peek, asker = type(crawler.state).peek, asyncio.current_task()

        async def slow_peek(*arguments, **options):
            await asyncio.sleep(0.15 if asyncio.current_task() is asker else 0)
            return await peek(*arguments, **options)

        monkeypatch.setattr(type(crawler.state), "peek", slow_peek)
        job = Job.of(UrlRequest(url=f"{site.url}/a"))
        due = time.time() + 0.35
        await crawler.state.apply([Enqueue(ALL_JOBS, job.id, 0), *postponement(job, due)])
        assert not await crawler.stage.idle()


async def test_a_run_of_broken_urls_does_not_condemn_their_host(crawl, serve):
    site = await serve({"/fine": ARTICLE}, other=Answer(status=500))
    async with crawl(retry_delay=0.005) as crawler:
        await crawler.drain(*(f"{site.url}/{n}" for n in range(10)), f"{site.url}/fine")
        assert await crawler.fetched() == ["fine"]
        assert len(await crawler.dead()) == 10


async def test_retry_after_pauses_the_whole_host(crawl, serve):
    busy = Answer(status=429, headers={"Retry-After": "1"})
    site = await serve({"/a": in_turn(busy, ARTICLE)})
    async with crawl() as crawler:
        await crawler.drain(f"{site.url}/a", f"{site.url}/b")
        assert sorted(await crawler.fetched()) == ["a", "b"]
    assert gaps(site)[1] >= 1


@pytest.mark.parametrize(
    ("header", "seconds"), [("120", 120), ("-5", 0), ("soon", 0), ("nan", 0), ("9" * 400, 86_400)]
)
def test_retry_after_in_seconds(header, seconds):
    assert status_error(429, header).retry_after == seconds


def test_retry_after_as_a_date():
    header = format_datetime(ago(-0.5), usegmt=True)
    assert status_error(503, header).retry_after == pytest.approx(43_200, abs=60)


async def test_a_long_pause_ends_the_run_and_keeps_the_urls(crawl, serve):
    site = await serve(other=Answer(status=429, headers={"Retry-After": "3600"}))
    async with crawl() as crawler:
        await crawler.drain(f"{site.url}/a", f"{site.url}/b")
        assert await frontier_size(crawler.state) == 2
    assert site.paths == ["/robots.txt", "/a"]


async def test_a_dead_host_is_given_up_at_once_for_all_its_urls(crawl, serve, dead_host):
    dead, site = dead_host(), await serve()
    async with crawl() as crawler:
        await crawler.drain(*(f"{dead}/{n}" for n in range(700)), f"{site.url}/a")
        assert len({letter.id for letter in await crawler.dead()}) == crawler.counted("dead_letter")
        assert crawler.counted("dead_letter") == 700
        assert await crawler.fetched() == ["a"]


@pytest.mark.parametrize("robots", [Answer(wait=60), Answer(status=500), Answer(status=429)])
async def test_without_rules_urls_are_neither_fetched_nor_dropped(crawl, serve, robots):
    site = await serve({"/robots.txt": robots})
    async with crawl(fetch_timeout=0.15) as crawler:
        await crawler.drain(f"{site.url}/a", f"{site.url}/b")
        assert set(site.paths) == {"/robots.txt"}
        assert await frontier_size(crawler.state) == 2
        assert not await crawler.rejected() and not await crawler.dead()
    site.routes["/robots.txt"] = Answer("")
    async with crawl() as crawler:
        await crawler.drain()
        assert sorted(await crawler.fetched()) == ["a", "b"]


async def test_an_outage_spends_no_attempts(crawl, serve):
    sites = [await serve(other=Answer(status=502)) for _ in range(6)]
    async with crawl(follow=True, retry_delay=0.0002) as crawler:
        await crawler.submit(*(f"{site.url}/a" for site in sites))
        await until(lambda: all(site.paths.count("/a") > 8 for site in sites))
        for site in sites:
            site.other = ARTICLE
        await crawler.drain()
        assert len(await crawler.pages()) == 6


async def test_a_run_without_a_network_ends_and_keeps_its_urls(crawl, dead_host):
    async with crawl() as crawler:
        await crawler.drain(*(f"{dead_host()}/a" for _ in range(8)))
        assert await frontier_size(crawler.state) == 8


def test_deferring_ends_after_a_day():
    health = HostHealth(Backoff(1, 2, 4), parks=False)
    error = FetchError("robots_unavailable", "", ErrorKind.NO_RULES)
    host = Host(failures=50, failing_since=time.time() - host_health.MAX_DEFERRAL_SECONDS + 60)
    assert not health.failure("a", host, error).hopeless
    assert health.failure("a", host.replace(failing_since=host.failing_since - 120), error).hopeless


def test_waits_grow_with_jitter_up_to_a_limit():
    backoff = Backoff(5, 3, 7)
    assert backoff.wait(1) < backoff.wait(2) < backoff.wait(3) < backoff.wait(10**6) < 1800
    assert len({backoff.wait(1) for _ in range(5)}) > 1


async def test_a_refused_address_can_be_given_again_once_allowed(crawl, serve):
    site = await serve()
    async with crawl(allow_network=[]) as crawler:
        for _ in range(MAX_TRIES):
            await crawler.drain(f"{site.url}/a")
        assert await crawler.reasons() == ["private_address"] * MAX_TRIES
    assert site.hits == []
    async with crawl() as crawler:
        await crawler.drain(f"{site.url}/a")
        assert await crawler.fetched() == ["a"]


@pytest.mark.parametrize("path", ["/feed.xml", "/latest?as=rss"])
async def test_a_feed_that_failed_is_read_the_next_time(crawl, serve, path):
    site = await serve({path: in_turn(rss("/a"), Answer(status=404), rss("/a", "/b"))})
    async with crawl() as crawler:
        for _ in range(3):
            await crawler.drain(site.url + path)
        assert await crawler.fetched() == ["a", "b"]


async def test_a_fault_of_ours_dead_letters_that_url_alone(crawl, serve, monkeypatch):
    parse_response = visit.parse_response

    async def faulty(job, *more):
        if job.url.endswith("/bad"):
            raise ZeroDivisionError
        return await parse_response(job, *more)

    monkeypatch.setattr(visit, "parse_response", faulty)
    site = await serve()
    async with crawl() as crawler:
        await crawler.drain(f"{site.url}/bad", f"{site.url}/good")
        assert ["ZeroDivisionError" in letter.error for letter in await crawler.dead()] == [True]
        assert await crawler.fetched() == ["good"]


async def test_a_lack_of_files_costs_no_url_a_try(crawl, serve, monkeypatch):
    async def no_socket(*_):
        raise httpcore2.ConnectError from OSError(errno.EMFILE, "Too many open files")

    site = await serve()
    with monkeypatch.context() as patched:
        patched.setattr(httpcore2.AnyIOBackend, "connect_tcp", no_socket)
        async with crawl() as crawler:
            await crawler.drain(f"{site.url}/a")
            assert not await crawler.dead()
    async with crawl() as crawler:
        await crawler.drain()
        assert await crawler.fetched() == ["a"]

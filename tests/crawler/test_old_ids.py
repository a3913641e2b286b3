"""What release 0.1.0 stored under ids that have changed since."""

import json
import time

import pytest

from newsift.pipeline.intake import submit_inputs
from newsift_crawler.frontier.jobs import Job
from newsift_crawler.frontier.queues import (
    ALL_JOBS,
    LIVE,
    RETRIES,
    frontier_size,
    job_key,
    queue_of,
)
from newsift_crawler.sources.registry import POLLS, Source, source_key, source_reports
from newsift_shared.bus import Record
from newsift_shared.messages import FeedRecord, Origin, Topic, UrlRequest
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.marks import claim_key, mark_key
from newsift_shared.runner.old_ids import migrate_ids, old_spelling
from newsift_shared.runner.stage import Forward
from newsift_shared.runner.yields import Yield
from newsift_shared.state import Enqueue, Put
from newsift_shared.urls import host_of, url_id
from tests.crawler.support import FOLLOW, Crawler, quick, rss, until


def old_id(url):
    return url_id(old_spelling(url))


async def forward_as_before(backend, url):
    record = {"id": old_id(url), "url": url, "origin": {"submitted_url": url}}
    junk = [b"", b"[]", b'{"id": 1, "url": 2, "origin": {"submitted_url": 3}}']
    await backend.bus.publish(
        [Record(Topic.FEED, "", v) for v in (*junk, json.dumps(record).encode())]
    )
    mark, claim = b'["seen",0,"0.1.a"]', b'{"version":1,"position":"0.2.b"}'
    await backend.state.apply(
        [Put(mark_key(old_id(url)), mark), Put(claim_key(old_id(url)), claim)]
    )


@pytest.mark.parametrize(
    ("url", "as_released"),
    [
        ("https://news.example/news.php?pk_id=7", "09982ff11ccda6b38aa79b077a07623e"),
        ("https://www.Straße.example:8080/a/?x=1&AT_nr=2", "f13a4e52d408f0fdcd05f081413d8995"),
        ("https://news.example/a?ncid=5&pk%5Fid=1#/b", "022b43b40d2c7be191b68f20e1c17499"),
    ],
)
def test_the_old_ids_are_those_that_were_released(url, as_released):
    assert old_id(url) == as_released != url_id(url)


async def test_the_forwarded_url_stays_seen_and_those_that_shared_its_id_get_through(
    crawl, folder, serve
):
    site = await serve()
    urls = [f"{site.url}/news.php?pk_id={n}" for n in range(3)]
    await forward_as_before(folder, urls[1])
    async with crawl() as crawler:
        await crawler.drain(*urls)
        assert [page.url for page in await crawler.pages()] == [urls[0], urls[2]]
    claims = await folder.state.get([claim_key(url_id(url)) for url in urls])
    assert [*map(bool, claims)] == [False, True, False]


async def test_so_does_the_page_of_the_site_whose_id_it_took(folder, tmp_path):
    urls = ["https://straße.example/a", "https://strasse.example/a"]
    await forward_as_before(folder, urls[0])
    await migrate_ids(folder, quick())
    rows = tmp_path / "rows.jsonl"
    rows.write_text("".join(json.dumps({"url": url, "text": url}) + "\n" for url in urls))
    await submit_inputs([str(rows)], {}, context := StageContext("input", folder, quick()))
    (page,) = await Crawler(context).pages()
    assert page.url == urls[1] and page.id not in map(url_id, urls)


async def test_an_article_that_was_on_its_way_spends_its_new_id_too(folder):
    url = "https://news.example/news.php?pk_id=1"
    await folder.state.apply([Put(claim_key(old_id(url)), b"{}")])
    record = FeedRecord.model_construct(id=old_id(url), origin=Origin(submitted_url=url))
    await StageContext("enricher", folder, quick()).mark([Forward(record)])
    assert await folder.state.get([claim_key(url_id(url))]) == [b"{}"]


@pytest.mark.parametrize("waits_in", ["its queue", "another host's queue", "retries"])
async def test_a_waiting_job_is_fetched_once(crawl_on_each_state, state, serve, waits_in):
    site = await serve()
    url = f"{site.url}/news.php?pk_id=1"
    key, host = old_id(url), host_of(url) if waits_in == "its queue" else "strasse.example"
    job = Job(v=1, request=UrlRequest(url=url), score=-1)
    place = [Enqueue(queue_of(host), key, -1), Enqueue(LIVE, host, 0)]
    place = [Enqueue(RETRIES, key, 0)] if waits_in == "retries" else place
    await state.apply([Put(job_key(key), job.encode()), Enqueue(ALL_JOBS, key, 0), *place])
    async with crawl_on_each_state() as crawler:
        await crawler.drain()
        assert [page.id for page in await crawler.pages()] == [url_id(url)]
    assert await frontier_size(state) == 0


@pytest.mark.parametrize("query", ["pk_id=1", "api_key=horse"])
async def test_a_source_is_still_polled_and_keeps_its_counts(
    crawl_on_each_state, state, serve, query
):
    site = await serve({f"/feed?{query}": rss("/a")})
    url = f"{site.url}/feed?{query}"
    key, source = old_id(url), Source(url=url, origin=Origin(source=url), added_at=time.time())
    counts = Put(f"yield:{key}", Yield(forwarded=7).encode())
    await state.apply([Put(source_key(key), source.put().value), Enqueue(POLLS, key, 0), counts])
    async with crawl_on_each_state(**FOLLOW) as crawler:
        await until(crawler.pages)
    assert [report.yielded.forwarded async for report in source_reports(state)] == [7]

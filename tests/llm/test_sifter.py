"""`newsift.Sifter`."""

import asyncio
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import newsift
from newsift.demo.site import FEED_PATH, PAGES, render_site
from tests.llm.support import LOCAL
from tests.support import json_lines
from tests.support import newsift as command
from tools.cluster import clean_environment, wait_until

BASE = "https://herald.example"
HTML = {BASE + page.path: render_site(BASE)[page.path][1] for page in PAGES}
STORM, *_ = HTML
QUICK = {"skip_enrichments": "all", "allow_network": "127.0.0.0/8", "host_delay": 0}


@pytest.fixture(scope="module")
def sifter():
    with newsift.Sifter(**QUICK | {"skip_enrichments": "bias,entities,keywords"}) as sifter:
        yield sifter


def test_it_agrees_with_classify(sifter, site):
    printed = json_lines(command("classify", site + FEED_PATH, env=LOCAL).stdout)
    results = list(sifter.sift_all(site + FEED_PATH))
    fields = ("url", "relevant", "score", "reason")
    assert [[getattr(each, name) for name in fields] for each in results] == [
        [each[name] for name in fields] for each in printed
    ]
    assert [each.record is not None for each in results] == [each.relevant for each in results]
    assert {each.reason for each in results} >= {None, "not_news"}


def test_html_a_url_and_a_text_give_enriched_records(sifter, site):
    record = sifter.sift(html=HTML[STORM], url=STORM).record
    assert (record.url, record.title) == (STORM, PAGES[0].title)
    assert record.enrichment.summary
    assert sifter.sift(html=HTML[STORM].encode(), url=STORM).record.text == record.text
    fetched = sifter.sift(url=site + PAGES[0].path).record
    assert fetched.text == record.text
    assert fetched.enrichment.story.id == record.enrichment.story.id
    assert (
        sifter.sift(text=record.text, title="Storm closes harbour").title == "Storm closes harbour"
    )


def test_bad_input_is_a_result(sifter, tmp_path):
    calls = [{}, {"html": ""}, {"text": float("nan")}, {"url": "no url"}, {"html": b"\x89PNG\0\1"}]
    calls += [{"html": "<p>\ud800"}, {"html": "a" * 17_000_000}, {"html": "", "url": STORM}]
    results = [*(sifter.sift(**call) for call in calls), *sifter.sift_all(tmp_path / "missing.csv")]
    assert [(each.relevant, each.record) for each in results] == [(False, None)] * 9
    assert all(each.reason for each in results)
    reasons = [results[index].reason for index in (0, 3, 6, 7, 8)]
    assert reasons == ["empty", "bad_url", "too_large", "empty", "unreadable"]


async def test_threads_and_an_event_loop_get_the_same_answers(sifter):
    def score(url):
        return sifter.sift(html=HTML[url], url=url).score

    alone = [score(url) for url in HTML]
    with ThreadPoolExecutor(8) as threads:
        assert await asyncio.to_thread(lambda: list(threads.map(score, [*HTML] * 2))) == alone * 2


def test_leaving_a_stream_early_leaves_no_reader_behind(sifter, tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("text\n" + "".join(f"Row {n}.\n" for n in range(2_000)))

    def readers():
        return [each for each in threading.enumerate() if each.name.endswith("(read)")]

    before = readers()
    for _ in sifter.sift_all(path):
        assert readers() != before
        break
    wait_until(lambda: readers() == before, "the reader to end")


def test_a_slow_page_meets_the_time_limit_and_closing_ends_all():
    with newsift.Sifter(**QUICK, extract_timeout=0.01) as sifter:
        slow = "<div><p>Some words, and some more words.</p></div>" * 100_000
        assert sifter.sift(html=slow).reason == "extract_timeout"
    with pytest.raises(newsift.NewsiftError, match="closed"):
        sifter.sift(html=HTML[STORM])
    with pytest.raises(newsift.NewsiftError, match="no such setting"):
        newsift.Sifter(langauges=["en"])


def run_script(code, folder):
    (folder / "script.py").write_text(code)
    root = str(Path(__file__).parents[2])
    env = clean_environment() | {"NEWSIFT_SKIP_ENRICHMENTS": "all", "PYTHONPATH": root}
    arguments = [sys.executable, "script.py"]
    done = subprocess.run(arguments, cwd=folder, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_a_script_needs_no_guard_no_close_and_no_folder(tmp_path):
    (tmp_path / "page.html").write_text(HTML[STORM])
    code = "import newsift\nleft = newsift.Sifter().sift_all(*['page.html'] * 99)\n"
    assert run_script(code + "print(next(left).relevant)", tmp_path) == "True\n"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["page.html", "script.py"]


def test_the_scrapy_example_keeps_only_news(site, tmp_path):
    code = f"""
import scrapy
from scrapy.crawler import AsyncCrawlerProcess
from examples.scrapy_pipeline import NewsiftPipeline

class Spider(scrapy.Spider):
    name, start_urls = "news", {[site + page.path for page in (PAGES[0], PAGES[7])]}

    def parse(self, response):
        yield {{"url": response.url, "html": response.text}}

settings = {{"ITEM_PIPELINES": {{NewsiftPipeline: 300}}, "FEEDS": {{"out.jsonl": {{"format": "jl"}}}}}}
quiet = {{"LOG_LEVEL": "ERROR", "TELNETCONSOLE_ENABLED": False}}
process = AsyncCrawlerProcess(settings | quiet)
process.crawl(Spider)
process.start()
"""
    run_script(code, tmp_path)
    (item,) = json_lines((tmp_path / "out.jsonl").read_text())
    assert item["title"] == PAGES[0].title

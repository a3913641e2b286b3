"""`newsift run` and the commands around it, as a user types them."""

import asyncio
import json
import re
import signal
import subprocess
from contextlib import AsyncExitStack
from functools import partial

import httpx2
import pytest

from newsift.demo.server import serve_pages
from newsift.demo.site import FEED_PATH, PAGES
from newsift_shared.messages import FeedRecord, Page
from tests.support import json_lines, newsift
from tests.texts import BRIDGE
from tools.cluster import NEWSIFT, clean_environment, wait_until
from tools.fixtures.corpus import invented_pages, write_warc
from tools.fixtures.sites import Answer, Site, serving

LOOPBACK = ("--allow-network", "127.0.0.0/8", "--host-delay", 0)
FILES = ("--out", "feed.jsonl", "--rejected", "rejected.jsonl")


def records(path):
    return json_lines(path.read_text())


def start(folder, *arguments, **options):
    command = [*NEWSIFT, *map(str, arguments)]
    return subprocess.Popen(command, cwd=folder, env=clean_environment(), **options)


def archive_of(count, folder):
    pages = [
        Page(id="", url=f"https://sample.example/{number}{page.path}", body=page.html)
        for number, page in enumerate(invented_pages()[:count])
    ]
    return write_warc(folder / "pages.warc.gz", pages)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return archive_of(48, tmp_path_factory.mktemp("archive")), 48


def test_a_feed_gives_each_news_report_once_and_accounts_for_the_rest(site, tmp_path):
    first = newsift("run", site + FEED_PATH, *LOOPBACK, "--rejected", "no.jsonl", cwd=tmp_path)
    feed = [FeedRecord.model_validate(each) for each in json_lines(first.stdout)]
    kinds = {site + page.path: page.kind for page in PAGES}
    assert len(feed) == sum(page.kind == "news" for page in PAGES)
    assert {kinds[record.url] for record in feed} <= {"news", "syndicated copy"}
    assert all(record.enrichment.summary and record.enrichment.story for record in feed)
    assert {record.origin.source for record in feed} == {site + FEED_PATH}
    rejected = records(tmp_path / "no.jsonl")
    assert sorted([each["url"] for each in rejected] + [each.url for each in feed]) == sorted(kinds)
    (copy,) = [each for each in rejected if each["reason"] == "duplicate"]
    assert copy["duplicate_of"] in {record.id for record in feed}

    again = newsift("run", site + FEED_PATH, *LOOPBACK, cwd=tmp_path)
    assert again.stdout == ""
    assert f"{len(PAGES)} already seen" in again.stderr
    assert json.loads(newsift("status", "--json", cwd=tmp_path).stdout)["forwarded"] == len(feed)
    for topic in ([], ["newsift.feed"]):
        assert json_lines(newsift("tail", *topic, cwd=tmp_path).stdout) == json_lines(first.stdout)
    listed = newsift("rejected", "list", "--since", "1h", "--reason", "robots", cwd=tmp_path)
    assert [kinds[each["url"]] for each in json_lines(listed.stdout)] == ["forbidden by robots.txt"]


@pytest.fixture(scope="module")
def calm_ids(archive, tmp_path_factory):
    done = newsift("run", archive[0], cwd=tmp_path_factory.mktemp("calm"))
    return sorted(each["id"] for each in json_lines(done.stdout))


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_run_resumes_to_the_same_end(archive, calm_ids, tmp_path, how):
    (path, count), out = archive, tmp_path / "feed.jsonl"
    # Only some of the pages and a silent pipe, so that no run is quick enough to finish first.
    inputs = (archive_of(count * 3 // 4, tmp_path), "-")
    with start(tmp_path, "run", *inputs, *FILES, stdin=subprocess.PIPE) as process:
        wait_until(lambda: out.exists() and out.stat().st_size, "a first article")
        process.send_signal(how)
        process.wait()
    assert process.returncode == (-how if how == signal.SIGKILL else 130)
    assert out.read_bytes().count(b"\n") < len(calm_ids)
    newsift("run", path, *FILES, cwd=tmp_path)
    assert sorted(each["id"] for each in records(out)) == calm_ids
    assert len(calm_ids) + len(records(tmp_path / "rejected.jsonl")) == count


def test_rejects_are_judged_again_and_reach_the_feed_once(tmp_path):
    row = {"title": "Council closes Mill Street bridge after cracks are found", "text": BRIDGE}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row) + "\n{broken\n")
    strict = newsift("run", "rows.jsonl", "--languages", "de", cwd=tmp_path)
    assert strict.stdout == ""
    assert "line 2" in strict.stderr
    for flags, passes in (([], True), (["--languages", "fr"], False)):
        preview = newsift("rejected", "replay", "--dry-run", *flags, cwd=tmp_path)
        assert [each["now"]["relevant"] for each in json_lines(preview.stdout)] == [passes]
    assert json.loads(newsift("status", "--json", cwd=tmp_path).stdout)["stages"]["classifier"] == {
        "lag": 0,
        "forwarded": 0,
        "rejected": 1,
        "dead_letter": 0,
    }
    for _ in range(2):
        newsift("rejected", "replay", "--since", "1d", cwd=tmp_path)
    assert [each["text"] for each in json_lines(newsift("run", cwd=tmp_path).stdout)] == [BRIDGE]
    assert newsift("rejected", "replay", cwd=tmp_path).stderr.startswith("0 articles")


def test_one_text_under_many_slugs_and_headlines_is_one_article(tmp_path):
    titles = [f"Council closes Mill Street bridge{end}" for end in ("", " for months", " to cars")]
    rows = [
        {"url": f"https://sample.example/news/7/{t}", "title": t, "text": BRIDGE} for t in titles
    ]
    lines = "".join(json.dumps(row) + "\n" for row in rows)
    done = newsift("run", "-", "--rejected", "no.jsonl", input=lines, cwd=tmp_path)
    (first,) = json_lines(done.stdout)
    assert [each["duplicate_of"] for each in records(tmp_path / "no.jsonl")] == [first["id"]] * 2


def test_a_following_run_takes_submissions_and_keeps_its_folder_to_itself(site, tmp_path):
    out = tmp_path / "feed.jsonl"
    with start(tmp_path, "run", "--follow", *LOOPBACK, "--out", out) as process:
        try:
            wait_until(out.exists, "the run to start")
            newsift("submit", site + PAGES[0].path, cwd=tmp_path)
            wait_until(lambda: out.stat().st_size, "the submitted article")
            assert "Another run" in newsift("run", cwd=tmp_path, check=False).stderr
        finally:
            process.terminate()
    assert process.returncode == 0


def test_a_run_that_forwards_nothing_says_what_to_do(site, tmp_path):
    done = newsift("run", site + FEED_PATH, "--models", tmp_path, cwd=tmp_path)
    assert "--allow-network" in done.stderr
    assert "`newsift rejected list`" in done.stderr
    assert done.stderr.count("There is no model in") == 1


def test_a_closed_pipe_ends_the_run_quietly_and_loses_nothing(archive, calm_ids, tmp_path):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with start(tmp_path, "run", archive[0], **pipes) as process:
        process.stdout.close()
        assert b"Traceback" not in process.stderr.read()
    resumed = newsift("run", archive[0], cwd=tmp_path)
    assert sorted(each["id"] for each in json_lines(resumed.stdout)) == calm_ids


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run"], "Name a URL or a file"),
        (["run", "missing.csv"], "missing.csv"),
        (["run", "urls.txt", "--out", "urls.txt"], "named twice"),
        (["run", "urls.txt", "--out", "no/feed.jsonl"], "no folder"),
        (["run", "urls.txt", "--host-delay", "soon"], "host_delay"),
        (["run", "urls.txt", "--data-dir", "urls.txt"], "cannot be the data folder"),
        (["tail", "other.feed"], "not one of urls"),
        (["status"], "Nothing has run"),
        (["rejected", "replay", "--max-false-positive-rate", "0.05"], "Give it to `newsift run`"),
        (["rejected", "list", "--since", "lately"], "12h"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing_behind(site, tmp_path, arguments, cause):
    (tmp_path / "urls.txt").write_text(site + FEED_PATH)
    done = newsift(*arguments, cwd=tmp_path, check=False)
    assert done.returncode
    assert cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["urls.txt"]


def test_every_rejection_has_a_way_back(site, tmp_path):
    news = [httpx2.get(site + page.path).content for page in PAGES if page.kind == "news"]
    pages = {"/1": news[1], "/2": re.sub(rb"20\d\d-\d\d-\d\d", b"2020-03-02", news[2])}
    items = "".join(f"<item><link>/{n}</link></item>" for n in range(3))

    def find(path):
        body = (pages | {"/feed.xml": f"<rss>{items}</rss>".encode()}).get(path)
        return body and ("text/html", body)

    def run(*words):
        done = newsift("run", *words, *LOOPBACK, "--skip-enrichments", "all", cwd=tmp_path)
        return sorted(each["url"][-1] for each in json_lines(done.stdout)), done.stderr

    with serve_pages(find) as own:
        _, said = run(f"{own}/feed.xml", "--languages", "de")
        assert all(f"1 {reason}" in said for reason in ("http_404", "language", "stale"))
        forwarded, said = run(f"{own}/feed.xml", "--max-age", 0)
        assert forwarded == ["2"] and "--again" in said
        assert run(f"{own}/feed.xml", "--again")[0] == ["1"]
        pages["/0"] = news[0]
        assert newsift("rejected", "replay", cwd=tmp_path).stderr.startswith("1 articles")
        assert run()[0] == ["0"]


def test_a_row_is_judged_again_under_another_column(tmp_path):
    title = "Council closes Mill Street bridge after cracks are found"
    row = {"url": "https://sample.example/a", "title": title, "text": "Read it", "full": BRIDGE}
    (tmp_path / "rows.jsonl").write_text(json.dumps(row) + "\n")
    run = partial(newsift, "run", "rows.jsonl", "--skip-enrichments", "all", cwd=tmp_path)
    assert "1 rejected" in run("--languages", "de").stderr
    assert "--again" in newsift("submit", "rows.jsonl", cwd=tmp_path).stderr
    assert "1 submitted" in newsift("submit", "rows.jsonl", "--again", cwd=tmp_path).stderr
    assert [each["text"] for each in json_lines(run("--column", "text=full").stdout)] == [BRIDGE]


def test_many_hosts_are_fetched_within_a_low_limit_of_open_files(tmp_path):
    html = f"<html lang=en><h1>Council closes Mill Street bridge</h1><p>{BRIDGE}</p></html>"

    async def work():
        async with AsyncExitStack() as stack:
            routes = {"/a": Answer(html, wait=1.5)}
            sites = [await stack.enter_async_context(serving(Site(routes))) for _ in range(130)]
            limited = ["sh", "-c", 'ulimit -n 128 && exec "$@"', "sh", *NEWSIFT]
            words = ["run", *(f"{site.url}/a" for site in sites), *LOOPBACK, "--languages", "de"]
            return await asyncio.to_thread(newsift, *words, program=limited, cwd=tmp_path)

    assert "130 rejected (130 language), 0 already seen, 0 failed" in asyncio.run(work()).stderr

"""Work that 0.1.0 left unfinished goes on, in a data folder and on a cluster.

tests/fixtures/v1/README.md says where each page stood.
"""

import asyncio
import json
import shutil
import subprocess
from collections import Counter
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from types import SimpleNamespace

import pytest

from newsift import feed
from tests.review.support import review
from tests.support import json_lines, newsift
from tests.upgrade import v1
from tests.upgrade.v1 import SHIFTED_NEWSIFT, SITE, V1, url_of
from tools.cluster import clean_environment, open_cluster, wait_until

PLANT = f"{url_of('battery')}?pk_id=7"
# The table row has no URL.
READ_BEFORE = [url_of("storm-closes"), url_of("council-approves"), None]
WAITING = ["strike", "fraud", "earthquake", "central-bank", "wildfire", "cheese", "minister"]
COPY, EDITORIAL = url_of("/wire/"), url_of("/opinion/")
FORWARDED = [
    *READ_BEFORE,
    PLANT,
    *map(url_of, [*WAITING, "miners", "measles", "rescued-as", "hackers"]),
]
# With a wide budget, these tests do not hang on a later model's close calls.
SETTINGS = {"allow_network": "127.0.0.1/32", "host_delay": "0", "max_false_positive_rate": "0.05"}


def copy_of_folder(scratch):
    return shutil.copytree(V1 / "data-folder", scratch / "data")


@contextmanager
def on_folder(request, scratch):
    env = {f"NEWSIFT_{name.upper()}": value for name, value in SETTINGS.items()}
    env |= {"NEWSIFT_DATA_DIR": str(copy_of_folder(scratch)), **v1.clock(timedelta(minutes=10))}
    out = shutil.copy(V1 / "feed.jsonl", scratch)

    @contextmanager
    def running():
        command = [*SHIFTED_NEWSIFT, "run", "--follow", "--out", out]
        with subprocess.Popen(command, env={**clean_environment(), **env}) as process:
            try:
                yield
            finally:
                process.terminate()
        assert process.returncode == 0

    yield env, running, {"data_dir": scratch / "data"}


@contextmanager
def on_cluster(request, scratch):
    kafka, redis = map(request.getfixturevalue, ("kafka_address", "redis_url"))
    with open_cluster(scratch, kafka, redis, retention=36_500, **SETTINGS) as cluster:
        prefix = cluster.env["NEWSIFT_PREFIX"]
        v1.restore_kafka(kafka, prefix)
        v1.restore_redis(redis, prefix)
        cluster.env |= v1.clock(timedelta(minutes=10))

        @contextmanager
        def running():
            cluster.start_all(SHIFTED_NEWSIFT)
            yield

        yield cluster.env, running, {"kafka": kafka, "prefix": prefix}


@pytest.fixture(scope="module", params=[on_folder, on_cluster])
def upgraded(request, tmp_path_factory):
    """Look at the stored work, give some inputs, and run today's newsift until it is at rest."""
    scratch = tmp_path_factory.mktemp("upgrade")
    with (
        request.param(request, scratch) as (env, running, place),
        v1.serve_site(new_in_feed=url_of("hackers")) as requested,
    ):
        command = partial(newsift, env=env, program=SHIFTED_NEWSIFT)

        def printed(*words):
            return json_lines(command(*words).stdout)

        def at_rest():
            (status,) = printed("status", "--json")
            busy = status["frontier"] or any(stage["lag"] for stage in status["stages"].values())
            return not busy and url_of("hackers") in requested

        async def unread():
            return [record.url async for record in feed(**place, group="desk", follow=False)]

        before = SimpleNamespace(
            status=printed("status", "--json")[0],
            feed=printed("tail"),
            rejected=printed("rejected", "list"),
            dead_letters=printed("dead-letters", "list"),
        )
        command("dead-letters", "replay")
        command("rejected", "replay", "--reason", "language")
        again = [*READ_BEFORE[:2], PLANT, EDITORIAL, V1 / "rows.jsonl"]
        command("submit", *again, COPY, url_of("rescued-as"))
        with running():
            # Twice, since a transaction's offsets can show a moment before its messages.
            wait_until(lambda: at_rest() and at_rest(), "the pipeline to come to rest", 240)
        return SimpleNamespace(
            before=before,
            feed=printed("tail"),
            rejected=printed("rejected", "list"),
            dead_letters=printed("dead-letters", "list"),
            sources=printed("sources", "list", "--json"),
            unread=asyncio.run(unread()),
            requested=requested,
            out=scratch / "feed.jsonl",
        )


def record_of(records, url):
    (record,) = [each for each in records if each["url"] == url]
    return record


def test_the_commands_show_what_was_stored(upgraded):
    before = upgraded.before
    assert (before.status["forwarded"], before.status["frontier"]) == (4, 2)
    assert all(before.status["stages"][name]["lag"] for name in ("crawler", "enricher"))
    assert Counter(each["url"] for each in before.feed) == Counter([*READ_BEFORE, PLANT])
    reasons = Counter(each["reason"] for each in before.rejected)
    assert reasons == {"not_news": 2, "robots": 1, "language": 1}
    assert [each["url"] for each in before.dead_letters] == [url_of("miners")]


def test_all_waiting_work_is_finished_and_nothing_is_forwarded_twice(upgraded):
    assert Counter(each["url"] for each in upgraded.feed) == Counter(FORWARDED)
    assert upgraded.feed[:4] == upgraded.before.feed
    assert upgraded.dead_letters == []


def test_a_page_that_was_judged_is_not_fetched_again(upgraded):
    assert COPY in upgraded.requested
    assert EDITORIAL not in upgraded.requested


def test_a_copy_of_a_forwarded_article_is_still_a_duplicate(upgraded):
    copy, original = record_of(upgraded.rejected, COPY), record_of(upgraded.feed, READ_BEFORE[1])
    assert (copy["reason"], copy["duplicate_of"]) == ("duplicate", original["id"])


def test_an_open_story_keeps_its_id(upgraded):
    storm, rescue = (
        record_of(upgraded.feed, url_of(word))["enrichment"]["story"]
        for word in ("storm-closes", "rescued-as")
    )
    assert (rescue["id"], rescue["first"]) == (storm["id"], False)


def test_an_article_that_was_claimed_before_a_crash_goes_out_whole(upgraded):
    enrichment = record_of(upgraded.feed, url_of("strike"))["enrichment"]
    assert enrichment["summary"] and enrichment["story"]["first"]


def test_a_source_is_still_polled_and_keeps_its_tags_and_counts(upgraded):
    (source,) = upgraded.sources
    assert (source["url"], source["state"]) == (f"{SITE}/feed.xml", "healthy")
    assert (source["links"], source["forwarded"]) == (6, 3)
    assert record_of(upgraded.feed, url_of("hackers"))["origin"]["tags"] == ["coast"]


def test_a_reader_and_the_output_file_go_on_where_they_were(upgraded):
    assert upgraded.unread == [each["url"] for each in upgraded.feed[len(READ_BEFORE) :]]
    if upgraded.out.exists():
        assert json_lines(upgraded.out.read_text(encoding="utf-8")) == upgraded.feed


def test_a_folder_knows_its_forwarded_articles_after_their_marks_have_expired(tmp_path):
    env = {"NEWSIFT_DATA_DIR": str(copy_of_folder(tmp_path)), **v1.clock(timedelta(days=400))}
    # No address is allowed, so the waiting URLs are rejected without a request.
    flags = ["--skip-enrichments", "all", "--max-age", "0"]
    done = newsift("run", V1 / "rows.jsonl", *flags, env=env, program=SHIFTED_NEWSIFT)
    urls = [each["url"] for each in json_lines(done.stdout)]
    assert url_of("fraud") in urls
    assert None not in urls


def test_the_review_page_shows_the_feed_and_the_corrections(tmp_path):
    (storm,) = [row for row in v1.rows("feed.jsonl") if row["url"] == READ_BEFORE[0]]
    with review(copy_of_folder(tmp_path)) as page:
        page.shows(storm["title"])
        page.shows("Measles outbreak", "/rejected")
        article = page.client.get("/article", params={"id": storm["id"]}).text
        assert json.loads(page.client.get("/corrections.jsonl").text.splitlines()[0])["relevant"]
    assert 'value="news" aria-keyshortcuts="y" aria-pressed="true"' in article


def test_the_corrections_still_train_a_model(tmp_path):
    corrections = V1 / "data-folder" / "corrections.jsonl"
    done = newsift("train", "relevance", corrections, "--models", tmp_path)
    assert "On 5 labels" in done.stdout
    assert list(tmp_path.glob("relevance*"))

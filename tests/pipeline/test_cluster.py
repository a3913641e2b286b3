"""The four services on real Kafka and Redis."""

import json

import pytest

from newsift.demo.site import FEED_PATH, PAGES
from tests.support import json_lines, require
from tools.cluster import wait_until
from tools.faults.comparison import fault_run
from tools.faults.injector import SHORT_FAULTS
from tools.fixtures.corpus import invented_pages


def test_urls_in_and_news_out(cluster, site):
    services = cluster.start_all()
    cluster.newsift("submit", site + FEED_PATH)
    wait_until(lambda: len(cluster.read("feed") + cluster.read("rejected")) == len(PAGES), "pages")
    feed = {message.key().decode(): json.loads(message.value()) for message in cluster.read("feed")}
    assert len(feed) == sum(page.kind == "news" for page in PAGES)
    assert all(key == record["id"] for key, record in feed.items())
    assert {each["id"] for each in json_lines(cluster.newsift("tail"))} == feed.keys()
    assert cluster.newsift("dead-letters", "list") == ""

    assert all(service.get("/healthz") for service in services)
    for service in services:
        service.process.terminate()
    assert [service.process.wait(60) for service in services] == [0] * 4
    assert json.loads(cluster.newsift("status", "--json"))["forwarded"] == len(feed)
    logged = json_lines(services[-1].log.read_text())
    assert {line["id"] for line in logged if line.get("outcome") == "forwarded"} == feed.keys()


@pytest.mark.timeout(600)
def test_kills_a_freeze_and_restarts_lose_and_repeat_nothing(kafka_installed, tmp_path):
    require("redis-server")
    verdict = fault_run(invented_pages(), SHORT_FAULTS, tmp_path)
    assert verdict.sound, verdict

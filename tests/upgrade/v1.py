"""Putting the version-1 fixtures back in place: the site, the data folder, Redis and Kafka."""

import base64
import json
import sys
import tempfile
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

import confluent_kafka
import redis
from confluent_kafka.admin import AdminClient, NewTopic
from filelock import FileLock

from newsift.demo.server import serve_pages
from tests.support import json_lines

V1 = Path(__file__).parents[1] / "fixtures" / "v1"
FROZEN_AT = datetime(2026, 3, 25, 12, tzinfo=UTC)
PORT = 11638
SITE = f"http://127.0.0.1:{PORT}"
PAGES = json.loads((V1 / "site.json").read_text(encoding="utf-8"))
SHIFTED_NEWSIFT = (sys.executable, str(Path(__file__).with_name("shifted_clock.py")))
WORK_TOPICS = ("urls", "pages", "articles", "relevant")


def rows(path):
    return json_lines((V1 / path).read_text(encoding="utf-8"))


def url_of(word):
    (path,) = [path for path in PAGES if word in path]
    return SITE + path


def clock(after):
    """Give the environment in which SHIFTED_NEWSIFT runs that long after the fixtures were made."""
    return {"CLOCK_SHIFT": str((FROZEN_AT + after).timestamp() - time.time())}


@contextmanager
def serve_site(new_in_feed):
    """Serve the site with one more item in its feed, and give the list of requested URLs."""
    item = f"<item><link>{new_in_feed}</link></item></channel>"
    pages, requested = {**PAGES, "/feed.xml": PAGES["/feed.xml"].replace("</channel>", item)}, []

    def find(path):
        requested.append(SITE + path)
        return "text/html; charset=utf-8", pages[path].encode()

    # The port is part of the stored URLs, so test runs on one machine take turns.
    lock = FileLock(Path(tempfile.gettempdir(), f"newsift-port-{PORT}.lock"))
    with lock, serve_pages(find, port=PORT):
        yield requested


def restore_redis(url, prefix):
    with redis.Redis.from_url(url) as client:
        for row in rows("cluster/redis.jsonl"):
            key = f"{prefix}:{row['key']}"
            if "members" in row:
                client.zadd(key, row["members"])
            else:
                value = row["text"] if "text" in row else base64.b64decode(row["base64"])
                client.set(key, value, px=row["ttl_ms"])


def restore_kafka(address, prefix):
    """Fill the topics and set the groups' offsets, with a client that newsift does not use."""
    server = {"bootstrap.servers": address}
    topics = {path.stem: rows(path) for path in (V1 / "cluster" / "topics").iterdir()}
    groups = json.loads((V1 / "cluster" / "groups.json").read_text())
    config = {"retention.ms": "-1", "max.message.bytes": str(33 * 2**20)}
    admin = AdminClient(server)
    wanted = [NewTopic(f"{prefix}.{topic}", 1, 1, config=config) for topic in topics]
    for created in admin.create_topics(wanted).values():
        created.result()

    producer = confluent_kafka.Producer({**server, "enable.idempotence": True})
    for group, read in groups.items():
        done = [each for each in topics[read["topic"]] if each["offset"] < read["offset"]]
        waiting = topics[read["topic"]][len(done) :]
        if read["topic"] in WORK_TOPICS:
            # A claim names its message's offset, so repeats fill the gaps of transaction markers.
            done += done[-1:] * (waiting[0]["offset"] - len(done))
        topics[read["topic"]] = done + waiting
        position = confluent_kafka.TopicPartition(f"{prefix}.{read['topic']}", 0, len(done))
        consumer = confluent_kafka.Consumer({**server, "group.id": f"{prefix}.{group}"})
        consumer.commit(offsets=[position], asynchronous=False)
        consumer.close()
    for topic, messages in topics.items():
        for each in messages:
            name = f"{prefix}.{topic}"
            producer.produce(name, each["value"], each["key"], timestamp=each["timestamp"])
    assert not producer.flush(60)

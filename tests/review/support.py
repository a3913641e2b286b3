"""Fictional, model-written records, and a real `newsift review` process that shows them."""

import json
import re
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx2

from newsift.review import queries
from newsift_shared.bus import Delivery, Record
from newsift_shared.bus.sqlite import SqliteBus
from newsift_shared.database import open_database
from newsift_shared.messages import Article, FeedRecord, Relevance, Topic, Update, rejection
from tools.cluster import NEWSIFT, clean_environment, wait_until

PLAIN = "The harbour bridge closed on Tuesday after inspectors found a crack, the council said."
SLANTED = "It is another shameful failure of the ruling party."
TEXT = f"{PLAIN} {SLANTED}\n\nA free ferry will run until the repair is done."
MARKUP = '"><img src=x onerror="window.hit=1"><script>window.hit=1</script></textarea>{{ 7*7 }}'


def article(name, score, **fields):
    relevance = Relevance(score=score, threshold=0.8, kind="news", model="test")
    usual = {
        "title": name,
        "url": f"https://gazette.example/{name}",
        "text": TEXT,
        "language": "en",
    }
    return Article(id=name, relevance=relevance, **{**usual, **fields})


def forwarded(name, story=None, category="politics", tone="negative", more=None, **fields):
    watches = fields.pop("watches", [])
    enrichment = {
        "summary": PLAIN,
        "category": {"label": category, "score": 0.9},
        "sentiment": {"headline": {"label": tone, "score": 0.8}},
        "story": {"id": story or name, "first": story is None},
        **(more or {}),
    }
    content = article(name, 0.97, **fields).model_dump()
    record = FeedRecord(**content, enrichment=enrichment, watches=watches)
    return Record(Topic.FEED, name, record.encode())


def update(name, **fields):
    kind = "listed" if "origin" in fields else "revised"
    return Record(Topic.UPDATES, name, Update(kind=kind, id=name, **fields).encode())


def rejected(name, score=0.5, reason="not_news", stage="classifier", **fields):
    subject = article(name, score, **fields)
    kept = {"score": score, "article": subject} if reason == "not_news" else {}
    return Record(Topic.REJECTED, name, rejection(subject, stage, reason, **kept).encode())


def add(index, record, sent_at=0):
    index.add(record.topic, [Delivery(record.key, record.value, 0, 0, sent_at)])


def feed_ids(index, page=1, **filters):
    with index.connect() as db:
        stories, _, _ = queries.stories(db, filters, page)
    return [entry.id for story in stories for entry in story.entries]


async def publish(data_dir, records):
    with open_database(data_dir) as db:
        await SqliteBus(db).publish(records)


@dataclass
class ReviewPage:
    url: str
    data_dir: Path
    client: httpx2.Client

    def shows(self, text, path="/"):
        wait_until(lambda: text in self.client.get(path).text, f"{text!r} on {path}", 60)

    def corrections(self):
        path = self.data_dir / "corrections.jsonl"
        lines = path.read_bytes().splitlines() if path.exists() else []
        return [(row["id"], row["relevant"]) for row in map(json.loads, lines)]


@contextmanager
def review(data_dir, *flags, cwd=None, **environment):
    environment = {**clean_environment(), "NEWSIFT_DATA_DIR": str(data_dir), **environment}
    command = [*NEWSIFT, "review", "--port", "0", *flags]
    log = data_dir.with_suffix(".log")
    with (
        log.open("w") as file,
        subprocess.Popen(command, env=environment, cwd=cwd, stderr=file) as process,
    ):
        try:
            wait_until(lambda: "http://" in log.read_text() or process.poll(), "the page", 60)
            found = re.search(r"http://\S+(?=/)", log.read_text())
            assert found, log.read_text()
            with httpx2.Client(base_url=found[0], trust_env=False, timeout=120) as client:
                yield ReviewPage(found[0], data_dir, client)
            process.terminate()
            assert process.wait(40) == 0
            assert "Traceback" not in log.read_text(), log.read_text()
        finally:
            process.kill()

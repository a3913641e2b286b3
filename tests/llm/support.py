"""Feed records for the tests of digests and exports."""

import asyncio

from newsift_shared.backend import open_backend
from newsift_shared.bus import Record
from newsift_shared.messages import FeedRecord, Rejected, Topic, Update
from newsift_shared.settings import Settings
from tests.core.support import RELEVANCE

LOCAL = {"NEWSIFT_ALLOW_NETWORK": "127.0.0.0/8", "NEWSIFT_HOST_DELAY": "0"}
TOPICS = {FeedRecord: Topic.FEED, Update: Topic.UPDATES, Rejected: Topic.REJECTED}


def record(name, story=None, **fields):
    usual = {
        "url": f"https://{name}.example/news",
        "site": f"{name}.example",
        "title": f"Headline of {name}",
        "text": f"The first sentence of {name}. " + "More was said about it later on. " * 40,
        "language": "en",
        "relevance": RELEVANCE,
        "enrichment": {"story": story and {"id": story, "first": False}},
    }
    return FeedRecord(id=name, **{**usual, **fields})


def revised(article, revision):
    return Update(kind="revised", id=article.id, revision=revision, article=article)


def as_records(*messages):
    return [Record(TOPICS[type(each)], each.id, each.encode()) for each in messages]


def store(folder, *messages):
    async def publish():
        async with open_backend(Settings(data_dir=folder)) as backend:
            await backend.bus.publish(as_records(*messages))

    asyncio.run(publish())

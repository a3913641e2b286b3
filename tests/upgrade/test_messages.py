"""Every message that 0.1.0 put on a topic is read without the loss of a field."""

import json

import pytest

from newsift_shared.messages import Article, DeadLetter, FeedRecord, Page, Rejected, UrlRequest
from tests.upgrade import v1

CLASSES = {
    "urls": UrlRequest,
    "pages": Page,
    "articles": Article,
    "relevant": Article,
    "feed": FeedRecord,
    "rejected": Rejected,
    "dead-letter": DeadLetter,
}
# Another build of zlib may deflate these to other bytes.
PACKED = {"body": b"<!doctype html>", "payload": b'{"schema_version":1'}


def assert_kept(stored, read):
    """Later releases may add fields."""
    if isinstance(stored, dict):
        for name in stored.keys() - {"schema_version"}:
            assert_kept(stored[name], read[name])
    elif isinstance(stored, list):
        for pair in zip(stored, read, strict=True):
            assert_kept(*pair)
    else:
        assert read == stored


@pytest.mark.parametrize("topic", CLASSES)
def test_a_stored_message_keeps_every_field(topic):
    values = [row["value"] for row in v1.rows(f"cluster/topics/{topic}.jsonl")]
    assert values
    for value in values:
        stored, message = json.loads(value), CLASSES[topic].model_validate_json(value)
        for name, start in PACKED.items():
            if stored.pop(name, None):
                assert getattr(message, name).startswith(start)
        assert_kept(stored, json.loads(message.encode()))

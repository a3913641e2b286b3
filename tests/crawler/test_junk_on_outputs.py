"""Tombstones and junk on `rejected` and `dead-letter` end no listing and no replay."""

from newsift.pipeline import replay
from newsift_shared.bus import Record
from newsift_shared.messages import DeadLetter, Rejected, Topic

JUNK = [b"", b"\xff{", b"[]", b'{"id": 1}']


async def test_the_records_around_junk_are_listed_and_replayed(backend, backend_settings):
    letters = [
        DeadLetter(id=topic, stage="crawler", topic=topic, error="", payload=b"x")
        for topic in (Topic.FEED, Topic.URLS)
    ]
    rejected = Rejected(id="1", stage="crawler", reason="http_404")
    for topic, records in ((Topic.DEAD_LETTER, letters), (Topic.REJECTED, [rejected])):
        values = [*JUNK, *(each.encode() for each in records), *JUNK]
        await backend.bus.publish([Record(topic, "key", value) for value in values])
    assert [letter async for _, letter in replay.dead_letters(backend)] == letters
    assert [await replay.replay_dead_letters(backend) for _ in "12"] == [1, 0]
    assert [each async for each in backend.bus.read(Topic.FEED)] == []
    kept = replay.replayable_rejects(backend, backend_settings, None, ())
    assert [each async for each in kept] == [rejected]

"""What both buses promise."""

import asyncio
import random
from contextlib import aclosing

import pytest

from newsift_shared.bus import Record, TooLargeError
from newsift_shared.limits import MAX_MESSAGE_BYTES, MAX_PAGE_BYTES
from newsift_shared.messages import DeadLetter, Page, Topic
from tests.core.support import next_batch
from tests.support import settles_at


def records(topic, *values):
    return [Record(topic, "key", value) for value in values]


async def values_on(bus, topic, start=None):
    return [delivery.value async for delivery in bus.read(topic, start)]


async def test_a_commit_sends_outputs_and_moves_on(backend):
    bus = backend.bus
    await bus.publish(records(Topic.PAGES, b"1", b"2", b"3"))
    assert await bus.lag(Topic.PAGES, "extractor") == 3
    async with bus.subscribe(Topic.PAGES, "extractor") as subscription:
        batch = await next_batch(subscription, limit=2)
        assert [delivery.value for delivery in batch] == [b"1", b"2"]
        assert await subscription.commit(batch, records(Topic.FEED, b"out"))
        uncommitted = await next_batch(subscription)
    async with bus.subscribe(Topic.PAGES, "extractor") as subscription:
        again = await next_batch(subscription)
    assert again == uncommitted
    assert again[0].value == b"3"
    assert await bus.lag(Topic.PAGES, "extractor") == 1
    assert await values_on(bus, Topic.FEED) == [b"out"]


async def test_lag_rests_at_zero_behind_a_stage(backend):
    bus = backend.bus
    await bus.publish(records(Topic.PAGES, b"1"))
    async with bus.subscribe(Topic.PAGES, "extractor") as subscription:
        await subscription.commit(await next_batch(subscription), records(Topic.ARTICLES, b"2"))
    async with bus.subscribe(Topic.ARTICLES, "classifier") as subscription, asyncio.timeout(30):
        await subscription.commit(await next_batch(subscription), [])
        while await bus.lag(Topic.ARTICLES, "classifier"):
            assert await subscription.poll(1, 0.1) == []
    await settles_at(0, backend.backlog)


async def test_a_reader_that_was_replaced_cannot_commit(backend):
    bus = backend.bus
    await bus.publish(records(Topic.RELEVANT, b"1"))
    async with bus.subscribe(Topic.RELEVANT, "enricher") as old:
        batch = await next_batch(old)
        if consumer := getattr(old, "consumer", None):
            await consumer.stop()  # It leaves the group, as a frozen one would be made to.
        async with bus.subscribe(Topic.RELEVANT, "enricher") as new:
            assert await new.commit(await next_batch(new), records(Topic.FEED, b"new"))
        assert not await old.commit(batch, records(Topic.FEED, b"old"))
    await settles_at([b"new"], values_on, bus, Topic.FEED)


async def test_reading_resumes_and_follows(backend):
    bus = backend.bus
    assert await values_on(bus, Topic.FEED) == []
    await bus.publish(records(Topic.FEED, b"1", b"2"))
    async with aclosing(bus.read(Topic.FEED, follow=True)) as stream:
        first = await anext(stream)
        await bus.publish(records(Topic.FEED, b"3"))
        assert [(await anext(stream)).value for _ in range(2)] == [b"2", b"3"]
    assert await values_on(bus, Topic.FEED, {first.partition: first.offset + 1}) == [b"2", b"3"]


async def test_the_largest_page_and_its_dead_letter_get_through(backend):
    bus = backend.bus
    page = Page(id="big", body=random.Random(1).randbytes(MAX_PAGE_BYTES))
    await bus.publish(records(Topic.PAGES, page.encode()))
    largest = random.Random(2).randbytes(MAX_MESSAGE_BYTES)
    letter = DeadLetter(id="big", stage="s", topic=Topic.PAGES, error="e" * 2000, payload=largest)
    async with bus.subscribe(Topic.PAGES, "extractor") as subscription:
        batch = await next_batch(subscription)
        assert Page.model_validate_json(batch[0].value) == page
        assert await subscription.commit(batch, records(Topic.DEAD_LETTER, letter.encode()))
    async with aclosing(bus.read(Topic.DEAD_LETTER, follow=True)) as letters:
        stored = (await anext(letters)).value
    assert DeadLetter.model_validate_json(stored).payload == largest


async def test_a_message_over_the_limit_is_refused(backend):
    with pytest.raises(TooLargeError):
        await backend.bus.publish(records(Topic.PAGES, b"1", bytes(MAX_MESSAGE_BYTES + 1)))
    assert await values_on(backend.bus, Topic.PAGES) == []

"""Helpers for the tests of Kafka and Redis."""

import asyncio
from contextlib import asynccontextmanager, closing, suppress
from types import SimpleNamespace

from newsift_shared.bus import Record
from newsift_shared.messages import FeedRecord, Topic
from newsift_shared.ops.concurrency import all_of, first_of
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.loop import run_stage

RELEVANCE = {"score": 0.9, "threshold": 0.5, "kind": "news", "model": "m"}


def feed_record(text):
    record = FeedRecord(id=text, title=text, text=text, relevance=RELEVANCE, enrichment={})
    return Record(Topic.FEED, record.id, record.encode())


async def drain(backend, settings, stage):
    stop = asyncio.Event()

    async def watch():
        while await backend.bus.lag(Topic.PAGES, "extractor"):
            await asyncio.sleep(0.05)
        stop.set()

    await all_of(run_stage(stage, StageContext("extractor", backend, settings), stop), watch())


async def next_batch(subscription, limit=10):
    async with asyncio.timeout(60):
        while not (batch := await subscription.poll(limit, 0.1)):
            pass
    return batch


async def first_batch(bus):
    async with bus.subscribe(Topic.PAGES, "extractor") as subscription:
        batch = await next_batch(subscription)
        assert await subscription.commit(batch, [])
    return [delivery.value for delivery in batch]


async def values(bus, topic):
    return [delivery.value async for delivery in bus.read(topic)]


async def until(condition):
    async with asyncio.timeout(90):
        while not condition():
            await asyncio.sleep(0.05)


async def copy(reader, writer):
    while data := await reader.read(2**16):
        writer.write(data)
        await writer.drain()


@asynccontextmanager
async def tcp_proxy(target, port=0, conversation=lambda: (copy, copy)):
    """Pass connections on to a port of loopback. `conversation` gives a copier for each way."""
    proxy, open_ones = SimpleNamespace(target=target), set()

    async def serve(from_client, to_client):
        open_ones.add(asyncio.current_task())
        up, down = conversation()
        with closing(to_client), suppress(OSError, EOFError, asyncio.CancelledError):
            from_server, to_server = await asyncio.open_connection("127.0.0.1", proxy.target)
            with closing(to_server):
                await first_of(up(from_client, to_server), down(from_server, to_client))

    async with await asyncio.start_server(serve, "127.0.0.1", port) as server:
        proxy.port = server.sockets[0].getsockname()[1]
        try:
            yield proxy
        finally:
            for task in open_ones:
                task.cancel()
            await asyncio.gather(*open_ones)

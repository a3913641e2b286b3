import asyncio

import pytest
from aiokafka import AIOKafkaProducer


@pytest.fixture
def slow_sends(monkeypatch):
    """The broker answers each send before the next, as it may when a batch is large."""
    send = AIOKafkaProducer.send

    async def send_and_hear_back(*arguments, **options):
        acknowledgement = await send(*arguments, **options)
        await asyncio.wait([acknowledgement])
        return acknowledgement

    monkeypatch.setattr(AIOKafkaProducer, "send", send_and_hear_back)

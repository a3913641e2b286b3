import asyncio
from contextlib import suppress

import pytest

from newsift_shared.errors import NewsiftError
from newsift_shared.ops.retry import retry


@pytest.mark.parametrize("then_fails", [False, True])
async def test_a_cancellation_that_a_client_swallows_still_ends_the_task(then_fails):
    async def careless():
        with suppress(asyncio.CancelledError):
            await asyncio.sleep(60)
        if then_fails:
            raise OSError

    task = asyncio.create_task(retry("A server", (OSError,), careless))
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task], timeout=10)
    assert task.cancelled()


async def test_a_command_gives_up_with_the_cause():
    async def refused():
        raise ConnectionError("nobody home")

    with pytest.raises(NewsiftError, match=r"A server cannot be used.*nobody home"):
        await retry("A server", (OSError,), refused, max_wait=0)

"""What State promises on every backend."""

import asyncio
import random

import pytest

from newsift_shared.state import Delete, Dequeue, Enqueue, Entry, Put

pytestmark = pytest.mark.parametrize("state_settings", ["sqlite", "redis", "valkey"], indirect=True)


async def test_values_come_back_byte_for_byte(state):
    values = [b"", b"\x00\xff=", "é".encode() * 100_000]
    await state.apply([Put(f"k ' {i}", value) for i, value in enumerate(values)])
    assert await state.get(["k ' 0", "k ' 1", "k ' 2", "absent"]) == [*values, None]
    assert await state.get([]) == []


async def test_an_unmet_expectation_writes_nothing(state):
    await state.apply([Put("a", b"")])
    writes = [Put("b", b"2"), Enqueue("q", "m", 1)]
    for expect in ({"a": None}, {"a": b"x"}, {"a": b"", "b": b""}):
        assert not await state.apply(writes, expect)
    assert (await state.get(["b"]), await state.size("q")) == ([None], 0)
    assert await state.apply(writes, {"a": b"", "b": None})
    assert (await state.get(["b"]), await state.size("q")) == ([b"2"], 1)


async def test_keys_expire_unless_rewritten(state):
    await state.apply([Put("short", b"1", 0.05), Put("kept", b"1", 0.05), Put("kept", b"2")])
    await asyncio.sleep(0.1)
    assert await state.get(["short", "kept"]) == [None, b"2"]
    assert await state.apply([], {"short": None})


async def test_racing_writers_lose_no_update(state):
    async def add_one():
        while True:
            (seen,) = await state.get(["n"])
            await asyncio.sleep(0)
            if await state.apply([Put("n", b"%d" % (int(seen or 0) + 1))], {"n": seen}):
                return

    await asyncio.gather(*(add_one() for _ in range(20)))
    assert await state.get(["n"]) == [b"20"]


async def test_one_step_takes_many_writes(state):
    keys = [f"k{i}" for i in range(10_000)]
    assert await state.apply([Put(key, b"1") for key in keys], dict.fromkeys(keys))
    assert set(await state.get(keys)) == {b"1"}


async def test_random_writes_agree_with_a_dictionary(state):
    chance = random.Random(5)
    keys, queue = {}, {}
    for _ in range(150):
        name = chance.choice("abcdé")
        score = chance.choice([-1.5, 0, 2, 1798761600.123456])
        write = chance.choice(
            [Put(name, b"%f" % score), Delete(name), Enqueue("a", name, score), Dequeue("a", name)]
        )
        await state.apply([write])
        match write:
            case Put():
                keys[name] = write.value
            case Delete():
                keys.pop(name, None)
            case Enqueue():
                queue[name] = score
            case Dequeue():
                queue.pop(name, None)
        ordered = sorted((Entry(*item) for item in queue.items()), key=lambda e: e[::-1])
        assert await state.get(["a", "é"]) == [keys.get("a"), keys.get("é")]
        assert await state.peek("a", 3) == ordered[:3]
        assert await state.peek("a", 9, 0, 2) == [e for e in ordered if 0 <= e.score <= 2]
        assert await state.size("a") == len(queue)


async def test_racing_updates_each_count_once(state):
    async def add_one(transaction):
        (seen,) = await transaction.get(["n"])
        await asyncio.sleep(0)
        transaction.writes.append(Put("n", b"%d" % (int(seen or 0) + 1)))
        return int(seen or 0)

    assert sorted(await asyncio.gather(*(state.update(add_one) for _ in range(20)))) == [*range(20)]
    assert await state.get(["n"]) == [b"20"]


async def test_an_update_that_raises_writes_nothing(state):
    async def fail(transaction):
        transaction.writes.append(Put("n", b"1"))
        raise KeyError

    with pytest.raises(KeyError):
        await state.update(fail)
    assert await state.get(["n"]) == [None]

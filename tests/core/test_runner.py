"""The runner's promises, on both backends, with a small stage of the test's own."""

import asyncio

import pytest

from newsift.pipeline import replay
from newsift_shared.backend import Backend
from newsift_shared.bus import Record
from newsift_shared.bus.sqlite import SqliteBus
from newsift_shared.database import open_database
from newsift_shared.messages import Article, DeadLetter, Page, Topic, rejection
from newsift_shared.ops.concurrency import ReadWriteLock
from newsift_shared.runner.attempts import MAX_CRASHES, Attempts
from newsift_shared.runner.breaker import StageBrokenError
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.loop import run_stage
from newsift_shared.runner.stage import Forward, GiveUp, Reject, Stage
from newsift_shared.runner.tally import Funnel, read_tally
from newsift_shared.settings import Settings
from newsift_shared.state.sqlite import SqliteState
from tests.core.support import drain
from tests.support import settles_at


class Death(BaseException):
    """Ends an attempt with no clean-up, as the end of the process would."""


async def process(pages):
    texts = [page.text for page in pages]
    if "die" in texts:
        raise Death
    if "raise" in texts:
        raise RuntimeError("a fault of ours")
    return [
        Reject(rejection(page, "extractor", "empty"))
        if page.text == "junk"
        else Forward(Article(id=page.id, text=page.text))
        for page in pages
    ]


STAGE = Stage("extractor", Page.model_validate_json, process)


async def send(backend, *texts):
    pages = [Page(id=f"page-{n}", text=text) for n, text in enumerate(texts)]
    await backend.bus.publish([Record(Topic.PAGES, page.id, page.encode()) for page in pages])


async def keys_on(backend, topic):
    return [delivery.key async for delivery in backend.bus.read(topic)]


async def test_a_bad_message_fails_alone_and_can_be_replayed(backend, backend_settings):
    await backend.bus.publish([Record(Topic.PAGES, "garbled", b"\xff{")])
    await send(backend, "fine", "raise", "junk", "fine")
    await drain(backend, backend_settings, STAGE)
    await settles_at(["page-0", "page-3"], keys_on, backend, Topic.ARTICLES)
    await settles_at(["page-2"], keys_on, backend, Topic.REJECTED)
    await settles_at(["garbled", "page-1"], keys_on, backend, Topic.DEAD_LETTER)
    garbled, raised = [letter async for _, letter in replay.dead_letters(backend)]
    assert (garbled.payload, garbled.error[:10]) == (b"\xff{", "Unreadable")
    assert (raised.id, raised.error) == ("page-1", "RuntimeError: a fault of ours")
    assert Funnel.of(await read_tally(backend.state)).dead_letters == 2

    async def mended(pages):
        assert all(page.replay for page in pages)
        return [Forward(Article(id=page.id, text=page.text)) for page in pages]

    assert await replay.replay_dead_letters(backend) == 2
    assert await replay.replay_dead_letters(backend) == 0
    await drain(backend, backend_settings, Stage("extractor", STAGE.parse, mended))
    await settles_at(["page-0", "page-3", "page-1"], keys_on, backend, Topic.ARTICLES)
    assert [letter.id async for _, letter in replay.dead_letters(backend)] == ["garbled"]


async def test_a_batch_waits_for_the_disk_at_its_commit_and_not_before(tmp_path):
    with open_database(tmp_path) as db:
        backend = Backend(SqliteBus(db), SqliteState(db))
        await send(backend, "fine", "junk")
        db.set_trace_callback((statements := []).append)
        await drain(backend, Settings(), STAGE)
    mode, modes = "FULL", {}
    for statement in statements:
        mode = statement.split()[-1] if "synchronous" in statement else mode
        for mark in ("REPLACE INTO keys VALUES ('crash:", "DELETE FROM messages", "INTO messages"):
            if mark in statement:
                modes.setdefault(mark, set()).add(mode)
    assert list(modes.values()) == [{"NORMAL"}, {"FULL"}, {"FULL"}]
    assert mode == "FULL"


async def test_only_the_message_that_kills_its_process_is_quarantined(backend):
    await send(backend, "fine", "die", "fine")
    batch = [delivery async for delivery in backend.bus.read(Topic.PAGES)]
    for _ in range(1 + MAX_CRASHES):
        with pytest.raises(Death):
            await Attempts(STAGE, backend.state, ReadWriteLock()).make(batch)
    made = await Attempts(STAGE, backend.state, ReadWriteLock()).make(batch)
    assert [type(attempt.outcome) for attempt in made] == [Forward, GiveUp, Forward]
    assert "Quarantined" in made[1].outcome.letter.error


async def test_a_broken_stage_halts_and_keeps_its_messages(backend, backend_settings):
    await send(backend, *["raise"] * 100)
    for _ in range(2):
        with pytest.raises(StageBrokenError, match="a fault of ours"):
            await drain(backend, backend_settings, STAGE)
    dead = await keys_on(backend, Topic.DEAD_LETTER)
    assert len(dead) < 10
    assert await backend.bus.lag(Topic.PAGES, "extractor") == 100 - len(dead)


async def test_one_bad_batch_after_good_ones_halts_nothing(backend, backend_settings):
    await send(backend, *["fine"] * 48)
    await drain(backend, backend_settings, STAGE)
    await send(backend, *["raise"] * STAGE.batch_size, "fine")
    await drain(backend, backend_settings, STAGE)
    await settles_at([f"page-{n}" for n in range(16)], keys_on, backend, Topic.DEAD_LETTER)


async def test_bad_input_never_halts_a_stage(backend, backend_settings):
    await backend.bus.publish([Record(Topic.PAGES, "", b"not json")] * 50)
    await send(backend, *["junk"] * 50, "fine")
    await drain(backend, backend_settings, STAGE)
    await settles_at(["page-50"], keys_on, backend, Topic.ARTICLES)
    letters = [each.value async for each in backend.bus.read(Topic.DEAD_LETTER)]
    assert len({DeadLetter.model_validate_json(letter).id for letter in letters}) == 50


async def test_a_stop_commits_the_batch_in_hand(backend, backend_settings):
    stop = asyncio.Event()

    async def interrupted(pages):
        stop.set()
        await asyncio.sleep(0.1)
        return await process(pages)

    await send(backend, "one", "two", "three")
    stage = Stage("extractor", STAGE.parse, interrupted, batch_size=2)
    await run_stage(stage, StageContext("extractor", backend, backend_settings), stop)
    await settles_at(["page-0", "page-1"], keys_on, backend, Topic.ARTICLES)
    await settles_at(1, backend.bus.lag, Topic.PAGES, "extractor")

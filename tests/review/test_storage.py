"""The index, how it follows the topics, and the corrections."""

import asyncio
import re
import shutil
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from hypothesis import given
from hypothesis import strategies as st

from newsift.review import queries
from newsift.review.context import PageContext
from newsift.review.corrections import Corrections
from newsift.review.follower import Follower
from newsift.review.index import INDEX_NAME, Index
from newsift.review.rendering import funnel, pieces
from newsift.review.views import build_app
from newsift_shared.bus import Record
from newsift_shared.messages import Topic, rejection
from newsift_shared.messages.enrichment import BiasSpan
from newsift_shared.settings import Settings
from tests.review.support import (
    PLAIN,
    SLANTED,
    TEXT,
    add,
    article,
    feed_ids,
    forwarded,
    publish,
    rejected,
)
from tests.support import newsift


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():
            await asyncio.sleep(0.05)


@asynccontextmanager
async def following(settings, index):
    follower = Follower(settings, index)
    task = asyncio.create_task(follower.run())
    try:
        await until(lambda: not follower.catching_up or task.done())
        yield follower
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)


async def test_the_index_follows_either_bus_and_resumes(backend, backend_settings, tmp_path):
    index, junk = Index.open(tmp_path / "page"), Record(Topic.FEED, "x", b"not JSON")
    await backend.bus.publish([forwarded("early"), junk, rejected("turned")])
    async with following(backend_settings, index):
        assert feed_ids(index) == ["early"]
        assert index.case("turned").rejection.reason == "not_news"
        await backend.bus.publish([forwarded("live")])
        await until(lambda: index.case("live"))
    with index.connect() as db:
        db.execute("UPDATE entries SET site = 'not.read.again' WHERE id = 'early'")
    await backend.bus.publish([forwarded("missed")])
    async with following(backend_settings, index):
        assert feed_ids(index) == ["missed", "live", "early"]
        assert feed_ids(index, site="not.read.again") == ["early"]


async def test_topics_made_anew_are_read_from_their_start(tmp_path):
    index, settings = Index.open(tmp_path / "page"), Settings(data_dir=tmp_path / "data")
    for name in ("first", "second"):
        await publish(settings.data_dir, [forwarded(name)])
        async with following(settings, index):
            assert feed_ids(index) == [name]
        shutil.rmtree(settings.data_dir)


def test_a_damaged_index_is_made_anew(tmp_path):
    (tmp_path / INDEX_NAME).write_text("no database " * 100)
    assert feed_ids(Index.open(tmp_path)) == []


def test_a_replay_moves_a_reject_to_the_feed_and_nothing_moves_it_back(tmp_path):
    index = Index.open(tmp_path)
    for record in (rejected("a"), forwarded("a"), rejected("a", reason="duplicate")):
        add(index, record)
    with index.connect() as db:
        assert (feed_ids(index), queries.counts(db, "reason")) == (["a"], [])
        assert [(step.reached, step.lost) for step in funnel(queries.endings(db))] == [(1, [])] * 5


def test_pages_hold_each_story_once(tmp_path):
    index = Index.open(tmp_path)
    for number in range(90):
        add(index, forwarded(str(number), story=f"s{number % 45}"), number)
    pages = [feed_ids(index, page) for page in (1, 2, 3)]
    assert pages[0][:2] == ["89", "44"]
    assert sorted(int(name) for page in pages for name in page) == list(range(90))


def test_pruning_forgets_the_words_too(tmp_path):
    index = Index.open(tmp_path)
    add(index, forwarded("new"), 100)
    add(index, forwarded("old", text="Zebras."), 0)
    assert (index.prune(50), index.prune(50)) == (True, False)
    add(index, forwarded("newer"), 101)
    assert (feed_ids(index), feed_ids(index, q="zebras")) == (["newer", "new"], [])


def test_the_last_word_counts_and_a_torn_line_spoils_no_other(tmp_path):
    corrections, other_page = Corrections(tmp_path), Corrections(tmp_path)
    corrections.record(article("a", 0.5), True)
    corrections.record(article("b", 0.5), True)
    with corrections.path.open("ab") as file:
        file.write(b'{"schema_version":1,"id":"c","rel')
    other_page.record(article("a", 0.5), False)
    corrections.record(article("b", 0.5), None)
    for reader in (corrections, other_page, Corrections(tmp_path)):
        assert {name: mark.relevant for name, mark in reader.marks().items()} == {"a": False}
        assert reader.article("a") == article("a", 0.5)


def page_over(data_dir):
    app = build_app(PageContext.open(Settings(data_dir=data_dir)))
    return httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://localhost")


async def test_only_a_reject_that_is_marked_as_news_is_forwarded(tmp_path):
    index = Index.open(tmp_path)
    copy = article("copy", 0.9)
    add(index, Record(Topic.REJECTED, "copy", rejection(copy, "enricher", "duplicate").encode()))
    add(index, rejected("doubted"))
    async with page_over(tmp_path) as client:
        for name, label in (("doubted", "undo"), ("doubted", "not_news"), ("copy", "news")):
            marked = await client.post("/correct", data={"id": name, "label": label})
            assert "Forward now" not in marked.raise_for_status().text
            assert (await client.post("/forward", data={"id": name})).status_code == 409


async def test_a_correction_outlives_the_index_and_needs_no_scripts(tmp_path):
    add(Index.open(tmp_path), rejected("kept"))
    async with page_over(tmp_path) as client:
        headers = {"Accept": "text/html", "Referer": "http://localhost/rejected?page=1"}
        answer = await client.post(
            "/correct", data={"id": "kept", "label": "news"}, headers=headers
        )
        assert answer.headers["location"] == "/rejected?page=1"
    (tmp_path / INDEX_NAME).unlink()
    async with page_over(tmp_path) as client:
        assert TEXT in (await client.get("/article?id=kept")).text
        assert (await client.get("/corrections.jsonl")).json()["article"]["text"] == TEXT


SPANS = st.builds(BiasSpan, start=st.integers(-5, 40), end=st.integers(-5, 40), score=st.just(1))


@given(st.text(max_size=30), st.lists(SPANS, max_size=5))
def test_highlighting_never_changes_the_text(text, spans):
    assert "".join(piece.text for piece in pieces(text, spans)) == text


async def test_training_takes_the_marks_by_the_command_in_the_docs(tmp_path):
    index = Index.open(tmp_path / ".newsift")
    async with page_over(tmp_path / ".newsift") as client:
        for number, label in enumerate(["news", "not_news"] * 12 + ["undo"]):
            text = f"{PLAIN if label == 'news' else SLANTED} {number} " * 4
            name, site = f"a{number % 24}", f"site{number}.example"
            # One text is marked both ways, so that one of its marks cannot be honoured.
            text = SLANTED * 4 if name in ("a2", "a1") else text
            add(index, rejected(name, title="Same", url=None, text=text, site=site))
            (await client.post("/correct", data={"id": name, "label": label})).raise_for_status()
    manual = (Path(__file__).parents[2] / "docs" / "review.md").read_text()
    (command,) = re.findall(r"^newsift (train .*)", manual, re.MULTILINE)
    done = newsift(*command.split(), cwd=tmp_path)
    assert all(words in done.stdout for words in ("23 labels", "before", "after"))
    (honoured,) = re.findall(r"honours (\d+) of your 23 marks", done.stderr)
    assert 0 < 23 - int(honoured) == len(re.findall("Marked as .*, still .*: Same", done.stderr))
    next_steps = re.findall(r"^  (newsift .*)", done.stderr, re.MULTILINE)
    assert len(next_steps) == 2
    assert all(f"\n{step}\n" in manual for step in next_steps)
    assert list((tmp_path / "models").glob("relevance*"))

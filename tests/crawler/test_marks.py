"""Only a verdict on the same content settles an id."""

from itertools import count

import pytest

from newsift_shared.messages import Article, DeadLetter, FeedRecord, Hints, Page, rejection
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.marks import MAX_TRIES, admit_page, mark_key
from newsift_shared.runner.stage import SEEN, Forward, GiveUp, Reject
from newsift_shared.state import Put
from newsift_shared.urls import url_id
from tests.crawler.support import quick, rss

ROW = Page(id="row", text="A storm closed the harbour.", from_file=True)
POSITIONS = map(str, count())


@pytest.fixture
def passes(folder):
    """Take a page through the marks as the stages do, and tell whether it was looked at."""

    async def run(page, ending="not_news", **settings):
        context = StageContext("extractor", folder, quick(**settings))
        article = Article(id=page.id, text="", truncated=page.truncated)
        in_extractor = ending in ("stale", "empty", "extract_timeout")
        end = Reject(
            rejection(article, "extractor" if in_extractor else "classifier", ending),
            permanent=ending not in ("empty", "extract_timeout"),
        )
        if ending == "feed":
            end = Forward(FeedRecord.model_construct(**dict(article)))
        elif ending == "dead":
            end = GiveUp(
                DeadLetter(id=page.id, stage="enricher", topic="relevant", error="", payload=b"")
            )
        outcome, position = end if in_extractor else Forward(article), next(POSITIONS)
        # The second time is as after a crash.
        first, second = [
            await admit_page(folder.state, context.settings, page, outcome, position) for _ in "12"
        ]
        assert first == second
        if first != SEEN:
            await context.mark([end])
        return first != SEEN

    return run


@pytest.mark.parametrize("change", [{"text": "The whole text."}, {"hints": Hints(title="Storm")}])
@pytest.mark.parametrize("ending", ["not_news", "empty"])
async def test_other_content_under_an_id_is_judged_too_and_each_once(passes, change, ending):
    rows = [ROW, ROW.replace(**change)]
    assert [await passes(row, ending) for row in rows * 2] == [True, True, False, False]
    assert await passes(ROW.replace(replay=True))


@pytest.mark.parametrize("ending", ["stale", "extract_timeout", "dead"])
async def test_an_ending_without_a_verdict_bars_nothing(passes, ending):
    assert all([await passes(ROW, ending) for _ in range(MAX_TRIES + 1)])
    assert await passes(ROW)


async def test_only_what_may_be_a_revision_goes_past_a_forwarded_id(passes):
    assert await passes(ROW, "feed")
    other, fetched = ROW.replace(text="Another"), ROW.replace(from_file=False, refetch=True)
    for page in (ROW.replace(replay=True), fetched, other.replace(from_file=False)):
        assert not await passes(page)
    assert [await passes(other) for _ in "12"] == [True, False]
    assert await passes(fetched.replace(text="Changed"))
    assert await passes(fetched)


@pytest.mark.parametrize("from_file", [False, True])
@pytest.mark.parametrize("ending", ["not_news", "feed"])
async def test_a_truncated_copy_does_not_bar_the_whole_one(passes, from_file, ending):
    whole = ROW.replace(from_file=from_file)
    part, other_part = (whole.replace(text=text, truncated=True) for text in ("A", "A storm"))
    results = [await passes(page, ending) for page in (part, part, whole, whole, other_part)]
    assert results == [True, False, True, False, False]


async def test_a_truncated_fetch_is_tried_again(passes, crawl, serve):
    site = await serve({"/feed": rss("/a")})
    async with crawl() as crawler:
        for _ in range(MAX_TRIES + 1):
            await crawler.drain(f"{site.url}/feed")
            if len(pages := await crawler.pages()) < MAX_TRIES:
                await passes(pages[-1].replace(truncated=True))
    assert site.paths.count("/a") == MAX_TRIES


async def test_a_stale_link_is_fetched_again_only_under_a_higher_limit(passes, crawl, serve):
    site, fetches = await serve({"/feed": rss("/a")}), []
    for max_age in (None, None, 3, 8, 9, 10, 10, 0):
        async with crawl(max_age=max_age) as crawler:
            await crawler.drain(f"{site.url}/feed")
            fetches.append(crawler.counted("forwarded"))
            if fetches[-1]:
                await passes((await crawler.pages())[-1], "stale", max_age=max_age)
    assert fetches == [1, 0, 0, 1, 1, 1, 0, 1]


async def test_of_the_first_releases_marks_only_those_of_a_verdict_hold(passes, crawl, serve):
    site = await serve()
    marks = {"/refused": b'["seen",0,""]', "/judged": b'["seen",0,"0.1.a"]'}
    async with crawl() as crawler:
        await crawler.state.apply(
            [Put(mark_key(url_id(site.url + p)), m) for p, m in marks.items()]
        )
        await crawler.drain(*(site.url + path for path in marks))
        assert await crawler.fetched() == ["refused"]
    assert not await passes(ROW.replace(id=url_id(f"{site.url}/judged")))

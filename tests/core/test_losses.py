"""What operators do to Kafka: set a group back, delete records, delete a topic."""

import asyncio
from functools import partial

import pytest
from confluent_kafka import OFFSET_END, TopicPartition
from confluent_kafka.admin import NewTopic
from hypothesis import given
from hypothesis import strategies as st

from newsift.pipeline.intake import SUBMITTED, submit_inputs
from newsift_enricher.service import open_stage as open_enricher
from newsift_shared.backend import open_backend
from newsift_shared.bus import Delivery, LostMessagesError, Record
from newsift_shared.messages import Origin, Page, Topic
from newsift_shared.ops.concurrency import all_of
from newsift_shared.runner import losses, marks
from newsift_shared.runner.context import StageContext
from newsift_shared.runner.loop import run_stage
from newsift_shared.runner.rereads import Progress, Rereads
from newsift_shared.runner.stage import Forward
from newsift_shared.state import Delete
from tests.core.support import first_batch, values
from tests.crawler.support import ARTICLE, crawling
from tests.support import settles_at
from tests.texts import BRIDGE
from tools.cluster import wait_until
from tools.faults.kafka_admin import Operator
from tools.fixtures.offers import article
from tools.fixtures.sites import Answer, Site, serving


@pytest.fixture
def settings(cluster_settings, monkeypatch):
    monkeypatch.setattr(losses, "CONFIRM_SECONDS", 0)
    return cluster_settings.model_copy(update={"skip_enrichments": ["all"]})


@pytest.fixture
def operator(settings):
    return Operator(settings.kafka, settings.prefix)


def delete_topic(operator, anew=False):
    name = f"{operator.prefix}.pages"
    operator.admin.delete_topics([name])[name].result()
    wait_until(lambda: not operator.partitions("pages"), "the topic to go")
    if anew:
        operator.admin.create_topics([NewTopic(name, 1, 1)])[name].result()
        wait_until(lambda: operator.partitions("pages"), "the new topic")


def delete_records(operator):
    everything = TopicPartition(f"{operator.prefix}.pages", 0, OFFSET_END)
    operator.admin.delete_records([everything])[everything].result()


@pytest.mark.parametrize("noted", [True, False], ids=["noted", "died after its commit"])
async def test_an_enricher_that_is_set_back_repeats_nothing(settings, operator, noted):
    versions = [article("a", BRIDGE.replace("14,000", n), "Bridge") for n in ("14,000", "15,000")]
    messages = [*versions, article("b", BRIDGE, "Bridge", origin=Origin(tags=["second"]))]

    async def enrich():
        stop, context = asyncio.Event(), StageContext("enricher", backend, settings)

        async def watch():
            key = "progress:enricher:0"
            while await bus.lag(Topic.RELEVANT, "enricher") or await state.get([key]) == [None]:
                await asyncio.sleep(0.05)
            stop.set()

        async with open_enricher(settings, context) as stage:
            await all_of(run_stage(stage, context, stop), watch())
        return context.counts.total()

    async def counts():
        topics = (Topic.REJECTED, Topic.FEED, Topic.UPDATES)
        return [len(await values(bus, topic)) for topic in topics]

    async with open_backend(settings, max_wait=60) as backend:
        bus, state = backend.bus, backend.state
        await bus.publish([Record(Topic.RELEVANT, each.id, each.encode()) for each in messages])
        await enrich()
        if not noted:
            await state.apply([Delete("progress:enricher:0")])
            await enrich()
        await asyncio.to_thread(operator.reset_group, "enricher", "relevant")
        assert await enrich() == len(messages)
        # The copy is rejected a second time, which shows that the commit can be seen.
        await settles_at([2, 1, 2], counts)


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9))))
def test_no_two_commits_of_a_message_have_one_position(rewinds):
    progress, committed, reached = Progress(), set(), 0
    for start, length in rewinds:
        start = min(start, reached)
        batch = [(at, progress.readings(at, at)) for at in range(start, start + length)]
        assert all(reading == 0 for at, reading in batch if at >= reached)
        assert not committed & set(batch)
        for at, reading in batch:
            progress = progress.after(reading, at + 1, at)
        committed, reached = committed | set(batch), max(reached, start + length)


async def test_a_log_that_was_made_anew_is_read_for_the_first_time(state):
    rereads = Rereads(state, "enricher")
    old, new, newer = ([Delivery("", b"", 0, *each)] for each in ((50, 1), (0, 2), (1, 2)))
    for batch in (old, new, newer):
        assert await rereads.readings(batch) == [0]
        await rereads.committed(batch, [0])
    assert await rereads.readings(new) == [1]


@pytest.mark.parametrize(
    "lose",
    [delete_topic, partial(delete_topic, anew=True), delete_records],
    ids=["topic deleted", "topic made anew", "records deleted"],
)
async def test_lost_pages_halt_the_work_and_can_then_be_given_again(
    settings, operator, lose, tmp_path
):
    (saved := tmp_path / "page.html").write_text(ARTICLE.body)

    async def give(backend):
        context = StageContext("input", backend, settings)
        await submit_inputs([str(saved)], {}, context)
        async with crawling(backend, group_timeout=6) as crawler:
            await crawler.drain(f"{site.url}/lost", f"{site.url}/judged")
        return context.counts[SUBMITTED]

    async def extract(settings):
        async with open_backend(settings, max_wait=60) as backend:
            await backend.bus.publish([Record(Topic.PAGES, "key", b"later")])
            await first_batch(backend.bus)

    async with serving(Site({"/robots.txt": Answer(status=404)}, ARTICLE)) as site:
        async with open_backend(settings, max_wait=60) as backend:
            assert await give(backend) == 1
            for value in await values(backend.bus, Topic.PAGES):
                page = Page.model_validate_json(value)
                if page.from_file or page.url.endswith("judged"):
                    outcome = Forward(article(page.id, ""))
                    await marks.admit_page(backend.state, settings, page, outcome, page.id)
                if (page.url or "").endswith("judged"):
                    await marks.change_marks(backend.state, settings, [(page.id, marks.settled)])
        await asyncio.to_thread(lose, operator)
        partitions = operator.partitions("pages")
        with pytest.raises(LostMessagesError, match=r"\.pages.*--skip-lost"):
            await extract(settings)
        assert operator.partitions("pages") == partitions

        await extract(settings.model_copy(update={"skip_lost": True}))
        async with open_backend(settings, max_wait=60) as backend:
            assert await give(backend) == 1
    assert (site.paths.count("/lost"), site.paths.count("/judged")) == (2, 1)


async def test_a_running_service_notices_a_topic_that_was_made_anew(settings, operator):
    async with open_backend(settings, max_wait=60) as backend:
        await backend.check()
        await asyncio.to_thread(delete_topic, operator, anew=True)
        with pytest.raises(LostMessagesError):
            await backend.check()

"""Each article and each text is claimed once, on both kinds of state."""

import asyncio
import random

import pytest

from newsift_enricher.dedup.claims import Claims
from newsift_enricher.dedup.fingerprint import fingerprint
from newsift_enricher.dedup.index import stored_sketch
from newsift_enricher.pipeline import Enricher, load_enricher
from newsift_enricher.step import Pending, Step
from newsift_shared.messages import DeadLetter, Topic
from newsift_shared.runner.stage import SEEN, Forward, GiveUp, Reject
from newsift_shared.settings import Settings
from newsift_shared.state import Put, Transaction
from newsift_shared.state.redis import open_redis
from newsift_shared.urls import text_id
from tests.texts import BRIDGE, BRIDGE_BY_ANOTHER, earnings
from tools.fixtures import edits, offers
from tools.fixtures.offers import offer

FAILED = GiveUp(DeadLetter(id="a", stage="enricher", topic=Topic.RELEVANT, error="", payload=b""))


def article(name, text=BRIDGE, **more):
    return offers.article(name, text, **more)


def claims_on(state, **settings):
    return Claims(state, Settings(**settings))


async def test_the_same_message_is_answered_alike_and_another_is_seen(state):
    claims = claims_on(state)
    first = await offer(claims, article("a"), "here")
    assert isinstance(first, Forward)
    assert await claims.preview(article("a"), fingerprint(article("a"))) == SEEN
    assert await offer(claims, article("a"), "here") == first
    assert await offer(claims, article("a"), "there") == SEEN


async def test_of_racing_copies_exactly_one_wins(state):
    texts = [edit(BRIDGE, random.Random(1)) for edit in edits.COPIES.values()]
    offers = [offer(claims_on(state), article(str(n), text)) for n, text in enumerate(texts)]
    outcomes = await asyncio.gather(*offers)
    (winner,) = [each.message.id for each in outcomes if isinstance(each, Forward)]
    losers = [each.record for each in outcomes if isinstance(each, Reject)]
    assert [(r.reason, r.duplicate_of) for r in losers] == [("duplicate", winner)] * (
        len(texts) - 1
    )


async def test_a_failed_copy_hides_no_good_one(state):
    claims = claims_on(state)
    assert await claims.claim(article("a"), FAILED, "here") == FAILED
    assert isinstance(await offer(claims, article("b")), Forward)


async def test_a_claimed_record_is_never_dead_lettered(state):
    claims = claims_on(state)
    first = await offer(claims, article("a"), "here")
    assert await claims.claim(article("a"), FAILED, "here") == first


async def test_a_copy_is_found_among_many_fillings_of_its_template(state):
    claims = claims_on(state)
    reports = [article(str(n), earnings(f"Firm{'abcdefgh'[n % 8]}", n)) for n in range(1, 41)]
    assert all([isinstance(await offer(claims, each), Forward) for each in reports])
    copy = article("copy", edits.syndicate(reports[0].text, random.Random(1)))
    assert (await offer(claims, copy)).record.duplicate_of == reports[0].id


async def test_a_shared_canonical_link_alone_makes_no_duplicate(state):
    claims = claims_on(state)
    await offer(claims, article("a", canonical_id="page"))
    other = article("b", earnings("Norvane", 11), canonical_id="page")
    assert isinstance(await offer(claims, other), Forward)


async def test_a_truncated_copy_does_not_bar_the_whole_article(state):
    claims, part = claims_on(state), BRIDGE[: len(BRIDGE) * 3 // 4]
    await offer(claims, article("part", part, truncated=True))
    assert isinstance(await offer(claims, article("part again", part, truncated=True)), Reject)
    assert isinstance(await offer(claims, article("whole")), Forward)
    assert (await offer(claims, article("whole again"))).record.duplicate_of == "whole"


async def test_a_forwarded_articles_sketch_is_found_by_its_id(state):
    await offer(claims_on(state), article("a"))
    assert await stored_sketch("a", Transaction(state)) == fingerprint(article("a")).sketch
    assert await stored_sketch("b", Transaction(state)) is None


async def test_an_article_takes_six_keys_that_all_expire(redis_url, prefix):
    settings = Settings(redis=redis_url, prefix=prefix)
    async with open_redis(settings) as state:
        before = set(await state.call("KEYS", f"{prefix}:*"))
        await offer(Claims(state, settings), article(text_id(BRIDGE)))
        keys = set(await state.call("KEYS", f"{prefix}:*")) - before
        # A receipt is reused from write to write, and is no article's.
        keys = {key for key in keys if b":receipt:" not in key}
        assert [await state.call("TTL", key) > 0 for key in keys] == [True] * 6


@pytest.mark.parametrize("limit", [None, 1])
async def test_later_reports_join_the_story_or_pass_its_limit(state, limit):
    claims, enricher = claims_on(state), load_enricher(Settings(max_per_story=limit))
    reports = [article("a"), article("b", BRIDGE_BY_ANOTHER)]
    first, second = [
        await offer(claims, each, pending=enricher.enrich(each).pending) for each in reports
    ]
    story = first.message.enrichment.story
    assert story.first
    if limit:
        assert second.record.reason == "same_story"
    else:
        assert second.message.enrichment.story == story.model_copy(update={"first": False})


async def test_any_pending_field_is_resolved_once_and_repeated_alike(state):
    class Serial(Pending):
        async def resolve(self, article_id, transaction):
            (last,) = await transaction.get(["serial"])
            transaction.writes.append(Put("serial", b"%d" % (number := int(last or 0) + 1)))
            return number

    claims, enricher = claims_on(state), Enricher({"serial": Step(lambda reading: Serial())})
    offered = [article("a"), article("a"), article("b", earnings("Norvane", 11))]
    outcomes = [await offer(claims, a, pending=enricher.enrich(a).pending) for a in offered]
    assert [each.message.enrichment.serial for each in outcomes] == [1, 1, 2]

"""Sketches that release 0.1.0 stored find copies until they expire, and then cost nothing."""

import base64
import random
import time

import pytest

from newsift_enricher.dedup.claims import open_claims
from newsift_shared.dates import DAY
from newsift_shared.runner.tally import Result, add_to_tally
from newsift_shared.settings import Settings
from newsift_shared.state import Put
from tests.upgrade import v1
from tools.fixtures import edits
from tools.fixtures.offers import article, original_of

FORWARDED = v1.rows("feed.jsonl")


@pytest.fixture
async def stored(state):
    for row in v1.rows("cluster/redis.jsonl"):
        if row["key"].startswith(("k:anchor:", "k:sketch:", "k:canonical:", "k:tally:")):
            value = row["text"].encode() if "text" in row else base64.b64decode(row["base64"])
            await state.apply([Put(row["key"].removeprefix("k:"), value)])
    return state


async def test_edited_copies_are_found_and_refilled_texts_are_not(stored):
    claims, rng = await open_claims(stored, Settings()), random.Random(0)
    for record in FORWARDED:
        for edit in (edits.syndicate, edits.restyle, edits.cut):
            copy = article("copy", edit(record["text"], rng))
            assert await original_of(claims, copy) == record["id"]
        assert await original_of(claims, article("b", edits.refill(record["text"], rng))) is None


async def test_another_lead_above_the_same_text_is_another_article(stored):
    claims, (_, *rest) = await open_claims(stored, Settings()), FORWARDED[0]["text"].split("\n")
    other = article("other", "\n".join(["A ferry ran aground in thick fog.", *rest]))
    assert await original_of(claims, other) is None


async def test_they_are_sought_for_one_window_from_the_upgrade(stored):
    first = await open_claims(stored, Settings(copy_window=3))
    assert first.v1_expiry == pytest.approx(time.time() + 4 * DAY, abs=600)
    assert (await open_claims(stored, Settings())).v1_expiry == first.v1_expiry


async def test_a_new_state_never_seeks_them(state):
    assert (await open_claims(state, Settings())).v1_expiry == 0
    await add_to_tally(state, "enricher", {Result("enricher", "forwarded"): 1})
    assert (await open_claims(state, Settings())).v1_expiry == 0

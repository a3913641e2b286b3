"""Story placement, on SQLite and on Redis."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsift_enricher.dedup import signature
from newsift_enricher.dedup import stories as stories_module
from newsift_enricher.dedup.signature import Signature
from newsift_enricher.dedup.stories import Stories
from newsift_enricher.enrichments import story
from newsift_enricher.enrichments.story import named_days
from newsift_enricher.nlp.embedding import normalize
from newsift_enricher.reading import Reading
from newsift_enricher.training.metrics import b_cubed, f1_by_label, pooled_f1, suppression
from newsift_shared.dates import DAY
from newsift_shared.settings import Settings
from tests.enricher.samples import (
    FINAL,
    FLOOD,
    FLOOD_ABROAD,
    FLOOD_AGAIN,
    OTHER_FLOOD,
    content,
    reading,
)


@pytest.fixture(scope="module")
def sign():
    step = story.load(Settings())
    return lambda sample, **more: step.run(Reading(content(sample, **more))).signature


def made_up(seed, codes):
    embedding = normalize(np.random.default_rng(seed).normal(size=192))
    words = dict.fromkeys(sorted(codes)[: signature.MAX_WORDS], len(codes) ** -0.5)
    return Signature(0, words, {}, {1: 1}, embedding, named_days(reading("On Monday.")))


@pytest.mark.parametrize("language", FLOOD_ABROAD)
async def test_one_event_is_one_story_across_languages(state, sign, language):
    stories = Stories(state, Settings())
    flood, *_ = [await stories.add(each[0], sign(each)) for each in (FLOOD, FINAL, OTHER_FLOOD)]
    abroad = await stories.add("abroad", sign(FLOOD_ABROAD[language], language=language))
    assert (abroad.id, abroad.first) == (flood.id, False)


async def test_fillings_of_one_template_are_different_stories(state, sign):
    stories = Stories(state, Settings())
    for firm in ("Norvane Foods", "Teldrick Steel", "Quillon Bank", "Ambrex Pharma", "Oskarn Air"):
        title = f"{firm} reports third-quarter earnings"
        text = (
            f"{firm} on Tuesday reported third-quarter net income of $41 million. The company said "
            f"it had a profit of 52 cents per share. {firm} posted revenue of $610 million."
        )
        assert (await stories.add(firm, sign((title, text)))).first


async def test_reports_of_one_event_share_a_story(state, sign):
    stories = Stories(state, Settings())
    samples = (FLOOD, FINAL, OTHER_FLOOD, FLOOD_AGAIN)
    placed = [await stories.add(sample[0], sign(sample)) for sample in samples]
    assert [each.first for each in placed] == [True, True, True, False]
    assert placed[3].id == placed[0].id
    assert (await stories.place("a third", sign(FLOOD))).size == 3
    assert await stories.add(FLOOD[0], sign(FLOOD)) == placed[0]


@pytest.mark.parametrize(("date", "joins"), [("2020-03-03", True), ("2020-03-09T08:00:00Z", False)])
async def test_a_story_closes_after_its_window(state, sign, date, joins):
    stories = Stories(state, Settings())
    await stories.add("a", sign(FLOOD, published_at="2020-03-01T10:00:00Z"))
    assert (await stories.add("b", sign(FLOOD_AGAIN, published_at=date))).first is not joins


async def test_of_two_replicas_only_one_founds_the_story(state, sign):
    stories = Stories(state, Settings())
    one, other = await stories.place("a", sign(FLOOD)), await stories.place("b", sign(FLOOD_AGAIN))
    assert one.story.first and other.story.first
    assert await state.apply(one.writes, one.expect)
    assert not await state.apply(other.writes, other.expect)
    assert (await stories.place("b", sign(FLOOD_AGAIN))).story.id == one.story.id


async def test_a_crowded_word_costs_a_bounded_amount_and_hides_no_story(state, monkeypatch):
    stories, first = Stories(state, Settings()), made_up(0, [0, 1, 2, 3])
    founded = await stories.add("first", first)
    for seed in range(1, 2 * stories_module.STORIES_PER_KEY):
        assert (
            await stories.add(str(seed), made_up(seed, [0, *range(seed * 4, seed * 4 + 3)]))
        ).first
    compared = []
    decode = Signature.decode
    monkeypatch.setattr(Signature, "decode", lambda value: compared.append(1) or decode(value))
    placement = await stories.place("late", replace(first, time=DAY))
    assert placement.story.id == founded.id
    assert len(compared) <= stories_module.STORIES_COMPARED
    assert all(write.ttl and len(write.value) < 2_000 for write in placement.writes)


@given(
    st.lists(st.sets(st.integers(0, 2**32 - 1), min_size=1, max_size=60), min_size=1, max_size=5)
)
def test_a_story_stays_small_and_survives_storage(reports):
    whole = made_up(0, reports[0])
    for seed, codes in enumerate(reports[1:]):
        whole = whole.joined_by(made_up(seed, codes))
    stored = Signature.decode(whole.encode())
    assert stored.reports == len(reports)
    assert len(stored.words) <= signature.MAX_WORDS
    assert whole.similarity(stored) == pytest.approx(whole.similarity(whole), abs=0.02)


def test_only_naming_another_weekday_counts_against_a_report():
    def dated(when):
        return replace(made_up(0, [1]), days=named_days(reading(f"It rained {when}.")))

    told = Signature.decode(dated("on Monday").joined_by(dated("late on Monday")).encode())
    same, none, both, other = (
        dated(when).similarity(told)
        for when in ("on Monday", "hard", "on Monday and Friday", "on Friday")
    )
    assert same == pytest.approx(none)
    assert none > both > other


def test_the_measures_of_grouping():
    assert b_cubed("aabb", "xxxy") == pytest.approx((2 / 3, 3 / 4, 12 / 17))
    assert list(suppression("aabc", "xxxy", 1).values()) == pytest.approx([1 / 2, 1 / 2, 1 / 3])


def test_f1_takes_any_number_of_labels():
    assert f1_by_label([["a"], ["a"], []], [["a", "z"], [], []]) == pytest.approx({"a": 2 / 3})
    assert f1_by_label([["a", "b"], ["b"]], [["b"], ["b"]]) == {"a": 0, "b": 1}
    assert f1_by_label([[]], [["a"]]) == {}
    assert (pooled_f1([{1, 2}, {3}], [{1}, {4}]), pooled_f1([[]], [[]])) == (0.4, 0)

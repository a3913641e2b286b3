"""Models that users trained with 0.1.0 answer as they did.

The tolerances allow for int8 encoders, which round differently on another CPU or after another
conversion. A close call may then fall the other way, so only clear ones must keep their label.
"""

import json

import pytest
from scipy.special import logit

from tests.support import json_lines, newsift
from tests.upgrade.v1 import V1, rows

LOG_ODDS_TOLERANCE = 0.4
SCORE_TOLERANCE = 0.08
CLEAR = 0.6


def then_and_now(command, *flags):
    stored = rows(f"answers/{command}.jsonl")
    table = "".join(json.dumps(each["row"]) + "\n" for each in stored)
    done = newsift(command, "-", "--models", V1 / "models", *flags, input=table)
    return list(zip([each["answer"] for each in stored], json_lines(done.stdout), strict=True))


@pytest.fixture(scope="module")
def enriched():
    pairs = then_and_now("enrich", "--bias-threshold", "0.35")
    return [(then, row["enrichment"], row["text"]) for then, row in pairs]


def test_relevance():
    for then, now in then_and_now("classify"):
        odds = logit(then["score"])
        assert logit(now["score"]) == pytest.approx(odds, abs=LOG_ODDS_TOLERANCE), now["title"]
        assert (now["threshold"], now["kind"]) == (then["threshold"], then["kind"])
        if abs(odds - logit(then["threshold"])) > LOG_ODDS_TOLERANCE:
            assert now["relevant"] == then["relevant"]


def assert_same_labels(pairs):
    assert [then is None for then, _ in pairs] == [now is None for _, now in pairs]
    answered = [(then, now) for then, now in pairs if then]
    for then, now in answered:
        assert now["score"] == pytest.approx(then["score"], abs=SCORE_TOLERANCE)
    clear = [(then["label"], now["label"]) for then, now in answered if then["score"] >= CLEAR]
    assert len(clear) >= 3
    assert [now for _, now in clear] == [then for then, _ in clear]


@pytest.mark.parametrize("field", ["category", "likely_author"])
def test_labels(enriched, field):
    assert_same_labels([(then[field], now[field]) for then, now, _ in enriched])


@pytest.mark.parametrize("field", ["sentiment", "emotion"])
def test_tone(enriched, field):
    """Only a text of one sentence has the same summary, however summaries come to be chosen."""
    assert_same_labels(
        [
            (then[field][part], now[field][part])
            for then, now, text in enriched
            for part in ("headline", "summary")
            if part == "headline" or sum(map(text.count, ".!?")) == 1
        ]
    )


def test_bias(enriched):
    clear = []
    # The last three rows are nonsense in a writer's style, with no clear sentences.
    for then, now, _ in enriched[:-3]:
        old, new = ({(s["start"], s["end"]): s for s in each["bias"]} for each in (then, now))
        for place in old.keys() | new.keys():
            if max(each[place]["score"] for each in (old, new) if place in each) >= CLEAR:
                clear.append((old.get(place), new.get(place)))
    assert len(clear) >= 3
    for old, new in clear:
        assert new["types"] == old["types"]
        assert new["score"] == pytest.approx(old["score"], abs=SCORE_TOLERANCE)


def test_topics(enriched):
    """Football, interest rates and illness each have a topic; the other rows fit none."""
    topics = [
        (then["topic"], now["topic"]) for then, now, _ in map(enriched.__getitem__, (0, 2, 3))
    ]
    assert [now for _, now in topics] == [then for then, _ in topics]
    assert len({then["id"] for then, _ in topics}) == 3

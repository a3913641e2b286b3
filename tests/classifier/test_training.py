from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsift_classifier.features.forms import reduced
from newsift_classifier.thresholds import pick_thresholds
from newsift_classifier.training.adapt import OWN_GROUP, adapt
from newsift_classifier.training.examples import RelevanceExample, RelevanceLabel, assign_folds
from newsift_classifier.training.from_scratch import train
from newsift_classifier.training.svm import DRAWS, deal_folds
from newsift_classifier.weights import load_weights, save_weights
from newsift_shared.errors import NewsiftError
from tests.classifier.samples import written


def noise(articles):
    """Stands in for the encoder, which these tests of fitting do not need."""
    return np.array([np.random.default_rng(len(a.text)).normal(size=8) for a in articles], "f4")


def examples(**counts):
    return [
        RelevanceExample(RelevanceLabel(kind == "news", f"site{number % 30}", kind), article)
        for kind, count in counts.items()
        for number, article in enumerate(written(kind, count))
    ]


def using(model, weights):
    return replace(model, weights=weights, thresholds=pick_thresholds(weights.negatives, 0.01))


@given(st.lists(st.sampled_from("abcdefgh"), min_size=5).filter(lambda s: len(set(s)) >= 5))
def test_a_site_is_in_one_fold(sites):
    folds = assign_folds(sites, 5)
    assert len(set(zip(sites, folds, strict=True))) == len(set(sites))
    assert set(folds) == set(range(5))


@given(st.lists(st.sampled_from("abcdefghijkl"), min_size=30).filter(lambda s: len(set(s)) >= 10))
def test_each_draw_leaves_a_site_out_once_and_whole(sites):
    left_out = deal_folds(sites)
    assert (left_out.sum(axis=0) == DRAWS).all()
    assert not left_out[-1].any()
    assert (left_out == left_out[:, [sites.index(site) for site in sites]]).all()


def test_a_new_model_learns_and_survives_its_file(model, tmp_path):
    refused = [RelevanceExample(RelevanceLabel(False, "site1", language="en"), None)] * 3
    trained = train(examples(news=60, opinion=60, evergreen=60) + refused, noise)
    weights, _ = load_weights(save_weights(trained.weights, tmp_path))
    assert len(weights.negatives["without title"]["news sites"]) == 123
    learnt = replace(using(model, weights), embed=lambda article: noise([article])[0])
    for kind in ("news", "opinion", "evergreen"):
        verdict = learnt.judge(written(kind, seed=99)[0])
        assert verdict.relevance.kind == kind
        assert (verdict.relevance.score > 0.5) == (kind == "news")


def test_stored_scores_are_out_of_fold():
    """Labels that only a site's own words predict cannot be learnt from other sites."""
    chance, made = np.random.default_rng(0), []
    for site in range(60):
        name, relevant = "".join(chance.choice(list("abcdefgh"), 9)), bool(site % 2)
        page = written("news")[0].model_copy(update={"title": name, "text": f"{name} " * 50})
        made += [RelevanceExample(RelevanceLabel(relevant, name), page)] * 5
    scores = train(made, noise).scores["page"]
    news = np.array([each.label.relevant for each in made])
    assert scores[news].mean() - scores[~news].mean() < 0.3


def test_too_few_labels_are_refused(model):
    with pytest.raises(NewsiftError, match="Leave out --from-scratch"):
        train(examples(news=10, opinion=10), noise)
    with pytest.raises(NewsiftError, match="at least 5"):
        adapt(model, [])


@pytest.fixture(scope="module")
def scored(model):
    kinds = ("news", "sport", "opinion")
    return {kind: [model.score_fully(each) for each in written(kind, 10)] for kind in kinds}


def labelled(scored, relevant, copies=1, **more):
    return [
        (RelevanceLabel(relevant, f"site{number}", **more), scores)
        for number, scores in enumerate(scored * copies)
    ]


def test_a_few_labels_teach_it_to_leave_out_sport(model, scored, site):
    [sport], [news] = written("sport", seed=99), written("news", seed=99)
    adapted = adapt(model, labelled(scored["sport"], False) + labelled(scored["news"], True))
    assert adapted.before == [True] * 20
    assert adapted.after == [False] * 10 + [True] * 10
    assert OWN_GROUP not in adapted.weights.negatives["page"]
    taught = using(model, adapted.weights)
    assert [taught.judge(each).relevant for each in (sport, news, site[0][1])] == [0, 1, 1]


def test_labels_on_blurbs_adapt_the_blurbs_svm(model):
    def blurbs(kind, count, seed=0):
        return [reduced(each, "blurb without URL") for each in written(kind, count, seed)]

    adapted = adapt(model, labelled(list(map(model.score_fully, blurbs("news", 10))), False))
    [unseen] = blurbs("news", 1, 99)
    assert model.judge(unseen).relevant
    assert not using(model, adapted.weights).judge(unseen).relevant
    assert np.isfinite(adapted.weights.doubt).all()


def test_a_row_under_a_home_page_is_learned_as_it_is_judged(model):
    row = reduced(written("news")[0], "blurb without URL")
    bare, listed = map(model.score_fully, (row, row.replace(url="https://example.com/")))
    assert (listed.form, listed.full) == (bare.form, bare.full)


def test_corrections_in_one_direction_do_not_loosen_the_filter(model, scored):
    missed = [replace(each, quick=0.0, full=0.0) for each in scored["news"]]
    adapted = adapt(model, labelled(missed, True, corrected=True))
    anchors, old, new = model.weights.anchors, model.weights.full, adapted.weights.full
    moved = anchors.dense @ (new.dense - old.dense)[:, 0] + (new.bias - old.bias)[0]
    before, after = (np.sort(o[~anchors.news])[-20:] for o in (anchors.odds, anchors.odds + moved))
    assert sum(adapted.after) > sum(adapted.before)
    assert after.mean() < before.mean() + 0.1


@pytest.mark.parametrize("corrected", [False, True])
def test_only_a_fair_sample_measures_the_budget(model, scored, corrected):
    adapted = adapt(model, labelled(scored["opinion"], False, 10, corrected=corrected))
    assert (OWN_GROUP in adapted.weights.negatives["row"]) != corrected
    assert adapted.fair_negatives == (0 if corrected else 100)


def test_labels_can_count_a_whole_kind_as_news(model, scored):
    adapted = adapt(model, labelled(scored["opinion"], True, 2))
    assert adapted.redefined == ["opinion"]
    column, recipe = written("opinion", seed=99) + written("evergreen")
    assert [using(model, adapted.weights).judge(a).relevant for a in (column, recipe)] == [1, 0]

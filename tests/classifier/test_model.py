import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsift_classifier.features.forms import BLURBS, SHORT, WHOLE, form_of, reduced
from newsift_classifier.features.signs import signs
from newsift_classifier.languages import Familiarity
from newsift_classifier.model import SHIPPED, load_relevance
from newsift_classifier.service import open_stage
from newsift_classifier.weights import save_weights
from newsift_shared.errors import NewsiftError
from newsift_shared.messages.page_features import PageFeatures
from newsift_shared.ml.model_files import load_model, save_model
from newsift_shared.runner.stage import Forward, Reject
from newsift_shared.settings import Settings
from tests.classifier.samples import ABROAD, GERMAN_NEWS, GERMAN_OPINION, article, written

MAIN = Familiarity.MAIN
PAGE_KEYS = [("page", each) for each in Familiarity]
NEWS_KINDS = ("news", "syndicated copy")


@pytest.fixture(scope="module")
def encoding(model):
    """The shipped model, in doubt about every page."""
    return replace(model, weights=replace(model.weights, doubt=(-math.inf, math.inf)))


@pytest.mark.parametrize("form", WHOLE)
def test_only_the_sample_sites_news_passes_in_any_form(model, site, form):
    for kind, page in site:
        poorer = reduced(page, form)
        verdict = model.judge(poorer)
        assert form_of(poorer) == form or kind == "video"
        assert verdict.relevant == (kind in NEWS_KINDS), (page.url, verdict)
        assert verdict.relevance.threshold == model.thresholds[form_of(poorer), MAIN]


@pytest.mark.parametrize("form", SHORT)
def test_a_short_row_has_its_own_svm_and_threshold(model, site, form):
    passed = {True: [], False: []}
    for kind, page in site:
        verdict = model.judge(blurb := reduced(page, form))
        assert form_of(blurb) == form or kind == "video"
        assert verdict.relevance.threshold == model.thresholds[form_of(blurb), MAIN]
        # A video's blurb is a report's, once the address is gone.
        if kind != "video":
            passed[kind in NEWS_KINDS].append(verdict.relevant)
    assert any(passed[True])
    assert not any(passed[False])


def test_the_full_svm_agrees_and_names_the_kinds(encoding, site):
    named = {"editorial": "opinion", "recipe": "evergreen", "video": "media"}
    for kind, page in site:
        verdict = encoding.judge(page)
        assert verdict.encoded
        assert verdict.relevant == (kind in NEWS_KINDS)
        assert verdict.relevance.kind == named.get(kind, "news")


def test_german(model):
    news, opinion = map(model.judge, [article(*GERMAN_NEWS), article(*GERMAN_OPINION)])
    assert news.relevant
    assert opinion.reason == "not_news"


@pytest.mark.parametrize("language", ABROAD)
def test_the_encoder_judges_other_languages(model, language):
    news, opinion = (model.judge(article(*each, language=language)) for each in ABROAD[language])
    assert news.relevant and news.encoded
    assert opinion.reason == "not_news"


def test_a_less_familiar_language_never_gets_a_lower_threshold(model):
    [report] = written("news")
    verdicts = [model.judge(report.replace(language=each)) for each in ("en", "fr", "sw", None)]
    main, trained, unseen, unknown = (each.relevance.threshold for each in verdicts)
    assert main <= trained <= unseen == unknown
    assert main < unseen
    assert [each.encoded for each in verdicts] == [False, True, True, True]


def test_clear_pages_are_not_encoded(model, site):
    assert sum(model.judge(page).encoded for _, page in site) <= 3


async def test_a_verdict_does_not_depend_on_its_batch(model, site):
    """Padding or a shared int8 scale would move the scores of the texts that are encoded."""
    articles = [reduced(page, form) for _, page in site for form in (WHOLE[0], *BLURBS)]
    assert sum(model.judge(each).encoded for each in articles) > len(articles) / 2

    async def verdicts(batches):
        async with open_stage(Settings(), None) as stage:
            outcomes = [each for batch in batches for each in await stage.process(batch)]
        return [
            (each.message if isinstance(each, Forward) else each.record.article).relevance
            for each in outcomes
        ]

    alone = await verdicts([[each] for each in articles])
    assert len({each.score for each in alone}) > len(articles) / 2
    assert await verdicts([articles]) == alone
    assert await verdicts([articles[:6:-1], articles[6::-1]]) == alone[::-1]


def test_a_video_pages_blurb_does_not_pass_though_it_reads_like_news(model):
    [report] = written("news")
    blurb = {
        "text": report.text.partition("\n")[0],
        "url": "https://news.example/news/video/fire-destroys-warehouse-1234",
        "page": PageFeatures(links=150, players=1, og_type="article"),
    }
    assert model.judge(report).relevant
    assert not model.judge(report.model_copy(update=blurb)).relevant


def test_a_huge_count_does_not_decide(model, site):
    editorial = next(page for kind, page in site if kind == "editorial")
    for name in ("links", "images", "headings", "time_tags", "forms", "article_tags"):
        odd = editorial.page.model_copy(update={name: 10**12})
        assert not model.judge(editorial.model_copy(update={"page": odd})).relevant


@settings(max_examples=40)
@given(st.none() | st.text(), st.text(), st.none() | st.text(max_size=40).map("http://".__add__))
def test_noise_gets_a_score_and_never_passes(encoding, title, text, url):
    verdict = encoding.explain(article(title, text, url=url)).verdict
    assert 0 <= verdict.relevance.score < verdict.relevance.threshold


@pytest.mark.parametrize(
    ("title", "path", "filed"),
    [
        ("Rates should fall", "/opinion/2026/rates-should-fall", True),
        ("Kommentar: Die Zinsen müssen sinken", "/wirtschaft/zinsen-123", True),
        ("Rates should fall | Editorial", "/a/123", True),
        ("【社説】金利を下げよ", "/a/123", True),
        ("Ставки пора снизить", "/мнения/123", True),
        ("央行官员发表评论称利率将保持稳定", "/a/123", False),
        ("Court issues opinion on rates", "/law/court-issues-opinion-on-rates", False),
    ],
)
def test_a_label_counts_as_a_section_but_a_headline_does_not(title, path, filed):
    found = signs(article(title, "Text.", url=f"https://opinion.example{path}"))
    assert found["filed under opinion"] is filed


@pytest.mark.parametrize(
    ("path", "front"),
    [("/world/europe/", True), ("/view.php?id=7", False), ("/news/storm-hits-port", False)],
)
def test_a_slug_or_a_number_names_a_story(path, front):
    found = signs(article("Title", "Text.", url=f"https://news24.example{path}"))
    assert found["an address that names no story"] is front


def test_an_explanation_names_what_decided(model, encoding, site):
    editorial = next(page for kind, page in site if kind == "editorial")
    explanation = model.explain(editorial)
    assert explanation.verdict == model.judge(editorial)
    assert explanation.weighed_against[0].name == "filed under opinion: yes"
    assert all(factor.weight > 0 for factor in explanation.weighed_for)
    assert "how the opening reads" in [f.name for f in encoding.explain(site[0][1]).weighed_for]


def test_settings_tighten_the_feed(model):
    [report] = written("news")
    for flags, reason in [
        ({"languages": "de,fr"}, "language"),
        ({"languages": "EN-us"}, None),
        ({"reject_kinds": "news"}, "kind"),
        ({"reject_kinds": "release,analysis"}, None),
    ]:
        assert replace(model, settings=Settings(**flags)).judge(report).reason == reason
    strict, loose = (load_relevance(Settings(max_false_positive_rate=r)) for r in (0.002, 0.05))
    assert all(strict.thresholds[k] > model.thresholds[k] > loose.thresholds[k] for k in PAGE_KEYS)


async def test_the_stage_forwards_news_and_keeps_what_it_rejects(model):
    report, column = written("news") + written("opinion")
    async with open_stage(Settings(), None) as stage:
        forwarded, rejected = await stage.process([stage.parse(report.encode()), column])
    assert isinstance(forwarded, Forward)
    assert forwarded.message.relevance.model == model.version
    assert isinstance(rejected, Reject)
    assert (rejected.record.reason, rejected.record.article.text) == ("not_news", column.text)


@pytest.mark.parametrize("damage", ["cut", "old", "incomplete", "nan"])
async def test_the_stage_refuses_to_start_with_a_bad_model(model, tmp_path, damage):
    path, good = tmp_path / "relevance.safetensors", load_model(SHIPPED / "relevance.safetensors")
    if damage == "cut":
        path.write_bytes((SHIPPED / path.name).read_bytes()[:100_000])
    elif damage == "nan":
        quick = replace(model.weights.quick, bias=model.weights.quick.bias * np.nan)
        save_weights(replace(model.weights, quick=quick), tmp_path)
    else:
        save_model(tmp_path, "relevance", {"features": 0} if damage == "old" else good.header, {})
    with pytest.raises(NewsiftError, match=r"relevance\.safetensors"):
        async with open_stage(Settings(models=tmp_path), None):
            pytest.fail("The stage started.")

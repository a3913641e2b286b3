"""The shipped enrichments, with their real encoders."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsift_classifier.model import SHIPPED as RELEVANCE
from newsift_enricher.enrichments.bias import open_bias_model
from newsift_enricher.pipeline import BUILT_IN, Enricher, load_enricher
from newsift_enricher.reading import Reading
from newsift_enricher.step import Step
from newsift_enricher.weights import SHIPPED, shipped_model
from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages.enrichment import Enrichment
from newsift_shared.ml.encoders.store import STUDENTS
from newsift_shared.settings import Settings
from tests.enricher.samples import FINAL, FLOOD, FLOOD_ABROAD, GERMAN, OTHER_FLOOD, content

RANT = "The senator's disgraceful, cynical scheme is yet another shameless betrayal of voters."


@pytest.fixture(scope="module")
def enricher():
    return load_enricher(Settings())


def enrich(enricher, *sample, **more):
    enrichment, failed, _ = enricher.enrich(content(sample, **more))
    assert failed == []
    return enrichment


def test_a_report_gets_every_field(enricher):
    flood = enrich(enricher, *FLOOD)
    assert flood.summary.startswith("At least 12 people died")
    assert flood.category.label == "disaster"
    assert flood.sentiment.headline.label == flood.sentiment.summary.label == "negative"
    assert flood.emotion.headline.label in ("sadness", "fear")
    assert flood.bias == []
    names = {(entity.text, entity.type) for entity in flood.entities}
    assert names >= {
        ("Joana Teles", "person"),
        ("Portugal", "place"),
        ("Red Cross", "organisation"),
    }
    assert "Kessa River" in flood.keywords
    assert flood.topic is flood.likely_author is None


def test_a_headline_alone_is_enough(enricher):
    final = enrich(enricher, FINAL[0], "")
    assert final.category.label == "sport"
    assert (final.sentiment.headline.label, final.emotion.headline.label) == ("positive", "joy")
    assert final.summary is final.sentiment.summary is final.bias is None


@pytest.mark.parametrize(
    ("language", "country"), [("es", "Portugal"), ("ru", "Португал"), ("zh", "葡萄牙")]
)
def test_other_languages_get_every_field_but_bias(enricher, language, country):
    flood = enrich(enricher, *FLOOD_ABROAD[language], language=language)
    assert flood.category.label == "disaster"
    assert flood.sentiment.headline.label == flood.sentiment.summary.label == "negative"
    assert flood.emotion.headline.label in ("sadness", "fear")
    assert any(e.text.startswith(country) and e.type == "place" for e in flood.entities)
    assert any(keyword.startswith(country) for keyword in flood.keywords)
    assert flood.summary.startswith(FLOOD_ABROAD[language][1][:20])
    assert flood.bias is None


def test_a_language_that_is_not_offered_gets_null(enricher):
    unknown = enricher.enrich(content(GERMAN, "sw"))
    assert unknown.enrichment.model_dump(exclude_none=True).keys() == {"summary"}
    assert unknown.pending == {}
    assert enrich(enricher, *FLOOD, language=None) == Enrichment()


def test_bias_points_at_the_writers_own_sentence(enricher):
    text = f"  The bill passed on Monday by 52 votes to 48.\n\n{RANT} It takes effect in May."
    (span,) = enrich(enricher, None, text).bias
    assert text[span.start : span.end] == RANT
    assert "content" in span.types


def test_every_rant_is_flagged_however_many(enricher):
    rants = [RANT.replace("senator", who) for who in ("mayor", "governor", "minister", "party")]
    assert len(enrich(enricher, None, " ".join(rants)).bias) == len(rants)


def test_a_rant_is_found_late_in_a_long_report(enricher):
    text = " ".join(f"The committee met for {n} hours on the budget." for n in range(2, 120))
    (span,) = enrich(enricher, None, f"{text} {RANT}").bias
    assert span.start == len(text) + 1


def test_a_lower_threshold_reads_further_and_keeps_every_flag():
    model = open_bias_model(shipped_model("bias"), Settings())
    article = Reading(content((None, f"{FLOOD[1]}\n{RANT}")))
    (rant,) = model.spans(article, 0.9)
    everything = model.spans(article, 1e-6)
    assert rant.start in [span.start for span in everything]
    assert len(everything) > 2


@pytest.mark.parametrize(
    ("kind", "slanted", "plain"),
    [
        (
            "corporate",
            "The superb new blender is the finest on the market and a joy for any cook to own.",
            "The new blender costs $89 and goes on sale in June.",
        ),
        (
            "demographic",
            "Like all foreigners, they are too lazy to learn a proper trade.",
            "Foreign workers hold 12 percent of the jobs in the trade.",
        ),
        (
            "false_balance",
            "Engineers and psychics differ on the leak, and both have equally good evidence.",
            "The two engineers disagree about the cause of the leak.",
        ),
        (
            "undue_weight",
            "A single late ferry proves that the whole transport system has collapsed.",
            "The morning ferry left 20 minutes late.",
        ),
        (
            "ventriloquism",
            "Many say that the harbour master is an incompetent who should have quit long ago.",
            "The harbour master will retire in May.",
        ),
    ],
)
def test_a_type_is_told_by_slant_and_not_by_subject(enricher, kind, slanted, plain):
    (span,) = enrich(enricher, None, f"{slanted} {plain}").bias
    assert (span.start, kind in span.types) == (0, True)


def test_a_quoted_rant_is_not_bias(enricher):
    assert enrich(enricher, None, f"Her rival was blunt. “{RANT} {RANT}”").bias == []


def test_names_come_whole_once_and_without_titles(enricher):
    lead = "Sen. Maria Okafor met Rep. Tom Lindqvist at the U.N. in Geneva on Monday."
    names = [each.text for each in enrich(enricher, "Okafor visits Geneva", lead).entities]
    assert set(names) == {"Maria Okafor", "Tom Lindqvist", "U.N.", "Geneva"}


def test_entities_cover_the_whole_article_and_the_main_party_comes_first(enricher):
    filler = " ".join(f"The talks went on for {n} hours." for n in range(2, 30))
    text = (
        f"Maria Okafor resigned on Monday. {filler} Okafor said she was tired. "
        "The World Bank thanked Okafor for her work."
    )
    first, *others = enrich(enricher, "Okafor resigns", text).entities
    assert (first.text, first.type, first.count) == ("Maria Okafor", "person", 4)
    assert [(each.text, each.count) for each in others] == [("World Bank", 1)]
    assert 1 >= first.salience > others[0].salience > 0


def test_a_summary_states_the_event_that_the_headline_names(enricher):
    text = (
        "Children opened their presents under a tree in the camp. Some had walked for days. "
        "Snow lay on the tents. The Security Council adopted a resolution on Friday that demands "
        "aid for the region. Two of its fifteen members abstained from the vote."
    )
    summary = enrich(enricher, "Security Council adopts resolution on aid", text).summary
    assert summary.startswith("The Security Council adopted")


def test_a_denial_is_not_bias(enricher):
    assert enrich(enricher, None, "The label has twice denied doing anything wrong.").bias == []


def test_a_result_depends_on_its_article_alone(enricher):
    samples = [FLOOD, FINAL, OTHER_FLOOD]
    alone = [enrich(enricher, *sample) for sample in samples]
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(lambda each: enrich(enricher, *each), samples[::-1])) == alone[::-1]


@settings(max_examples=30)
@given(st.none() | st.text(max_size=30), st.text(max_size=100))
def test_no_text_makes_an_enrichment_fail(enricher, title, text):
    for span in enrich(enricher, title, text).bias or ():
        assert 0 <= span.start < span.end <= len(text)


@pytest.mark.parametrize("piece", ["a", "A. ", '"', "Ab ", "‘a ", ", x said", "-\n", "A-", "“a” “"])
def test_the_longest_and_dullest_texts_are_enriched(enricher, piece):
    enrichment = enrich(enricher, (piece * 1000)[:1000], piece * 100_000)
    assert len(enrichment.model_dump_json()) < 10_000


@pytest.mark.parametrize(
    "run", [lambda _: 1 / 0, lambda _: object(), lambda _: float("nan"), lambda _: "x" * 40_000]
)
def test_a_failure_costs_only_its_own_field(run):
    steps = {"broken": Step(run), "summary": Step(lambda reading: reading.summary)}
    enrichment, failed, _ = Enricher(steps).enrich(content(FLOOD))
    assert (failed, enrichment.broken) == (["broken"], None)
    assert enrichment.summary


def test_enrichments_can_be_switched_off():
    assert load_enricher(Settings(skip_enrichments="all")).versions == {}
    others = [name for name in BUILT_IN if name != "keywords"]
    assert load_enricher(Settings(skip_enrichments=others)).versions.keys() == {"keywords"}
    with pytest.raises(NewsiftError, match="no enrichment 'bais'"):
        load_enricher(Settings(skip_enrichments="bais"))
    with pytest.raises(NewsiftError, match="needs the story"):
        load_enricher(Settings(skip_enrichments="story", max_per_story=1))


def test_the_shipped_weights_stay_small():
    sizes = [
        path.stat().st_size for each in (SHIPPED, STUDENTS, RELEVANCE) for path in each.iterdir()
    ]
    assert sum(sizes) < 90 * MEGABYTE
    assert max(sizes) < 50 * MEGABYTE


@pytest.mark.parametrize(
    ("language", "text", "name"),
    [
        ("en", "President Miguel Ortiz-Canel spoke in Havana on Monday.", "Miguel Ortiz-Canel"),
        ("es", "El Banco de España subió ayer sus previsiones.", "Banco de España"),
        ("zh", "中国的出口在五月继续增长。", "中国"),
        ("ko", "회의는 어제 서울에서 열렸다.", "서울"),
    ],
)
def test_a_name_has_all_its_parts_and_no_particle(enricher, language, text, name):
    assert name in [each.text for each in enrich(enricher, None, text, language=language).entities]

"""Hugging Face models in place of the shipped ones."""

import pytest

from newsift_enricher.pipeline import load_enricher
from newsift_enricher.weights import shipped_model
from newsift_shared.errors import NewsiftError
from newsift_shared.settings import Settings
from tests.enricher.samples import FLOOD, GERMAN, content

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def test_named_models_fill_their_fields():
    enricher = load_enricher(
        Settings(
            sentiment_model=CLASSIFIER,
            emotion_model=CLASSIFIER,
            entities_model="dslim/distilbert-NER",
            summary_model="google-t5/t5-small",
            skip_enrichments="category,bias,story,keywords",
        )
    )
    flood, failed, _ = enricher.enrich(content(FLOOD))
    assert failed == []
    assert flood.sentiment.headline.label == flood.emotion.headline.label == "negative"
    assert "Joana Teles" in [entity.text for entity in flood.entities]
    assert "Valbrenta" in flood.summary or "Kessa" in flood.summary
    assert enricher.versions["summary"] == "google-t5/t5-small"
    # The shipped models answer in the languages that the named ones do not know.
    german = enricher.enrich(content(GERMAN, "de")).enrichment
    assert german.emotion.headline.label in shipped_model("emotion").header["labels"]
    assert german.summary.startswith("Der Stadtrat")


def test_a_language_may_be_written_in_any_case():
    assert Settings(model_languages="EN,de-AT").model_languages == ["en", "de"]


@pytest.mark.parametrize("name", ["sentence-transformers/all-MiniLM-L6-v2", "/no/such/folder"])
def test_a_model_that_cannot_do_the_job_is_refused(name):
    with pytest.raises(NewsiftError, match="for sentiment"):
        load_enricher(Settings(sentiment_model=name, skip_enrichments="category"))

"""The `summary` field: extracted sentences, or what the user's own model writes."""

from newsift_enricher.nlp import hub_models
from newsift_enricher.step import Step, by_language
from newsift_enricher.weights import shipped_model
from newsift_shared.settings import Settings


def load(settings: Settings) -> Step:
    extracted = Step(
        lambda reading: (reading.content.language and reading.summary) or None,
        languages=None,
        version=shipped_model("summary").version,
    )
    if not (name := settings.summary_model):
        return extracted
    write = hub_models.load_summariser(name)
    written = Step(
        lambda reading: write(" ".join(sentence.text for sentence in reading.prose)) or None,
        settings.model_languages,
        name,
    )
    return by_language([written, extracted])

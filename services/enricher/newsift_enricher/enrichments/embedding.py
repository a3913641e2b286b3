"""The `embedding` field: a vector for the headline and the text, from the user's own model."""

from newsift_enricher.step import Step
from newsift_shared.settings import Settings


def load(settings: Settings) -> Step | None:
    if not settings.embedding_model:
        return None
    from newsift_enricher.nlp.sentence_models import load_sentence_model

    model = load_sentence_model(settings.embedding_model)
    return Step(lambda reading: model.embed([reading.whole])[0], None, settings.embedding_model)

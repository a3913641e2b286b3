"""The `sentiment` and `emotion` fields, each of the headline and of the summary."""

from collections.abc import Callable

from newsift_enricher.nlp import hub_models
from newsift_enricher.nlp.text_classifier import Classifier, load_classifier
from newsift_enricher.nlp.words import has_words
from newsift_enricher.reading import Reading
from newsift_enricher.step import Step, by_language
from newsift_enricher.weights import models_of
from newsift_shared.messages.enrichment import Label, Tone
from newsift_shared.settings import Settings


def load_sentiment(settings: Settings) -> Step:
    return _load("sentiment", settings.sentiment_model, settings)


def load_emotion(settings: Settings) -> Step:
    return _load("emotion", settings.emotion_model, settings)


def _load(kind: str, hub_name: str | None, settings: Settings) -> Step:
    steps = [_step(load_classifier(file, settings)) for file in models_of(kind, settings)]
    if hub_name:
        label = hub_models.load_labeller(hub_name, kind)
        own = Step(lambda reading: _tone(reading, label), settings.model_languages, hub_name)
        steps.insert(0, own)
    return by_language(steps)


def _step(model: Classifier) -> Step:
    return Step(
        lambda reading: _tone(reading, lambda text: model.label(model.scores(reading, text))),
        model.languages,
        model.file.version,
    )


def _tone(reading: Reading, label: Callable[[str], Label]) -> Tone | None:
    parts = reading.title, reading.summary
    headline, summary = (label(part) if has_words(part) else None for part in parts)
    return Tone(headline=headline, summary=summary) if headline or summary else None

"""The `category` field: one of the 17 IPTC top-level topics, or of the user's own labels."""

from functools import partial

import numpy as np

from newsift_enricher.nlp.text_classifier import Classifier, load_classifier
from newsift_enricher.nlp.words import has_words
from newsift_enricher.reading import Reading
from newsift_enricher.step import Step, by_language
from newsift_enricher.weights import models_of
from newsift_shared.messages.enrichment import Label
from newsift_shared.settings import Settings


def load(settings: Settings) -> Step:
    models = (load_classifier(file, settings) for file in models_of("category", settings))
    return by_language(
        [Step(partial(category_of, each), each.languages, each.file.version) for each in models]
    )


def category_of(model: Classifier, reading: Reading) -> Label | None:
    # A model reads what it was trained on: whole rows, or headlines and leads.
    whole = model.file.header["reads_whole"]
    parts = [reading.whole] if whole else [reading.title, reading.summary]
    scores = [model.scores(reading, part) for part in parts if has_words(part)]
    return model.label(np.mean(scores, axis=0)) if scores else None

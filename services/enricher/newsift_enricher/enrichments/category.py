"""The `category` field: one of the 17 IPTC top-level topics, or of the user's own labels."""

import numpy as np

from newsift_enricher.nlp.text_classifier import Classifier, load_classifier
from newsift_enricher.nlp.words import has_words
from newsift_enricher.reading import Reading
from newsift_enricher.step import Step
from newsift_enricher.weights import chosen_model
from newsift_shared.messages.enrichment import Label
from newsift_shared.settings import Settings


def load(settings: Settings) -> Step:
    model = load_classifier(chosen_model("category", settings), settings)
    return Step(lambda reading: category_of(reading, model), model.languages, model.file.version)


def category_of(reading: Reading, model: Classifier) -> Label | None:
    # A model reads what it was trained on: whole rows, or headlines and leads.
    whole = model.file.header["reads_whole"]
    parts = [reading.whole] if whole else [reading.title, reading.summary]
    scores = [model.scores(reading, part) for part in parts if has_words(part)]
    return model.label(np.mean(scores, axis=0)) if scores else None

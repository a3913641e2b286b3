"""The `keywords` field: the tagger's names and key terms, ranked by logistic regression.

The ranker has learned which of them publishers choose as their pages' tags.
"""

from math import log, log1p

import numpy as np

from newsift_enricher.nlp.names import ORGANISATION, OTHER, PERSON, PLACE, TERM, Name, find_names
from newsift_enricher.nlp.tagging import load_tagger
from newsift_enricher.nlp.words import has_words
from newsift_enricher.reading import Reading
from newsift_enricher.step import Step
from newsift_enricher.weights import shipped_model
from newsift_shared.settings import Settings

MAX_KEYWORDS, MIN_KEYWORDS = 8, 3
# Past the first few, a candidate must be this likely to be a tag.
MIN_PROBABILITY = 0.04


def load(settings: Settings) -> Step:
    tagger, file = load_tagger(settings), shipped_model("keywords")
    least = log(MIN_PROBABILITY / (1 - MIN_PROBABILITY))

    def keywords_of(reading: Reading) -> list[str] | None:
        if not has_words(reading.whole):
            return None
        names = [name for name in reading.once(find_names, tagger) if name.is_trusted]
        scores = [np.dot(features(name), file.arrays["weights"]) for name in names]
        ranked = sorted(zip(scores, names, strict=True), key=lambda pair: -pair[0])
        return [
            name.text
            for place, (score, name) in enumerate(ranked[:MAX_KEYWORDS])
            if score >= least or place < MIN_KEYWORDS
        ]

    return Step(keywords_of, shipped_model("entities").header["languages"], file.version)


def features(name: Name) -> list[float]:
    return [
        *(name.type == kind for kind in (PERSON, ORGANISATION, PLACE, OTHER, TERM)),
        log(name.count),
        name.count == 1,
        name.in_title,
        log1p(name.first),
        name.score,
        name.score * (name.type == TERM),
    ]

"""The `story` field."""

import numpy as np

from newsift_enricher.dedup.signature import (
    Signature,
    _time_of,
    mean_vector,
    named_days,
    telling_words,
)
from newsift_enricher.nlp.embedding import CLOSE, load_embedder, unit
from newsift_enricher.reading import Reading
from newsift_enricher.step import Step
from newsift_enricher.weights import shipped_model
from newsift_shared.settings import Settings


def load(settings: Settings) -> Step:
    embedder, file = load_embedder(CLOSE, settings), shipped_model("story")
    centre, axes = file.arrays["centre"], file.arrays["axes"].astype(np.float32)

    def signature_of(reading: Reading) -> Signature | None:
        if not (words := telling_words(reading)):
            return None
        meaning = unit((mean_vector(reading, embedder) - centre) @ axes)
        return Signature(_time_of(reading.content), words, meaning, named_days(reading))

    return Step(signature_of, version=file.version)

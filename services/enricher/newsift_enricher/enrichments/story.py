"""The `story` field."""

import numpy as np

from newsift_enricher.dedup.signature import (
    Signature,
    mean_vector,
    named_days,
    report_time,
    term_weights,
)
from newsift_enricher.nlp.embedding import E5, load_embedder, normalize
from newsift_enricher.reading import Reading
from newsift_enricher.step import Step
from newsift_enricher.weights import shipped_model
from newsift_shared.settings import Settings


def load(settings: Settings) -> Step:
    embedder, file = load_embedder(E5, settings), shipped_model("story")
    centre, axes = file.arrays["centre"], file.arrays["axes"].astype(np.float32)

    def signature_of(reading: Reading) -> Signature | None:
        if not (words := term_weights(reading)):
            return None
        embedding = normalize((mean_vector(reading, embedder) - centre) @ axes)
        return Signature(report_time(reading.content), words, embedding, named_days(reading))

    return Step(signature_of, version=file.version)

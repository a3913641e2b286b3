"""Matching by meaning: the cosine of a description and an article, against a bar of its own.

No one bar would do. An article on any sport is far from "sport", while two events of one kind are
close. So a linear model tells how broad a description is, and that sets its bar.
A broad one is also moved towards the kinds of news nearest to it (Rocchio feedback).
"""

from collections.abc import Sequence

import numpy as np

from newsift_enricher.enrichments.story import mean_vector
from newsift_enricher.nlp.embedding import READER, load_embedder, normalize
from newsift_enricher.nlp.languages import OFFERED
from newsift_enricher.reading import Reading
from newsift_enricher.watches.store import Watch
from newsift_enricher.weights import shipped_model
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ops.concurrency import parallel_map
from newsift_shared.settings import Settings

BARS = {"field": 0.3, "subject": 0.5, "event": 0.79}
# The score of an article that is just at the bar.
DEFAULT_MIN_SCORE = 0.5
FEEDBACK_KINDS, FEEDBACK_WEIGHT = 8, 2
STORED = np.dtype("<f2")


def with_vectors(watches: Sequence[Watch], settings: Settings) -> list[Watch]:
    """Encode each description that has no vector of today's encoder."""
    # This model is fitted anew whenever the encoder changes.
    encoder = shipped_model("subjects").version
    texts = [*{watch.about for watch in watches if watch.about and watch.encoder != encoder}]
    if not texts:
        return [*watches]
    vectors = parallel_map(load_embedder(READER, settings), texts)
    made = {
        text: {"vector": normalize(vector).astype(STORED).tobytes(), "encoder": encoder}
        for text, vector in zip(texts, vectors, strict=True)
    }
    return [w.model_copy(update=made[w.about]) if w.about in made else w for w in watches]


class SubjectIndex:
    """One product of a matrix and a vector scores an article for all watches."""

    def __init__(self, watches: Sequence[Watch], settings: Settings) -> None:
        self._embedder, self._model = load_embedder(READER, settings), shipped_model("subjects")
        self._numbers = [number for number, watch in enumerate(watches) if watch.about]
        own = with_vectors([watches[number] for number in self._numbers], settings)
        vectors = np.array([np.frombuffer(w.vector or b"", STORED) for w in own], np.float32)
        self._axes = self._model.arrays["axes"].astype(np.float32)
        odds = np.exp(vectors @ self._model.arrays["weights"] + self._model.arrays["offsets"])
        shares = dict(zip(self._model.header["breadths"], odds.T / odds.sum(axis=1), strict=True))
        self._bars = sum(shares[breadth] * bar for breadth, bar in BARS.items())
        placed, kinds = self._placed(vectors), self._model.arrays["kinds"].astype(np.float32)
        nearest = np.argpartition(placed @ kinds.T, -FEEDBACK_KINDS)[:, -FEEDBACK_KINDS:]
        typical = sum(kinds[column] for column in nearest.T) / FEEDBACK_KINDS
        self._descriptions = normalize(
            placed + FEEDBACK_WEIGHT * shares["field"][:, None] * typical
        )
        self._least = np.array([watch.min_score or DEFAULT_MIN_SCORE for watch in own])

    def find(self, reading: Reading) -> dict[int, float]:
        """Give the score of each watch that matches, by its place in the list."""
        if reading.content.language not in (None, *OFFERED):
            return {}
        cosines = self._descriptions @ self._placed(mean_vector(reading, self._embedder))
        # Piecewise linear, through 0 at a cosine of 0, the default at the bar, and 1 at 1.
        past = cosines - self._bars
        scores = DEFAULT_MIN_SCORE * (1 + past / np.where(past < 0, self._bars, 1 - self._bars))
        matching = np.flatnonzero(scores >= self._least)
        return {self._numbers[row]: round(float(scores[row]), 3) for row in matching}

    def _placed(self, vectors: Vectors) -> Vectors:
        return normalize((normalize(vectors) - self._model.arrays["centre"]) @ self._axes)

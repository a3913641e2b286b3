"""The `bias` field: sentences in which the writer slants the report.

A cascade of two kernel ridge models on sentence embeddings. The screen, on a small encoder, scores
every sentence. The full model scores only those that could still reach the threshold, so a plain
report costs little. A sentence's score is a blend of the two.
"""

from dataclasses import dataclass

import numpy as np

from newsift_enricher.nlp.embedding import Embedder, EmbeddingSpec, load_embedder
from newsift_enricher.nlp.quotations import own_voice
from newsift_enricher.nlp.text_classifier import KernelRidge
from newsift_enricher.reading import Reading
from newsift_enricher.step import Step
from newsift_enricher.weights import chosen_model
from newsift_shared.messages.enrichment import BiasSpan
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ml.model_files import ModelFile
from newsift_shared.settings import Settings

SENTENCES_READ = 200
SCREEN_SHARE = 0.3
SURE_TYPE = 0.25


@dataclass(frozen=True)
class SentenceScorer:
    embedder: Embedder
    ridge: KernelRidge
    offsets: Vectors

    def __call__(self, texts: list[str]) -> Vectors:
        """Give each text a row of scores: "biased at all", and then each type."""
        if not texts:
            return np.empty((0, len(self.offsets)), np.float32)
        return self.ridge.scores(self.embedder.each(texts)) + self.offsets


@dataclass(frozen=True)
class BiasModel:
    screen: SentenceScorer
    full: SentenceScorer
    labels: list[str]
    calibration: tuple[float, float]
    """The slope and offset that turn a blended score into the log of its odds."""
    reach: float
    """The full model seldom adds more than this to the screen's score."""

    def spans(self, reading: Reading, threshold: float) -> list[BiasSpan] | None:
        if not reading.sentences:
            return None
        own = list(own_voice(reading.text, reading.prose[:SENTENCES_READ]))
        screened = self.screen([words for _, words in own])[:, 0]
        suspects = np.flatnonzero(self.probability(screened + self.reach) >= threshold)
        scores = self.full([own[row][1] for row in suspects])
        chances = self.probability(blend(screened[suspects], scores[:, 0])).tolist()
        sentences = (own[row][0] for row in suspects)
        return [
            BiasSpan(start=each.start, end=each.end, types=self.types(row), score=round(chance, 3))
            for each, row, chance in zip(sentences, scores, chances, strict=True)
            if chance >= threshold
        ]

    def probability(self, scores: Vectors) -> Vectors:
        slope, offset = self.calibration
        chances: Vectors = (1 + np.tanh((slope * scores + offset) / 2)) / 2
        return chances

    def types(self, scores: Vectors) -> list[str]:
        """Name the types of bias. If none stands out, favour the common: a rare one is graver."""
        sure = np.flatnonzero(scores[1:] >= SURE_TYPE).tolist()
        likeliest = int(np.argmax(scores[1:] + self.full.offsets[1:]))
        return [self.labels[place] for place in sure or [likeliest]]


def blend(screened: Vectors, rescored: Vectors) -> Vectors:
    return screened * SCREEN_SHARE + rescored * (1 - SCREEN_SHARE)


def open_bias_model(file: ModelFile, settings: Settings) -> BiasModel:
    def scorer(name: str) -> SentenceScorer:
        arrays = {
            key.removeprefix(f"{name}."): array
            for key, array in file.arrays.items()
            if key.startswith(name)
        }
        embedder = load_embedder(EmbeddingSpec.from_header(file.header[name]), settings)
        return SentenceScorer(embedder, KernelRidge.from_arrays(arrays), arrays["offsets"])

    about = {name: file.header[name] for name in ("labels", "calibration", "reach")}
    # The model file calls the screen "glance", and the full model "close".
    return BiasModel(scorer("glance"), scorer("close"), **about)


def load(settings: Settings) -> Step:
    file = chosen_model("bias", settings)
    model = open_bias_model(file, settings)
    return Step(lambda reading: model.spans(reading, settings.bias_threshold), version=file.version)

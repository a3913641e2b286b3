"""The `bias` field: sentences in which the writer slants the report.

A cascade of two heads on sentence embeddings. The screen, on a shallow encoder, scores every
sentence. The full model scores only those that could still reach the threshold, so a plain report
costs little. A sentence's score is a blend of the two.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from newsift_enricher.nlp.embedding import Embedder, EmbeddingSpec, load_embedder
from newsift_enricher.nlp.quotations import own_voice
from newsift_enricher.nlp.text_classifier import Head, load_head
from newsift_enricher.reading import Reading
from newsift_enricher.step import ENGLISH, Step, by_language
from newsift_enricher.weights import models_of
from newsift_shared.messages.enrichment import BiasSpan
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ml.model_files import ModelFile
from newsift_shared.settings import Settings

SENTENCES_READ = 200
SCREEN_SHARE = 0.3
SURE_TYPE = 0.25
DEFAULT_THRESHOLD = 0.35


@dataclass(frozen=True)
class SentenceScorer:
    embedder: Embedder
    head: Head
    offsets: Vectors

    def __call__(self, reading: Reading, texts: list[str]) -> Vectors:
        """Give each text a row of scores: "biased at all", and then each type."""
        rows = [self.head(reading.encoded(self.embedder, text).mean) for text in texts]
        return np.array(rows, np.float32).reshape(-1, len(self.offsets)) + self.offsets


@dataclass(frozen=True)
class BiasModel:
    screen: SentenceScorer
    full: SentenceScorer
    labels: list[str]
    calibration: tuple[float, float]
    """The slope and offset that turn a blended score into the log of its odds."""
    reach: float
    """The full model seldom adds more than this to the screen's score."""
    priors: Vectors
    """What is added to each type's score when none stands out."""
    reads_quotations: bool = False
    """Whether it has learned to pass over quoted words, so that they need not be taken out."""

    def spans(self, reading: Reading, threshold: float) -> list[BiasSpan] | None:
        if not reading.sentences:
            return None
        own = list(own_voice(reading.text, reading.prose[:SENTENCES_READ]))
        texts = [sentence.text if self.reads_quotations else words for sentence, words in own]
        screened = self.screen(reading, texts)[:, 0]
        suspects = np.flatnonzero(self.probability(screened + self.reach) >= threshold)
        scores = self.full(reading, [texts[row] for row in suspects])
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
        likeliest = int(np.argmax(scores[1:] + self.priors))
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
        return SentenceScorer(embedder, load_head(arrays), arrays["offsets"])

    # The model file calls the screen "glance", and the full model "close".
    screen, full, header = scorer("glance"), scorer("close"), file.header
    return BiasModel(
        screen,
        full,
        **{name: header[name] for name in ("labels", "calibration", "reach")},
        priors=file.arrays.get("priors", full.offsets[1:]),
        reads_quotations=header.get("reads_quotations", False),
    )


def load(settings: Settings) -> Step:
    def step(file: ModelFile) -> Step:
        threshold = settings.bias_threshold or file.header.get("threshold", DEFAULT_THRESHOLD)
        spans = partial(open_bias_model(file, settings).spans, threshold=threshold)
        return Step(spans, file.header.get("languages", ENGLISH), file.version)

    return by_language([step(file) for file in models_of("bias", settings)])

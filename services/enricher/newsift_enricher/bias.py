"""Sentences in which the writer slants the story.

A glance ranks the sentences. The costly encoder reads them from the most suspect down, and stops
when it keeps finding nothing, so a plain report costs little.
"""

from dataclasses import dataclass
from math import tanh

import numpy as np

from newsift_enricher.classifier import Meaning
from newsift_enricher.embedding import Embedder, View, load_embedder
from newsift_enricher.reading import Reading
from newsift_enricher.shipped import chosen_model
from newsift_enricher.step import Step
from newsift_enricher.voice import own_voice
from newsift_shared.encoders import Vectors
from newsift_shared.enrichment import BiasSpan
from newsift_shared.model_files import ModelFile
from newsift_shared.settings import Settings

SENTENCES_READ = 80
# The likeliest type is always named, and any other that scores this much.
FURTHER_TYPE = 0.35


@dataclass(frozen=True)
class Judge:
    embedder: Embedder
    meaning: Meaning
    offsets: Vectors

    def __call__(self, text: str) -> Vectors:
        """Score "biased at all", and then each type."""
        return self.meaning.scores(self.embedder(text)) + self.offsets


@dataclass(frozen=True)
class BiasModel:
    file: ModelFile
    glance: Judge
    close: Judge

    def spans(self, reading: Reading, threshold: float, patience: int) -> list[BiasSpan] | None:
        if not reading.sentences:
            return None
        own = own_voice(reading.text, reading.prose[:SENTENCES_READ])
        ranked = sorted((-float(self.glance(words)[0]), each, words) for each, words in own)
        spans, misses = [], 0
        for doubt, sentence, words in ranked:
            if -doubt < self.file.header["gate"] or misses == patience:
                break
            scores = self.close(words)
            score = self.probability(float(scores[0]))
            misses = 0 if score >= threshold else misses + 1
            if not misses:
                place = {"start": sentence.start, "end": sentence.end}
                spans.append(BiasSpan(**place, types=self.types(scores), score=round(score, 3)))
        return sorted(spans, key=lambda span: span.start)

    def probability(self, score: float) -> float:
        slope, offset = self.file.header["calibration"]
        return (1 + tanh((slope * score + offset) / 2)) / 2

    def types(self, scores: Vectors) -> list[str]:
        best = scores[1:].max()
        chosen = np.flatnonzero(scores[1:] >= min(best, FURTHER_TYPE))
        return [self.file.header["labels"][place] for place in chosen]


def open_bias_model(file: ModelFile, settings: Settings) -> BiasModel:
    def judge(name: str) -> Judge:
        arrays = {
            key.removeprefix(f"{name}."): array
            for key, array in file.arrays.items()
            if key.startswith(name)
        }
        embedder = load_embedder(View.from_header(file.header[name]), settings)
        return Judge(embedder, Meaning.from_arrays(arrays), arrays["offsets"])

    return BiasModel(file, judge("glance"), judge("close"))


def load(settings: Settings) -> Step:
    model = open_bias_model(chosen_model("bias", settings), settings)
    return Step(
        lambda reading: model.spans(reading, settings.bias_threshold, settings.bias_patience),
        version=model.file.version,
    )

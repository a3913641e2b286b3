"""The relevance model: a quick SVM for clear pages, and one with the encoder for the rest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from newsift_classifier.budget import DECIMALS, pick_threshold
from newsift_classifier.features import describe
from newsift_classifier.opening import ENCODER, embed
from newsift_classifier.weights import KIND, Weights, load_weights
from newsift_shared.encoders import Encoder, load_encoder
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Article, Relevance
from newsift_shared.model_files import find_model
from newsift_shared.settings import Settings

SHIPPED = Path(__file__).parent / "models"


@dataclass(frozen=True)
class Verdict:
    relevant: bool
    reason: str | None
    relevance: Relevance
    detail: str | None = None
    encoded: bool = False


@dataclass(frozen=True)
class Factor:
    name: str
    weight: float


@dataclass(frozen=True)
class Explanation:
    verdict: Verdict
    weighed_for: list[Factor]
    weighed_against: list[Factor]


@dataclass(frozen=True)
class RelevanceModel:
    weights: Weights
    version: str
    threshold: float
    encoder: Encoder
    settings: Settings

    def judge(self, articles: Sequence[Article]) -> list[Verdict]:
        return [self.judge_one(article) for article in articles]

    def judge_one(self, article: Article) -> Verdict:
        return self._judge(article, False).verdict

    def explain(self, article: Article) -> Explanation:
        return self._judge(article, True)

    def _judge(self, article: Article, explain: bool) -> Explanation:
        weights, description = self.weights, describe(article)
        places, values = weights.vocabulary.weigh(description)
        svm, dense = weights.quick, weights.measures.scale(description.numbers())
        outputs = svm.outputs(places, values, dense)
        if encoded := bool(weights.doubt[0] <= outputs[0] <= weights.doubt[1]):
            vector = weights.embedding.scale(embed(self.encoder, article).ravel())
            svm, dense = weights.full, np.concatenate([dense, vector])
            outputs = svm.outputs(places, values, dense)
        score = round(1 / (1 + math.exp(-float(outputs[0]))), DECIMALS)
        kind = weights.kinds[outputs[1:].argmax()]
        reason = None if score >= self.threshold else "not_news"
        if kind in self.settings.reject_kinds:
            reason = reason or "kind"
        if self.settings.languages and article.language not in self.settings.languages:
            reason = "language"
        relevance = Relevance(score=score, threshold=self.threshold, kind=kind, model=self.version)
        verdict = Verdict(reason is None, reason, relevance, None, encoded)
        if not explain:
            return Explanation(verdict, [], [])
        factors = dict(zip(description.names(), dense * svm.dense[:, 0], strict=False))
        factors["the wording"] = values @ svm.words[places, 0]
        ranked = sorted((Factor(k, float(v)) for k, v in factors.items()), key=lambda f: f.weight)
        return Explanation(
            verdict,
            [f for f in ranked[::-1][:6] if f.weight > 0],
            [f for f in ranked[:6] if f.weight < 0],
        )


def load_relevance(settings: Settings) -> RelevanceModel:
    """Load the user's model or the shipped one, or raise NewsiftError. Nothing loads later."""
    path = find_model(KIND, settings.models, SHIPPED)
    if path is None:
        raise NewsiftError(f"The relevance model is missing from {SHIPPED}. Install newsift again.")
    weights, version = load_weights(path)
    threshold = pick_threshold(weights.negatives.values(), settings.max_false_positive_rate)
    return RelevanceModel(weights, version, threshold, load_encoder(ENCODER, settings), settings)

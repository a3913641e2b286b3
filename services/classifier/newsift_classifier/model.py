"""The relevance model: a cascade of two linear SVMs.

The quick SVM, on words and measures, decides clear pages. For the others the encoder is run, and
the full SVM decides.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from newsift_classifier.explain import Factor, factors, strongest
from newsift_classifier.features.forms import SHORT, form_of, with_own_url
from newsift_classifier.features.opening import ENCODER, embed
from newsift_classifier.features.vectors import Array, Features, extract_features, tfidf
from newsift_classifier.languages import Familiarity, familiarity_of
from newsift_classifier.thresholds import DECIMALS, pick_thresholds
from newsift_classifier.weights import (
    KIND,
    LinearModels,
    Weights,
    in_doubt,
    load_weights,
    news_odds,
)
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Article, Relevance
from newsift_shared.ml.encoders import load_encoder
from newsift_shared.ml.model_files import find_model
from newsift_shared.settings import Settings

__all__ = ["Explanation", "Factor", "RelevanceModel", "SvmScores", "Verdict", "load_relevance"]

SHIPPED = Path(__file__).parent / "models"


@dataclass(frozen=True)
class Verdict:
    relevant: bool
    reason: str | None
    """`not_news`, `kind` or `language`."""
    relevance: Relevance
    detail: str | None = None
    encoded: bool = False
    """Whether the page was doubtful enough to need the encoder."""


@dataclass(frozen=True)
class Explanation:
    verdict: Verdict
    weighed_for: list[Factor]
    weighed_against: list[Factor]


@dataclass(frozen=True)
class SvmScores:
    """The SVMs' outputs for one article, before any threshold."""

    form: str
    familiarity: Familiarity
    dense: Array
    kind: str
    svm: LinearModels
    """The one that decided."""
    quick: float
    full: float | None
    """The log-odds of news; None if the quick SVM decided alone. It never judges a short row."""


@dataclass(frozen=True)
class RelevanceModel:
    """Judges articles, each on its own. Safe to share between threads."""

    weights: Weights
    version: str
    thresholds: dict[tuple[str, Familiarity], float]
    """For each form of article, and each familiarity of its language."""
    embed: Callable[[Article], Array]
    settings: Settings

    def judge(self, article: Article) -> Verdict:
        article = with_own_url(article)
        return self._verdict(article, self._read(article, extract_features(article)))

    def explain(self, article: Article) -> Explanation:
        article = with_own_url(article)
        scores = self._read(article, features := extract_features(article))
        verdict = self._verdict(article, scores)
        found = factors(self.weights, scores.svm, features, scores.dense)
        return Explanation(verdict, strongest(found, 1), strongest(found, -1))

    def score_fully(self, article: Article) -> SvmScores:
        """Run both SVMs, however clear the page."""
        article = with_own_url(article)
        return self._read(article, extract_features(article), fully=True)

    def _read(self, article: Article, features: Features, fully: bool = False) -> SvmScores:
        weights = self.weights
        terms = tfidf(weights.vocabulary, features)
        dense = weights.measures.scale(features.numbers())
        form, svm, kinds = form_of(article, weights.negatives), weights.quick, weights.quick_kinds
        quick = np.array(np.nan) if form in SHORT else news_odds(svm.outputs(*terms, dense))
        full, familiarity = None, familiarity_of(article.language, weights.languages)
        if fully or in_doubt(quick, weights.doubt, familiarity):
            dense = np.concatenate([dense, weights.embedding.scale(self.embed(article))])
            svm, kinds = weights.full, weights.full_kinds
            if form in SHORT:
                svm, kinds = weights.blurb, weights.blurb_kinds
            full = float(news_odds(svm.outputs(*terms, dense)))
        kind = weights.kinds[kinds.outputs(*terms, dense).argmax()]
        return SvmScores(form, familiarity, dense, kind, svm, float(quick), full)

    def _verdict(self, article: Article, scores: SvmScores) -> Verdict:
        odds = scores.quick if scores.full is None else scores.full
        score = round((1 + math.tanh(odds / 2)) / 2, DECIMALS)
        kind, threshold = scores.kind, self.thresholds[scores.form, scores.familiarity]
        languages = self.settings.languages
        reason = detail = None
        if languages and article.language not in languages:
            reason = "language"
            detail = f"Its language, {article.language or 'unknown'}, is not among --languages."
        elif score < threshold:
            reason = "not_news"
            likeness = "may be news, but not surely" if kind == "news" else f"is most like: {kind}"
            detail = f"It scores {score:g}, under {threshold:g}, and {likeness}."
        elif kind in self.settings.reject_kinds:
            reason, detail = "kind", f"Its kind, {kind}, is among --reject-kinds."
        relevance = Relevance(score=score, threshold=threshold, kind=kind, model=self.version)
        return Verdict(reason is None, reason, relevance, detail, scores.full is not None)


def load_relevance(settings: Settings) -> RelevanceModel:
    """Load the user's model or the shipped one, or raise NewsiftError. Nothing loads later."""
    path = find_model(KIND, settings.models, SHIPPED)
    if path is None:
        raise NewsiftError(f"The relevance model is missing from {SHIPPED}. Install newsift again.")
    weights, version = load_weights(path)
    if unknown := sorted(set(settings.reject_kinds) - set(weights.kinds)):
        raise NewsiftError(f"--reject-kinds names {unknown[0]}, a kind that {path} never learnt.")
    thresholds = pick_thresholds(weights.negatives, settings.max_false_positive_rate)
    embed_opening = partial(embed, load_encoder(ENCODER, settings))
    return RelevanceModel(weights, version, thresholds, embed_opening, settings)

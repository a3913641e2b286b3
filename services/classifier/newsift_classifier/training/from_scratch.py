"""Training the SVMs from nothing, with the out-of-fold scores that thresholds are set from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from newsift_classifier.features.forms import BLURBS, FORMS, PAGE, reduced
from newsift_classifier.features.measures import has_markup
from newsift_classifier.features.vectors import (
    Array,
    Features,
    Scaler,
    extract_features,
    fit_vocabulary,
    learn_embedding_scaler,
    learn_measure_scaler,
)
from newsift_classifier.thresholds import DECIMALS, DEFAULT_RATE, needed_negatives
from newsift_classifier.training.examples import RelevanceExample, RelevanceLabel, on_news_site
from newsift_classifier.training.svm import (
    NEWS,
    DualWeights,
    FeatureMatrix,
    deal_folds,
    fit_kinds,
    fit_rivals,
    out_of_fold,
    word_matrix,
)
from newsift_classifier.weights import Anchors, LinearModels, Weights, in_doubt
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Article
from newsift_shared.ml.tfidf import Vocabulary
from newsift_shared.settings.classifier import KINDS

MIN_NEWS = 50
MIN_SITES = 20
# The kernel takes memory by the square: about 4 GB at this size.
MAX_EXAMPLES = 12_000
# A release or an analysis is nearer to news than most of the web, and widens the topics seen.
EITHER_PAGE_WEIGHT = 0.15
# Opinion differs from news in other ways than a recipe or a shop does, so each gets its own SVM.
RIVAL_KINDS = ("opinion", "evergreen")
MIN_SITES_PER_RIVAL = 20
# Log-odds of the quick SVM. Encoding the pages outside this band too finds no more news.
DOUBT = (0.0, 4.0)
ANCHORS_PER_SIDE = 700

Embed = Callable[[Sequence[Article]], Array]


@dataclass(frozen=True)
class TrainedRelevance:
    weights: Weights
    scores: dict[str, Array]
    """Each example's out-of-fold score; in the poorest forms, only those of non-news pages."""


@dataclass(frozen=True)
class FeatureSpace:
    """The features that every SVM shares."""

    vocabulary: Vocabulary
    measures: Scaler
    embedding: Scaler
    embed: Embed

    def quick_rows(self, all_features: Sequence[Features]) -> FeatureMatrix:
        numbers = np.array([each.numbers() for each in all_features])
        return FeatureMatrix(
            word_matrix(self.vocabulary, all_features), self.measures.scale(numbers)
        )

    def full_rows(self, articles: Sequence[Article]) -> FeatureMatrix:
        encoded = self.embedding.scale(self.embed(articles))
        return self.quick_rows(list(map(extract_features, articles))).widened(encoded)


@dataclass(frozen=True)
class CrossValidatedSvms:
    """The SVMs on one set of features: one fit without each fold, and a last on all pages."""

    rows: FeatureMatrix
    fits: list[DualWeights]
    kinds: LinearModels
    odds: Array

    def final(self) -> LinearModels:
        return self.fits[-1].linear(self.rows)

    def held_out(self, rows: FeatureMatrix, left_out: Array) -> Array:
        return out_of_fold(self.fits, rows.kernel(self.rows), left_out)


def training_weight(label: RelevanceLabel, article: Article) -> float:
    return EITHER_PAGE_WEIGHT * has_markup(article) if label.relevant is None else 1


def number_rivals(labels: Sequence[RelevanceLabel]) -> Array:
    """Sort the non-news pages into rivals, each with enough sites to cross-validate."""

    def sites(*kinds: str) -> int:
        return len({each.site for each in others if each.kind in kinds})

    others = [label for label in labels if label.relevant is False]
    apart = [kind for kind in RIVAL_KINDS if sites(kind) >= MIN_SITES_PER_RIVAL]
    if apart and sites(*{each.kind for each in others} - set(apart)) < MIN_SITES_PER_RIVAL:
        apart.pop()
    numbers = [apart.index(each.kind) if each.kind in apart else len(apart) for each in labels]
    return np.where([each.relevant is False for each in labels], numbers, NEWS)


def train(examples: Sequence[RelevanceExample], embed: Embed, seed: int = 0) -> TrainedRelevance:
    kept = np.array([each.article is not None for each in examples])
    articles = [each.article for each in examples if each.article]
    labels = [each.label for each in examples if each.article]
    _check(labels)
    all_features, embeddings = [extract_features(article) for article in articles], embed(articles)
    space = FeatureSpace(
        fit_vocabulary(all_features),
        learn_measure_scaler(all_features),
        learn_embedding_scaler(embeddings),
        embed,
    )
    rivals = number_rivals(labels)
    left_out = deal_folds([label.site for label in labels], seed, rivals == NEWS)
    weight = np.array([training_weight(*pair) for pair in zip(labels, articles, strict=True)])
    kinds = sorted(set(map(_kind, labels)) - {""})

    def fit(rows: FeatureMatrix) -> CrossValidatedSvms:
        kernel = rows.kernel()
        fits = fit_rivals(kernel, rivals, weight, left_out)
        members = np.array([[_kind(each) == kind for kind in kinds] for each in labels], np.float32)
        head = fit_kinds(kernel, members).linear(rows)
        return CrossValidatedSvms(rows, fits, head, out_of_fold(fits, kernel, left_out))

    quick = fit(space.quick_rows(all_features))
    full = fit(quick.rows.widened(space.embedding.scale(embeddings)))
    blurb = fit(space.full_rows([reduced(article, BLURBS[0]) for article in articles]))

    doubted = in_doubt(quick.odds, DOUBT)
    odds = {PAGE: np.where(doubted, full.odds, quick.odds), BLURBS[0]: blurb.odds}
    negative = np.flatnonzero([label.relevant is False for label in labels])
    for form in (form for form in FORMS if form not in odds):
        poorer, unseen = [reduced(articles[p], form) for p in negative], left_out[:, negative]
        odds[form] = np.full(len(labels), -np.inf)
        if form in BLURBS:
            odds[form][negative] = blurb.held_out(space.full_rows(poorer), unseen)
        else:
            odds[form][negative] = _cascade(quick, full, space, poorer, unseen)
    scores, groups = {form: _spread(odds[form], kept) for form in FORMS}, _groups(examples)
    weights = Weights(
        vocabulary=space.vocabulary,
        measures=space.measures,
        embedding=space.embedding,
        quick=quick.final(),
        full=full.final(),
        blurb=blurb.final(),
        quick_kinds=quick.kinds,
        full_kinds=full.kinds,
        blurb_kinds=blurb.kinds,
        doubt=DOUBT,
        kinds=kinds,
        negatives={form: _by_group(scores[form], groups) for form in FORMS},
        anchors=_anchors([full, blurb], labels, kinds),
    )
    return TrainedRelevance(weights, scores)


def _check(labels: Sequence[RelevanceLabel]) -> None:
    news, others = (sum(label.relevant is side for label in labels) for side in (True, False))
    needed = needed_negatives(DEFAULT_RATE)
    sites = min(len({e.site for e in labels if e.relevant is side}) for side in (True, False))
    if news < MIN_NEWS or others < needed or sites < MIN_SITES:
        raise NewsiftError(
            f"A new model needs {MIN_NEWS} news pages and {needed} others, each from {MIN_SITES} "
            f"sites. These labels have {news:,} and {others:,}, one of them from {sites:,} sites. "
            "Leave out --from-scratch to adapt the shipped model."
        )
    if len(labels) > MAX_EXAMPLES:
        raise NewsiftError(f"Training takes at most {MAX_EXAMPLES:,} pages, not {len(labels):,}.")


def _kind(label: RelevanceLabel) -> str:
    if label.kind in KINDS:
        return label.kind
    return "" if label.kind or label.relevant is None else "news" if label.relevant else "other"


def _spread(odds: Array, kept: Array) -> Array:
    """Give every example a score: 0 for those that the extractor refused."""
    scores = np.zeros(len(kept))
    scores[kept] = expit(odds.astype(float)).round(DECIMALS)
    return scores


def _groups(examples: Sequence[RelevanceExample]) -> dict[str, Array]:
    """Pick the sets of non-news pages that the budget holds on, where they can measure it."""
    labels = [each.label for each in examples]
    negative = np.array([label.relevant is False for label in labels])
    is_page = np.array([each.article is None or has_markup(each.article) for each in examples])
    groups = {"pages": negative & is_page, "news sites": negative & on_news_site(labels)}
    large = {name: g for name, g in groups.items() if g.sum() >= needed_negatives(DEFAULT_RATE)}
    covered = np.logical_or.reduce([~negative, *large.values()]).all()
    return large if covered else {**large, "all": negative}


def _by_group(scores: Array, groups: dict[str, Array]) -> dict[str, Array]:
    return {name: np.sort(scores[members]) for name, members in groups.items()}


def _cascade(
    quick: CrossValidatedSvms,
    full: CrossValidatedSvms,
    space: FeatureSpace,
    articles: list[Article],
    left_out: Array,
) -> Array:
    odds = quick.held_out(space.quick_rows(list(map(extract_features, articles))), left_out)
    if len(doubted := np.flatnonzero(in_doubt(odds, DOUBT))):
        rows = space.full_rows([articles[place] for place in doubted])
        odds[doubted] = full.held_out(rows, left_out[:, doubted])
    return odds


def _anchors(
    steps: list[CrossValidatedSvms], labels: list[RelevanceLabel], kinds: list[str]
) -> Anchors:
    """Keep the non-news pages that came nearest to passing, and an even sample of the news."""
    dense, odds = np.vstack([s.rows.dense for s in steps]), np.hstack([s.odds for s in steps])
    labels = labels * len(steps)
    ranked = np.argsort(-odds)
    news, others = ([p for p in ranked if labels[p].relevant is side] for side in (True, False))
    chosen = others[:ANCHORS_PER_SIDE] + news[:: 1 + len(news) // ANCHORS_PER_SIDE]
    names = [_kind(labels[place]) for place in chosen]
    return Anchors(
        dense=dense[chosen].astype(np.float16),
        odds=odds[chosen],
        news=np.array([labels[place].relevant for place in chosen]),
        kinds=np.array([kinds.index(name) if name else -1 for name in names], np.int8),
    )

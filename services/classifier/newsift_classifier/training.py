"""Training both SVMs from nothing, with the out-of-fold scores that thresholds are set from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from newsift_classifier.budget import DECIMALS, DEFAULT_RATE, needed_negatives
from newsift_classifier.examples import Example, Label, assign_folds, on_news_site
from newsift_classifier.features import (
    Array,
    Vocabulary,
    describe,
    learn_embedding_scaler,
    learn_measure_scaler,
)
from newsift_classifier.fitting import NEWS, Rows, fit_kinds, fit_rivals, out_of_fold, word_matrix
from newsift_classifier.forms import FORMS, PAGE, reduced
from newsift_classifier.measures import has_markup
from newsift_classifier.weights import Anchors, Linear, Weights, in_doubt, news_odds
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Article
from newsift_shared.settings.classifier import KINDS

FOLDS = 10
MIN_NEWS = 50
MIN_SITES = 20
# The kernel takes memory by the square: about 4 GB at this size.
MAX_EXAMPLES = 12_000
# A release or an analysis is nearer to news than most of the web, and widens the topics seen.
EITHER_PAGE_WEIGHT = 0.05
# Opinion differs from news in other ways than a recipe or a shop does, so each gets its own SVM.
RIVAL_KINDS = ("opinion", "evergreen")
MIN_SITES_PER_RIVAL = 20
# Log-odds of the quick SVM. Encoding the pages outside this band too finds no more news.
DOUBT = (-1.5, 5.5)
ANCHORS_PER_SIDE = 500

Embed = Callable[[Sequence[Article]], Array]


@dataclass(frozen=True)
class Trained:
    weights: Weights
    scores: dict[str, Array]
    """Each example's out-of-fold score; in the poorer forms, only those of non-news pages."""
    encoded: Array


@dataclass(frozen=True)
class Step:
    """One step of the cascade."""

    final: Linear
    kinds: Linear
    by_fold: list[Linear]
    odds: Array


def training_weight(label: Label, article: Article) -> float:
    return EITHER_PAGE_WEIGHT * has_markup(article) if label.relevant is None else 1


def number_rivals(labels: Sequence[Label]) -> Array:
    """Sort the non-news pages into rivals, each with enough sites to cross-validate."""

    def sites(*kinds: str) -> int:
        return len({each.site for each in others if each.kind in kinds})

    others = [label for label in labels if label.relevant is False]
    apart = [kind for kind in RIVAL_KINDS if sites(kind) >= MIN_SITES_PER_RIVAL]
    if apart and sites(*{each.kind for each in others} - set(apart)) < MIN_SITES_PER_RIVAL:
        apart.pop()
    numbers = [apart.index(each.kind) if each.kind in apart else len(apart) for each in labels]
    return np.where([each.relevant is False for each in labels], numbers, NEWS)


def train(examples: Sequence[Example], embed: Embed, seed: int = 0) -> Trained:
    kept = np.array([each.article is not None for each in examples])
    articles = [each.article for each in examples if each.article]
    labels = [each.label for each in examples if each.article]
    _check(labels)
    described, embeddings = [describe(article) for article in articles], embed(articles)
    vocabulary, measures = Vocabulary.learn(described), learn_measure_scaler(described)
    embedding = learn_embedding_scaler(embeddings)
    quick_rows = Rows(
        word_matrix(vocabulary, described),
        measures.scale(np.array([each.numbers() for each in described])),
    )
    encoded = embedding.scale(embeddings)
    full_rows = Rows(quick_rows.words, np.c_[quick_rows.dense, encoded])

    folds = assign_folds([label.site for label in labels], FOLDS, seed)
    weight = np.array([training_weight(*pair) for pair in zip(labels, articles, strict=True)])
    kinds = sorted(set(map(_kind, labels)) - {""})
    kernel = quick_rows.kernel()
    quick = _fit_step(quick_rows, kernel, labels, weight, folds, kinds)
    kernel += encoded @ encoded.T
    full = _fit_step(full_rows, kernel, labels, weight, folds, kinds)

    groups = _groups(examples)
    negative = np.array([label.relevant is False for label in labels])
    weights = Weights(
        vocabulary=vocabulary,
        measures=measures,
        embedding=embedding,
        quick=quick.final,
        full=full.final,
        quick_kinds=quick.kinds,
        full_kinds=full.kinds,
        doubt=DOUBT,
        kinds=kinds,
        negatives={},
        anchors=_anchors(full_rows.dense, full.odds, labels, kinds),
    )
    doubted = in_doubt(quick.odds, DOUBT)
    scores = {PAGE: _spread(np.where(doubted, full.odds, quick.odds), kept)}
    held_out = [
        replace(weights, quick=q, full=f) for q, f in zip(quick.by_fold, full.by_fold, strict=True)
    ]
    for form in FORMS[1:]:
        poorer = [reduced(articles[place], form) for place in np.flatnonzero(negative)]
        odds = np.full(len(labels), -np.inf)
        odds[negative] = _held_out_odds(held_out, poorer, folds[negative], embed)
        scores[form] = _spread(odds, kept)
    negatives = {form: _by_group(scores[form], groups) for form in FORMS}
    return Trained(replace(weights, negatives=negatives), scores, _spread(doubted, kept) > 0.5)


def _check(labels: Sequence[Label]) -> None:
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


def _kind(label: Label) -> str:
    if label.kind in KINDS:
        return label.kind
    return "" if label.kind or label.relevant is None else "news" if label.relevant else "other"


def _fit_step(
    rows: Rows, kernel: Array, labels: list[Label], weight: Array, folds: Array, kinds: list[str]
) -> Step:
    fits = fit_rivals(kernel, number_rivals(labels), weight, folds)
    *by_fold, final = (fit.linear(rows) for fit in fits)
    members = np.array([[_kind(label) == kind for kind in kinds] for label in labels], np.float32)
    kinds_head = fit_kinds(kernel, members).linear(rows)
    return Step(final, kinds_head, by_fold, out_of_fold(fits, kernel, folds))


def _spread(odds: Array, kept: Array) -> Array:
    """Give every example a score: 0 for those that the extractor refused."""
    scores = np.zeros(len(kept))
    scores[kept] = expit(odds.astype(float)).round(DECIMALS)
    return scores


def _groups(examples: Sequence[Example]) -> dict[str, Array]:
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


def _held_out_odds(
    by_fold: list[Weights], articles: list[Article], folds: Array, embed: Embed
) -> Array:
    """Run the cascade on each article with the SVMs that never saw its fold."""
    shared, described = by_fold[0], [describe(article) for article in articles]
    terms = [shared.vocabulary.weigh(each) for each in described]
    dense = shared.measures.scale(np.array([each.numbers() for each in described]))
    outputs = [by_fold[f].quick.outputs(*terms[p], dense[p]) for p, f in enumerate(folds)]
    odds = news_odds(np.array(outputs))
    if len(doubted := np.flatnonzero(in_doubt(odds, DOUBT))):
        encoded = shared.embedding.scale(embed([articles[place] for place in doubted]))
        for place, row in zip(doubted, np.c_[dense[doubted], encoded], strict=True):
            odds[place] = news_odds(by_fold[folds[place]].full.outputs(*terms[place], row))
    return odds


def _anchors(dense: Array, odds: Array, labels: list[Label], kinds: list[str]) -> Anchors:
    """Keep the non-news pages that came nearest to passing, and an even sample of the news."""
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

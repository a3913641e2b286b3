"""Training the SVMs from nothing, with the out-of-fold scores that thresholds are set from."""

from collections import Counter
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
from newsift_classifier.languages import MAIN_LANGUAGES, Familiarity, familiarity_of
from newsift_classifier.thresholds import (
    DECIMALS,
    DEFAULT_RATE,
    UNSEEN_LANGUAGES,
    needed_negatives,
    pick_thresholds,
)
from newsift_classifier.training.budget_groups import budget_groups
from newsift_classifier.training.examples import RelevanceExample, RelevanceLabel, assign_folds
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
RIVAL_KINDS = ("opinion", "evergreen", "media")
MIN_SITES_PER_RIVAL = 20
# Log-odds of the quick SVM. Encoding the pages outside this band too finds no more news.
DOUBT = (0.0, 4.0)
ANCHORS_PER_SIDE = 700
MIN_NEGATIVES_PER_LANGUAGE, LANGUAGE_FOLDS = 15, 5

Embed = Callable[[Sequence[Article]], Array]


@dataclass(frozen=True)
class TrainedRelevance:
    weights: Weights
    scores: dict[str, Array]
    """Each example's out-of-fold score; in the poorest forms, only those of non-news pages."""
    familiarity: list[Familiarity]

    def passed(self, rate: float, form: str = PAGE) -> list[bool]:
        """Tell for each example whether its out-of-fold score reaches its threshold."""
        thresholds = pick_thresholds(self.weights.negatives, rate)
        pairs = zip(self.scores[form].tolist(), self.familiarity, strict=True)
        return [score >= thresholds[form, familiarity] for score, familiarity in pairs]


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
    language_fits: list[DualWeights]
    """One without each fold of the languages other than the main ones."""
    kinds: LinearModels
    odds: Array

    def final(self) -> LinearModels:
        return self.fits[-1].linear(self.rows)

    def held_out(self, rows: FeatureMatrix, left_out: Array, language_out: Array) -> Array:
        """Give the log-odds by fits without each row's site, and then without its language."""
        kernel = rows.kernel(self.rows)
        by_language = out_of_fold(self.language_fits, kernel, language_out)
        return np.array([out_of_fold(self.fits, kernel, left_out), by_language])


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
    language_out, languages = _language_folds(articles, labels), _trained_on(articles, labels)
    familiarity = np.array([familiarity_of(each.language, languages) for each in articles])
    weight = np.array([training_weight(*pair) for pair in zip(labels, articles, strict=True)])
    kinds = sorted(set(map(_kind, labels)) - {""})

    def fit(rows: FeatureMatrix) -> CrossValidatedSvms:
        kernel = rows.kernel()
        fits = fit_rivals(kernel, rivals, weight, np.r_[language_out, left_out], LANGUAGE_FOLDS)
        language_fits, fits = fits[:LANGUAGE_FOLDS], fits[LANGUAGE_FOLDS:]
        members = np.array([[_kind(each) == kind for kind in kinds] for each in labels], np.float32)
        head = fit_kinds(kernel, members).linear(rows)
        return CrossValidatedSvms(
            rows, fits, language_fits, head, out_of_fold(fits, kernel, left_out)
        )

    quick = fit(space.quick_rows(all_features))
    full = fit(quick.rows.widened(space.embedding.scale(embeddings)))
    blurb = fit(space.full_rows([reduced(article, BLURBS[0]) for article in articles]))

    doubted = in_doubt(quick.odds, DOUBT, familiarity)
    odds = {PAGE: np.where(doubted, full.odds, quick.odds), BLURBS[0]: blurb.odds}
    negative = np.flatnonzero([label.relevant is False for label in labels])
    folds, groups = (left_out[:, negative], language_out[:, negative]), budget_groups(examples)
    scores, negatives = {}, {}
    for form in FORMS:
        poorer = [reduced(articles[place], form) for place in negative]
        both = np.tile(odds.get(form, np.full(len(labels), -np.inf)), (2, 1))
        if form in BLURBS:
            both[:, negative] = blurb.held_out(space.full_rows(poorer), *folds)
        else:
            both[:, negative] = _cascade(quick, full, space, poorer, folds, familiarity[negative])
        scores[form], as_unseen = (_spread(each, kept) for each in both)
        negatives[form] = {
            name: np.sort((as_unseen if name == UNSEEN_LANGUAGES else scores[form])[members])
            for name, members in groups.items()
        }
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
        languages=languages,
        kinds=kinds,
        negatives=negatives,
        anchors=_anchors([full, blurb], labels, kinds),
    )
    return TrainedRelevance(
        weights, scores, [familiarity_of(e.language, languages) for e in examples]
    )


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


def _trained_on(articles: list[Article], labels: list[RelevanceLabel]) -> list[str]:
    pairs = zip(articles, labels, strict=True)
    counts = Counter(article.language for article, label in pairs if label.relevant is False)
    enough = {
        name for name, count in counts.items() if name and count >= MIN_NEGATIVES_PER_LANGUAGE
    }
    return sorted(enough - set(MAIN_LANGUAGES))


def _language_folds(articles: list[Article], labels: list[RelevanceLabel]) -> Array:
    """Leave out whole languages, to learn how pages in an unseen one will score."""
    groups = [
        label.site if article.language in MAIN_LANGUAGES else article.language or ""
        for article, label in zip(articles, labels, strict=True)
    ]
    news = [label.relevant is not False for label in labels]
    folds = assign_folds(groups, LANGUAGE_FOLDS, classes=news)
    return np.array([folds == fold for fold in range(LANGUAGE_FOLDS)])


def _cascade(
    quick: CrossValidatedSvms,
    full: CrossValidatedSvms,
    space: FeatureSpace,
    articles: list[Article],
    folds: tuple[Array, Array],
    familiarity: Array,
) -> Array:
    odds = quick.held_out(space.quick_rows(list(map(extract_features, articles))), *folds)
    doubted = in_doubt(odds[0], DOUBT, familiarity)
    if len(encoded := np.flatnonzero(doubted | (familiarity != Familiarity.MAIN))):
        rows = space.full_rows([articles[place] for place in encoded])
        by_site, odds[1, encoded] = full.held_out(rows, *(each[:, encoded] for each in folds))
        odds[0, doubted] = by_site[doubted[encoded]]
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

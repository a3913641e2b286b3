"""Clustering a corpus with K-Means. Of each article, only a vector and a few words are kept."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from math import log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances, silhouette_score

from newsift_enricher.enrichments.topic import centroid_scores, project
from newsift_enricher.nlp.embedding import load_embedder, normalize
from newsift_enricher.nlp.terms import content_words
from newsift_enricher.nlp.words import stem
from newsift_enricher.reading import Reading
from newsift_enricher.training.examples import languages_of
from newsift_enricher.training.fitting import principal_axes
from newsift_enricher.training.labels import Trained
from newsift_enricher.training.pretrained import MULTILINGUAL
from newsift_enricher.training.topic_map import draw_map
from newsift_enricher.weights import shipped_model
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Content
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ml.encoders.tokens import SentencePiece
from newsift_shared.ops.concurrency import parallel_map
from newsift_shared.settings import Settings

MIN_ARTICLES, MAX_ARTICLES = 10, 300_000
DIMENSIONS, AXES_FROM = 24, 20_000
COUNTS_TRIED = (*range(2, 13), 14, 16, 20, 25, 30)
ARTICLES_PER_TOPIC = 5
TRIAL_ARTICLES = 3_000
# The fewest topics that come this near to the best silhouette are taken.
NEARLY_BEST = 0.96
# A cluster is oversized above this many times an even share, or this share of the corpus.
MAX_EVEN_SHARES, MAX_SHARE = 2.5, 0.6
CHARACTERS_READ = 1_500
WORDS_PER_TOPIC = 8


class ArticleSample(NamedTuple):
    vector: Vectors
    title: str
    words: tuple[str, ...]
    language: str | None


def train_topics(
    articles: Iterable[Content], settings: Settings, count: int | None = None
) -> tuple[Trained, str]:
    """Give the model, and its map as HTML."""
    samples = _read(articles, settings)
    vectors = np.stack([each.vector for each in samples[:: 1 + len(samples) // AXES_FROM]])
    centre = normalize(vectors).mean(axis=0)
    # A few dozen articles show no more than a few directions.
    dimensions = min(DIMENSIONS, max(3, len(samples) // ARTICLES_PER_TOPIC))
    arrays = {"centre": centre, "axes": principal_axes(normalize(vectors) - centre, dimensions)}
    points = np.stack([project(each.vector, arrays) for each in samples])
    if count and count > len(samples):
        raise NewsiftError(f"{len(samples):,} different articles cannot fill {count:,} topics.")
    centroids = _k_means(points, count or choose_count(points)).cluster_centers_
    if not count:
        centroids = split_oversized(points, centroids)
    sizes = np.bincount(_assign(points, centroids), minlength=len(centroids))
    centroids = centroids[np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]]
    topics = _assign(points, centroids)
    words = _top_words(samples, topics, len(centroids))
    lines = [f"{i}: {', '.join(words[i])} ({n:,})" for i, n in enumerate(np.bincount(topics))]
    # The encoder gives a subject the same vector in all its languages.
    known = shipped_model("category").header["languages"]
    languages = sorted({*known, *languages_of(Counter(each.language for each in samples))})
    trained = Trained(
        {"view": asdict(MULTILINGUAL), "words": words, "languages": languages},
        {**arrays, "centroids": centroids},
        "\n".join([f"{len(words)} topics.", *lines]),
    )
    return trained, draw_map(points, topics, [each.title for each in samples], words)


def _read(articles: Iterable[Content], settings: Settings) -> list[ArticleSample]:
    embedder = load_embedder(MULTILINGUAL, settings)
    tokenizer = embedder.encoder.tokenizer
    assert isinstance(tokenizer, SentencePiece)

    def sample_of(article: Content) -> ArticleSample:
        whole = Reading(article).whole[:CHARACTERS_READ]
        terms = content_words(whole, article.language, tokenizer)
        words = dict.fromkeys(word for word, *_ in terms if len(word.encode()) > 1)
        kept = tuple(sys.intern(word) for word in words if not word[0].isdigit())
        title = (article.title or whole)[:120]
        return ArticleSample(embedder(whole), title, kept, article.language)

    samples: dict[int, ArticleSample] = {}
    for each in parallel_map(sample_of, articles):
        samples[hash((each.vector.tobytes(), each.words))] = each
        if len(samples) > MAX_ARTICLES:
            raise NewsiftError(f"The limit is {MAX_ARTICLES:,} articles. Train on a sample.")
    if len(samples) < MIN_ARTICLES:
        raise NewsiftError(
            f"Topics need {MIN_ARTICLES} different articles or more; found {len(samples)}."
        )
    return list(samples.values())


def choose_count(points: Vectors) -> int:
    sample = points[np.random.default_rng(0).permutation(len(points))[:TRIAL_ARTICLES]]
    distances = pairwise_distances(sample)
    scores = {}
    # In a small corpus, many tiny clusters look tight by chance.
    most = min(len(sample) / ARTICLES_PER_TOPIC, max(6, (len(sample) / 3) ** 0.5))
    for count in (each for each in COUNTS_TRIED if each <= most):
        labels = _k_means(sample, count).labels_
        if len(set(labels)) > 1:
            scores[count] = silhouette_score(distances, labels, metric="precomputed")
    best = max(scores.values(), default=0)
    return min((count for count in scores if scores[count] >= NEARLY_BEST * best), default=2)


def split_oversized(points: Vectors, centroids: Vectors) -> Vectors:
    most = len(points) * min(MAX_SHARE, MAX_EVEN_SHARES / len(centroids))
    for _ in range(len(centroids)):
        topics = _assign(points, centroids)
        largest = np.bincount(topics).argmax()
        members = points[topics == largest]
        if len(members) <= max(most, 2 * ARTICLES_PER_TOPIC):
            break
        halves = _k_means(members, 2).cluster_centers_
        centroids = np.vstack([np.delete(centroids, largest, axis=0), halves])
    return centroids


def _k_means(points: Vectors, count: int) -> KMeans:
    return KMeans(count, n_init=6, random_state=0).fit(points)


def _assign(points: Vectors, centroids: Vectors) -> NDArray[np.intp]:
    topics: NDArray[np.intp] = centroid_scores(points, centroids).argmax(axis=1)
    return topics


def _top_words(
    samples: Sequence[ArticleSample], topics: NDArray[np.intp], count: int
) -> list[list[str]]:
    """Name each topic by the words that it uses often, and far more often than the corpus does."""
    counts: list[Counter[str]] = [Counter() for _ in range(count)]
    overall: Counter[str] = Counter()
    for sample, topic in zip(samples, topics, strict=True):
        counts[topic].update(sample.words)
        overall.update(sample.words)
    names = []
    for own, size in zip(counts, np.bincount(topics), strict=True):
        weights = {
            word: n * log(n / size * len(samples) / overall[word]) for word, n in own.items()
        }
        by_stem: dict[str, str] = {}
        for word in sorted(weights, key=weights.__getitem__, reverse=True)[: 3 * WORDS_PER_TOPIC]:
            by_stem.setdefault(stem(word), word)
        names.append(list(by_stem.values())[:WORDS_PER_TOPIC])
    return names

"""Training of the likely author: ridge regression on style n-grams, with a margin to abstain."""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.model_selection import StratifiedKFold

from newsift_enricher.enrichments.author import MIN_WORDS, Anonymiser
from newsift_enricher.nlp.words import spaced
from newsift_enricher.training.examples import Example, fair_sample, languages_of, one_hot
from newsift_enricher.training.fitting import FOLDS, Component, read_terms
from newsift_enricher.training.labels import Trained, assemble
from newsift_shared.errors import NewsiftError
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ml.tfidf import linear_kernel

# Memory grows with the square of this.
MAX_TEXTS = 8_000
HABITS = ("pairs", "shapes", "letters")
PENALTY = 0.1
STRANGERS_REFUSED = 0.9
LEAST_SCORE = 0.6
Selection = NDArray[Any]
"""Rows, by their numbers or as a mask."""


def train_authors(examples: Sequence[Example]) -> Trained:
    chosen = fair_sample([example.labels[0] for example in examples], MAX_TEXTS)
    names, targets = one_hot([examples[row].labels[0] for row in chosen], "author")
    anonymise = Anonymiser.of(names)
    texts = [anonymise(examples[row].content.text) for row in chosen]
    if np.median([len(spaced(text).split()) for text in texts]) < MIN_WORDS:
        raise NewsiftError(f"Most texts have under {MIN_WORDS} words: too few to show a style.")
    # Rare terms tell the subject, and common ones the writer.
    terms = read_terms(texts, HABITS, len(names), use_idf=False)
    gram = linear_kernel(terms.matrix)

    held_out = np.zeros_like(targets)
    for seen, unseen in _folds_in_order(targets.argmax(axis=1)):
        held_out[unseen] = _predict(gram, targets, seen, unseen)
    weights = terms.matrix.T @ _solve(gram, targets)
    part = Component(terms.arrays(weights), np.zeros(len(names), np.float32), held_out)
    margin = _least_margin(gram, targets, held_out)
    header = {
        "labels": names,
        "view": None,
        "terms": HABITS,
        "languages": languages_of(Counter(example.content.language for example in examples)),
        "least_margin": margin,
        "least_score": LEAST_SCORE,
    }
    trained = assemble(header, [part], held_out, targets)
    used = f" Used {MAX_TEXTS:,} of the texts, which is the limit." * (len(examples) > MAX_TEXTS)
    return trained._replace(note=trained.note + used)


def _folds_in_order(writers: NDArray[np.intp]) -> list[tuple[Selection, Selection]]:
    """Stratify without shuffling: neighbouring rows often cover one story, so stay together."""
    splitter = StratifiedKFold(min(FOLDS, np.bincount(writers).max()))
    # It warns of a writer with fewer texts than folds, which does no harm.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return list(splitter.split(writers, writers))


def _solve(gram: Vectors, targets: Vectors) -> Vectors:
    ridge = gram + PENALTY * np.eye(len(gram), dtype=np.float32)
    solved: Vectors = linalg.cho_solve(linalg.cho_factor(ridge, overwrite_a=True), targets)
    return solved


def _predict(gram: Vectors, targets: Vectors, seen: Selection, unseen: Selection) -> Vectors:
    scores: Vectors = gram[np.ix_(unseen, seen)] @ _solve(gram[np.ix_(seen, seen)], targets[seen])
    return scores


def _least_margin(gram: Vectors, targets: Vectors, held_out: Vectors) -> float:
    """Find the score that strangers seldom reach, by leaving writers out in turn."""
    writers, count = targets.argmax(axis=1), targets.shape[1]
    if count < 3:
        # With one of two left out there is no choice to learn from.
        return float(np.quantile(held_out.max(axis=1), 0.25))
    groups = writers % min(count, 10)
    best = [
        _predict(gram, targets, groups != group, groups == group).max(axis=1)
        for group in np.unique(groups)
    ]
    return float(np.quantile(np.concatenate(best), STRANGERS_REFUSED))

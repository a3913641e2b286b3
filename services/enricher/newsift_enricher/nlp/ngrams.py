"""Hashed n-gram counts: of words, of tokens, of characters and of word shapes."""

import re
from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np

from newsift_enricher.nlp.words import STOP_WORDS, code_of, words_of
from newsift_shared.ml.tfidf import TermCounts

CHARACTERS_READ = 6_000
TOKEN = re.compile(r"\w+|[^\w\s]")


def words_and_pairs(text: str) -> list[str]:
    words = words_of(text)
    return [*words, *map(" ".join, pairwise(words))]


def token_pairs(text: str) -> Iterable[str]:
    """Give token bigrams. Unlike `words_and_pairs`, these keep capitals and punctuation."""
    return map(" ".join, pairwise(TOKEN.findall(text)))


def letter_runs(text: str) -> list[str]:
    text = " ".join(text.split())
    return [text[at : at + size] for size in (3, 4) for at in range(len(text) - size + 1)]


def sentence_shapes(text: str) -> list[str]:
    """Give n-grams of stop words and punctuation, with each other word reduced to its shape."""
    shapes = [_shape(token) for token in TOKEN.findall(text)]
    return [
        " ".join(shapes[at : at + size])
        for size in (1, 2, 3)
        for at in range(len(shapes) - size + 1)
    ]


def _shape(token: str) -> str:
    if token.lower() in STOP_WORDS or not token.isalnum():
        return token
    if token[0].isdigit():
        return "0"
    return "Xx" if token[0].isupper() else f"-{token[-2:]}"


TERMS: dict[str, Callable[[str], Iterable[str]]] = {
    "words": words_and_pairs,
    "pairs": token_pairs,
    "letters": letter_runs,
    "shapes": sentence_shapes,
}


def count_terms(kind: str, text: str) -> TermCounts:
    codes = np.fromiter(map(code_of, TERMS[kind](text[:CHARACTERS_READ])), np.uint32)
    distinct, counts = np.unique(codes, return_counts=True)
    return distinct, counts.astype(np.uint16)

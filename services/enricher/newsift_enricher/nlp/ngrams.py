"""A text as weighted counts of its words, its phrases, or the habits of its writer."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from newsift_enricher.nlp.embedding import normalize
from newsift_enricher.nlp.words import STOP_WORDS, code_of, words_of
from newsift_shared.ml.encoders import Vectors

CHARACTERS_READ = 6_000
TOKEN = re.compile(r"\w+|[^\w\s]")

Counts = tuple[NDArray[np.uint32], NDArray[np.uint16]]
"""The codes of a text's terms in order, and how often each occurs."""


def words_and_pairs(text: str) -> list[str]:
    words = words_of(text)
    return [*words, *map(" ".join, pairwise(words))]


def token_pairs(text: str) -> Iterable[str]:
    """Unlike `words_and_pairs`, these keep capitals and punctuation."""
    return map(" ".join, pairwise(TOKEN.findall(text)))


def letter_runs(text: str) -> list[str]:
    text = " ".join(text.split())
    return [text[at : at + size] for size in (3, 4) for at in range(len(text) - size + 1)]


def sentence_shapes(text: str) -> list[str]:
    """Runs of small words and punctuation, with each other word reduced to its shape."""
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


def count_terms(kind: str, text: str) -> Counts:
    codes = np.fromiter(map(code_of, TERMS[kind](text[:CHARACTERS_READ])), np.uint32)
    distinct, counts = np.unique(codes, return_counts=True)
    return distinct, counts.astype(np.uint16)


@dataclass(frozen=True)
class Vocabulary:
    codes: NDArray[np.uint32]
    rarities: Vectors

    @classmethod
    def learn(cls, texts: Sequence[Counts], most: int, use_idf: bool) -> "Vocabulary":
        """Keep the commonest terms, of those in two texts or more."""
        codes, spread = np.unique(np.concatenate([each for each, _ in texts]), return_counts=True)
        kept = np.sort(np.argsort(-spread, kind="stable")[: min(most, max(1, (spread > 1).sum()))])
        rarities = np.log((1 + len(texts)) / (1 + spread[kept])) * use_idf + 1
        return cls(codes[kept], rarities.astype(np.float32))

    def weigh(self, text: Counts) -> tuple[NDArray[np.int32], Vectors]:
        """Give the columns of the known terms, and their TF-IDF weights."""
        codes, counts = text
        columns = np.searchsorted(self.codes, codes).astype(np.int32)
        known = columns < len(self.codes)
        known[known] = self.codes[columns[known]] == codes[known]
        columns = columns[known]
        return columns, normalize((1 + np.log(counts[known])) * self.rarities[columns])

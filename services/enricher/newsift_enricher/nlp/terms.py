"""The content words of a text in any language, each with a stem and an inverse document frequency.

English has its own table. Elsewhere the tokenizer's unigram language model stands in for one, and
also finds the words in scripts without spaces.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from newsift_enricher.nlp.words import (
    HANGUL,
    MARKS,
    STOP_WORDS,
    UNSPACED,
    idf,
    stem,
    uninflected,
    words_of,
)
from newsift_shared.ml.encoders.tokens import SentencePiece

RUN = re.compile(rf"((?:[^\W_{UNSPACED}{HANGUL}]++|[{MARKS}])+)|([{UNSPACED}{HANGUL}]+)")
# About this share of running text is function words, whose probability differs by language.
FUNCTION_WORD_SHARE = 0.4
MAX_IDF, STEM_LETTERS = 6, 7


class Term(NamedTuple):
    word: str
    stem: str
    idf: float


def content_words(text: str, language: str | None, tokenizer: SentencePiece) -> list[Term]:
    if language == "en":
        words = (word for word in words_of(text) if word not in STOP_WORDS)
        return [Term(word, root := stem(word), idf(root)) for word in words]
    found = list(_surprisals(text.lower(), tokenizer))
    ranked = sorted(surprisal for _, surprisal in found)
    floor = ranked[int(len(ranked) * FUNCTION_WORD_SHARE)] if ranked else 0
    return [
        Term(word, uninflected(word, language)[:STEM_LETTERS], min(MAX_IDF, (own - floor) / 2 + 1))
        for word, own in found
        if own > floor
    ]


def _surprisals(text: str, tokenizer: SentencePiece) -> Iterator[tuple[str, float]]:
    for word, unspaced in RUN.findall(text):
        pieces = tokenizer.surprisals(word or unspaced)
        yield from pieces if unspaced else [(word, sum(surprisal for _, surprisal in pieces))]

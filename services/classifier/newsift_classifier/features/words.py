"""Hashed word unigrams, bigrams and markup labels. No model file holds page text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import unquote, urlsplit
from zlib import crc32

import numpy as np

from newsift_classifier.features.opening import body, headline
from newsift_shared.messages import Article
from newsift_shared.ml.tfidf import Hashes

READ_CHARACTERS = 8_000
LEAD_TOKENS = 60

# Scripts without spaces are read a character at a time. Punctuation is kept: it tells genre.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
TOKEN = re.compile(rf"[^\W_{UNSPACED}]+|\n|\S")
SAME_MARKS = dict(zip("“”„«»‘’‚–—123456789", '"""""\'\'\'--000000000', strict=True))


@dataclass(frozen=True)
class Words:
    text: list[str]
    title: list[str]
    markup: list[str]

    def fields(self) -> dict[str, list[str]]:
        return {
            "text": self.text,
            "lead": self.text[:LEAD_TOKENS],
            "title": ["^", *self.title, "$"] if self.title else [],
            "markup": self.markup,
        }


def tokens(text: str) -> list[str]:
    lines = "\n".join(filter(None, map(str.strip, text.splitlines()))).lower()
    # Outside ASCII, this is many times as fast as `translate`.
    for mark, plain in SAME_MARKS.items():
        lines = lines.replace(mark, plain)
    return TOKEN.findall(lines)


def path_of(article: Article) -> str:
    try:
        return unquote(urlsplit(article.url or "").path)
    except ValueError:
        return ""


def read_words(article: Article) -> Words:
    page = article.page
    labels = [f"schema.org {name.lower()}" for name in page.schema_types or []]
    if page.og_type:
        labels.append(f"og:type {page.og_type.lower()}")
    return Words(
        text=tokens(body(article)[:READ_CHARACTERS]),
        title=tokens(headline(article)),
        markup=sorted(set(labels)),
    )


def hash_terms(field: str, words: list[str]) -> Hashes:
    """Hash each word and then each pair of neighbours, in the order of `name_terms`."""
    salt = crc32(field.encode())
    known = {word: crc32(word.encode(errors="replace"), salt) for word in set(words)}
    single = np.fromiter(map(known.__getitem__, words), np.uint32, len(words))
    if field == "markup":
        return single
    return np.concatenate([single, single[:-1] * np.uint32(0x9E3779B1) + single[1:]])


def name_terms(field: str, words: list[str]) -> Iterable[str]:
    yield from words
    if field != "markup":
        yield from map(" ".join, pairwise(words))

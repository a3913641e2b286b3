"""Extractive summaries: two of the article's own sentences.

The first is the earliest that states what the headline names. In English a small neural ranker
helps to pick the second, and picks both where there is no headline.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations, pairwise
from math import log1p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsift_enricher.nlp.sentences import Sentence
from newsift_enricher.nlp.words import (
    STOP_WORDS,
    TOKEN,
    UNSPACED_RUN,
    idf,
    stem,
    stems_of,
    words_of,
)
from newsift_enricher.weights import shipped_model

CANDIDATES = 16
SENTENCES_COUNTED = 80
OPENERS = 5
# A later sentence opens the summary only if it holds this much more of the headline.
LATENESS = 0.2
# What the second sentence gains by holding the rest of the headline, and loses by standing apart.
COMPLETION, GAP_COST = 0.3, 0.012
# So that "dies" meets "died", and one case of a noun another.
MATCHED_LETTERS, ENDING_LETTERS = 5, 1

LEANS_BACK = re.compile(
    r"\W*(?:He|She|It|They|His|Her|Its|Their|This|That|These|Those|But|And|Yet|So|However|Also"
    r"|Instead|Still|Meanwhile|Then|Such|Both|Another|Others?|We|I)\b"
)
QUOTE_MARK = re.compile('["“”„«»「」]')


def pick_summary(prose: Sequence[Sentence], title: str | None, language: str | None) -> str:
    texts = list(dict.fromkeys(sentence.text for sentence in prose[:SENTENCES_COUNTED]))
    if len(texts) <= 2:
        return " ".join(texts)
    coverage, english = _coverage(title or "", texts[:CANDIDATES], language), language == "en"
    pairs = readable_pairs(texts, CANDIDATES if title else OPENERS)
    if title or not english:
        # An opener may leave part of the headline to the sentence after it.
        opener = max(
            dict.fromkeys(a for a, _ in pairs),
            key=lambda a: (coverage(a) + coverage(a, a + 1)) / 2 - LATENESS * a**0.5,
        )
        pairs = [(a, b) for a, b in pairs if a == opener]
    scores = np.zeros(len(pairs))
    if english:
        scores += expected_overlap(pair_features(texts, pairs), shipped_model("summary").arrays)
    if title:
        scores += [COMPLETION * coverage(a, b) - GAP_COST * (b - a) for a, b in pairs]
    first, second = pairs[int(scores.argmax())]
    return f"{texts[first]} {texts[second]}"


def _coverage(title: str, texts: Sequence[str], language: str | None) -> Callable[..., float]:
    """Give a function from sentences, by their places, to the share of the headline in them."""
    lower = [text.lower() for text in texts]
    found = {
        part: (weight, {place for place, text in enumerate(lower) if part in text})
        for part, weight in _headline_parts(title.lower(), language).items()
    }
    # What no sentence has, such as the site's name, tells none from another.
    total = sum(weight if places else weight / 3 for weight, places in found.values()) or 1

    def coverage(*chosen: int) -> float:
        return sum(w for w, places in found.values() if not places.isdisjoint(chosen)) / total

    return coverage


def _headline_parts(title: str, language: str | None) -> dict[str, float]:
    """Weigh the starts of its words, and the character pairs of a script without spaces."""
    parts = {a + b: 1.0 for run in UNSPACED_RUN.findall(title) for a, b in pairwise(run)}
    for word in TOKEN.findall(UNSPACED_RUN.sub(" ", title)):
        start = word[: min(MATCHED_LETTERS, max(3, len(word) - ENDING_LETTERS))]
        if language == "en":
            parts[start] = (
                0 if word in STOP_WORDS or len(word) < 3 else 1 + min(idf(stem(word)), 4) / 2
            )
        else:
            parts[start] = 2.0 * (len(word) > 3)
    return parts


def readable_pairs(texts: Sequence[str], openers: int = OPENERS) -> list[tuple[int, int]]:
    """List the pairs in which no "he" or "but" loses its sentence, and no quotation its end."""
    opening = texts[:CANDIDATES]
    whole = [len(QUOTE_MARK.findall(text)) % 2 == 0 for text in opening]
    alone = [
        not (index and (LEANS_BACK.match(text) or QUOTE_MARK.match(text)))
        for index, text in enumerate(opening)
    ]
    pairs = [
        (a, b)
        for a, b in combinations(range(len(opening)), 2)
        if a < openers and whole[a] and whole[b] and alone[a] and (alone[b] or b == a + 1)
    ]
    return pairs or [(0, 1)]


def pair_features(texts: Sequence[str], pairs: Sequence[tuple[int, int]]) -> NDArray[np.float64]:
    stems = [stems_of(text) for text in texts]
    counts = Counter(stem for sentence in stems for stem in set(sentence))
    weight = {stem: log1p(n - 1) * min(idf(stem), 4) + 0.1 for stem, n in counts.items()}
    total = sum(weight.values()) or 1
    sets = [set(sentence) for sentence in stems[:CANDIDATES]]
    lengths = [len(words_of(text)) + 1 for text in texts[:CANDIDATES]]

    def mass(chosen: set[str]) -> float:
        return sum(weight[stem] for stem in sorted(chosen))

    single = [
        [
            index == 0,
            log1p(index),
            log1p(length),
            mass(own) / length,
            sum(counts[stem] == 1 for stem in own) / length,
            len(own & sets[0]) / length if index else 0,
            sum(word[0].isupper() for word in text.split()[1:]) / length,
            any(map(str.isdigit, text)),
            bool(QUOTE_MARK.search(text)),
            text.endswith("?"),
            " said" in text or " says" in text,
        ]
        for index, (text, own, length) in enumerate(zip(texts, sets, lengths, strict=False))
    ]
    rows = []
    for a, b in pairs:
        length, covered = lengths[a] + lengths[b], mass(sets[a] | sets[b])
        repeated = len(sets[a] & sets[b]) / length
        together = [log1p(length), covered / length, covered / total, repeated, log1p(len(texts))]
        rows.append([*single[a], *single[b], *together])
    return np.array(rows, dtype=np.float64)


def expected_overlap(
    features: NDArray[np.float64], arrays: Mapping[str, NDArray[Any]]
) -> NDArray[np.float64]:
    hidden = np.maximum(features @ arrays["hidden"] + arrays["offsets"], 0)
    scores: NDArray[np.float64] = hidden @ arrays["output"]
    return scores

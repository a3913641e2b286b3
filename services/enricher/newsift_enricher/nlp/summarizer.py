"""Extractive summaries: a small neural ranker picks two of the article's own sentences."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from math import log1p
from typing import Any

import numpy as np
from numpy.typing import NDArray

from newsift_enricher.nlp.sentences import Sentence
from newsift_enricher.nlp.words import idf, stems_of, words_of
from newsift_enricher.weights import shipped_model

CANDIDATES = 12
SENTENCES_COUNTED = 80
OPENERS = 5
TITLE_BONUS = 0.05
GAP_COST = 0.002
# A later sentence opens the summary only if it holds this much more of the headline.
LATENESS = 0.3

LEANS_BACK = re.compile(
    r"\W*(?:He|She|It|They|His|Her|Its|Their|This|That|These|Those|But|And|Yet|So|However|Also"
    r"|Instead|Still|Meanwhile|Then|Such|Both|Another|Others?|We|I)\b"
)
QUOTE_MARK = re.compile('["“”]')


def pick_summary(prose: Sequence[Sentence], title: str | None, language: str | None) -> str:
    """Choose the pair that a small network expects to share most words with an editor's summary."""
    texts = list(dict.fromkeys(sentence.text for sentence in prose[:SENTENCES_COUNTED]))
    if len(texts) <= 2 or language != "en":
        return " ".join(texts[:2])
    pairs = readable_pairs(texts)
    bonus = np.zeros(len(pairs))
    if headline := set(stems_of(title or "")):
        # The training articles have no headlines, so these preferences are not learned.
        stems = [headline.intersection(stems_of(text)) for text in texts[:CANDIDATES]]
        opener = max(
            (a for a, _ in pairs), key=lambda a: len(stems[a]) / len(headline) - LATENESS * a**0.5
        )
        pairs = [(a, b) for a, b in pairs if a == opener]
        shares = (len(stems[a] | stems[b]) / len(headline) for a, b in pairs)
        bonus = TITLE_BONUS * np.fromiter(shares, float) - GAP_COST * np.diff(pairs)[:, 0]
    scores = expected_overlap(pair_features(texts, pairs), shipped_model("summary").arrays) + bonus
    first, second = pairs[int(scores.argmax())]
    return f"{texts[first]} {texts[second]}"


def readable_pairs(texts: Sequence[str]) -> list[tuple[int, int]]:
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
        if a < OPENERS and whole[a] and whole[b] and alone[a] and (alone[b] or b == a + 1)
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

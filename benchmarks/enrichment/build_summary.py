"""Build the word rarities and the summary's ranker."""

from collections import Counter
from functools import cache
from pathlib import Path

import numpy as np
from nltk.stem.porter import PorterStemmer  # type: ignore[import-untyped]
from sklearn.neural_network import MLPRegressor

from benchmarks.data import read_rows
from newsift_enricher.nlp.sentences import prose_of, split_sentences
from newsift_enricher.nlp.summarizer import SENTENCES_COUNTED, pair_features, readable_pairs
from newsift_enricher.nlp.text_classifier import Arrays
from newsift_enricher.nlp.words import fit_idf, words_of
from newsift_shared.ml.model_files import save_model

porter = cache(PorterStemmer().stem)


def build_idf(folder: Path) -> None:
    rows = read_rows("summary/cnndm.train.jsonl.gz") + read_rows("articles/train.jsonl.gz")
    known, unknown = fit_idf(row["text"][:4000] for row in rows)
    arrays: Arrays = {
        "codes": np.array(list(known), dtype=np.uint32),
        "rarities": np.array(list(known.values()), dtype=np.float16),
    }
    save_model(folder, "rarity", {"unknown": unknown}, arrays)


def bag(text: str) -> Counter[str]:
    return Counter(porter(word) if len(word) > 3 else word for word in words_of(text))


def overlap(one: Counter[str], other: Counter[str]) -> float:
    return 2 * (one & other).total() / (one.total() + other.total())


def build_summary(folder: Path) -> None:
    """Learn how much better than its article's average each pair of sentences scores."""
    features, gains = [], []
    for row in read_rows("summary/cnndm.train.jsonl.gz"):
        prose = [each.text for each in prose_of(row["text"], split_sentences(row["text"], "en"))]
        texts = list(dict.fromkeys(prose[:SENTENCES_COUNTED]))
        if len(texts) > 2:
            pairs, bags, wanted = readable_pairs(texts), list(map(bag, texts)), bag(row["summary"])
            scores = np.array([overlap(bags[a] + bags[b], wanted) for a, b in pairs])
            features.append(pair_features(texts, pairs))
            gains.append(scores - scores.mean())
    x, y = np.concatenate(features), np.concatenate(gains)
    mean, spread = x.mean(axis=0), x.std(axis=0) + 1e-6
    network = MLPRegressor(hidden_layer_sizes=(32,), alpha=1.0, random_state=0)
    network.fit((x - mean) / spread, y / y.std())
    hidden = network.coefs_[0] / spread[:, None]
    arrays = {
        "hidden": hidden,
        "offsets": network.intercepts_[0] - mean @ hidden,
        "output": network.coefs_[1][:, 0] * y.std(),
    }
    save_model(folder, "summary", {}, arrays)

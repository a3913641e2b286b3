"""Encodings, kept on disk by the hash of what was encoded. They are most of a build's cost."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing

import numpy as np

from benchmarks.relevance.corpus import CACHE, shown
from newsift_classifier.features.opening import ENCODER, TOKENS, embed, opening
from newsift_classifier.features.vectors import Array
from newsift_shared.messages import Article
from newsift_shared.ml.encoders import EncoderSpec, load_encoder
from newsift_shared.settings import Settings

MINILM = EncoderSpec("sentence-transformers/all-MiniLM-L6-v2", (6,))
CHUNK_TOKENS = 512
# Each chunk costs as much as the whole of newsift classify.
MAX_CHUNKS = 3
READ_CHARACTERS = MAX_CHUNKS * CHUNK_TOKENS * 10


def cached(keys: Sequence[str], compute: Callable[[int], Array]) -> Array:
    CACHE.mkdir(parents=True, exist_ok=True)
    vectors = []
    with closing(sqlite3.connect(CACHE / "vectors.db", timeout=60, isolation_level=None)) as db:
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)"
        )
        for place in shown(range(len(keys)), "Encoding"):
            key = hashlib.sha256(keys[place].encode()).hexdigest()
            found = db.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone()
            if not found:
                found = (compute(place).astype(np.float32).tobytes(),)
                db.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", (key, *found))
            vectors.append(np.frombuffer(found[0], np.float32))
    return np.array(vectors)


def opening_keys(articles: Sequence[Article]) -> list[str]:
    return [f"{ENCODER} {TOKENS} {opening(article)}" for article in articles]


def embed_openings(articles: Sequence[Article]) -> Array:
    encoder = load_encoder(ENCODER, Settings())
    return cached(opening_keys(articles), lambda place: embed(encoder, articles[place]))


def embed_with_minilm(articles: Sequence[Article]) -> tuple[Array, Array]:
    """Embed title, description and text: cut at 512 tokens, and averaged over such chunks."""
    encoder = load_encoder(MINILM, Settings())

    def both(text: str) -> Array:
        encoding = encoder.tokenizer.encode(text[:READ_CHARACTERS], add_special_tokens=False)
        encoding.truncate(CHUNK_TOKENS - 2)
        chunks = [encoding, *encoding.overflowing][:MAX_CHUNKS]
        means = np.array(
            [encoder.states(encoder.tokenizer.post_process(c))[0].mean(axis=0) for c in chunks]
        )
        pair = np.array([means[0], means.mean(axis=0)])
        unit: Array = pair / np.linalg.norm(pair, axis=1, keepdims=True) * bool(text)
        return unit

    fields = [(each.title or "", each.description or "", each.text) for each in articles]
    keys = [f"{MINILM} {MAX_CHUNKS} {each}" for each in fields]
    vectors = cached(keys, lambda place: np.hstack([both(text) for text in fields[place]]))
    cut, averaged = np.hsplit(vectors, 2)
    return cut, averaged

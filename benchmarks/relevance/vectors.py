"""Encodings, kept on disk by the hash of what was encoded. They are most of a build's cost."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from benchmarks.relevance.corpus import CACHE
from newsift_classifier.features.opening import ENCODER, TOKENS, embed, opening
from newsift_classifier.features.vectors import Array
from newsift_shared.messages import Article
from newsift_shared.ml.encoders import Encoder, load_encoder
from newsift_shared.settings import Settings


def cached(keys: Sequence[str], compute: Callable[[int], Array]) -> Array:
    db, vectors = _database(), []
    for place, text in enumerate(keys):
        key = hashlib.sha256(text.encode(errors="replace")).hexdigest()
        found = db.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone()
        if not found:
            found = (compute(place).astype(np.float32).tobytes(),)
            db.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", (key, *found))
        vectors.append(np.frombuffer(found[0], np.float32))
    return np.array(vectors)


@cache
def _database() -> sqlite3.Connection:
    CACHE.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(CACHE / "vectors.db", timeout=60, isolation_level=None)
    db.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
        "CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)"
    )
    return db


def opening_keys(articles: Sequence[Article]) -> list[str]:
    return [f"{ENCODER} {TOKENS} {opening(article)}" for article in articles]


def embed_openings(articles: Sequence[Article]) -> Array:
    return cached(opening_keys(articles), lambda place: embed(_encoder(), articles[place]))


@cache
def _encoder() -> Encoder:
    return load_encoder(ENCODER, Settings())

"""Keep embeddings on disk. Encoding is nearly all the cost of building and measuring."""

import hashlib
import sqlite3
from threading import Lock

import numpy as np

from benchmarks.data import SCRATCH
from newsift_shared.ml.encoders import Encoder, Vectors
from newsift_shared.ml.encoders.store import CONVERSION_VERSION


def remember_embeddings() -> None:
    """Make every encoder of this process look a text's tokens up before it runs."""
    SCRATCH.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(
        SCRATCH / "embeddings.db", timeout=60, isolation_level=None, check_same_thread=False
    )
    db.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
        "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
    )
    compute, lock = Encoder.embed, Lock()

    def embed(self: Encoder, text: str, max_tokens: int) -> Vectors:
        name = self.spec.name + " tamed" * self.spec.smoothed
        about = f"{CONVERSION_VERSION} {name} {self.tokenize(text, max_tokens).ids}"
        keys = [hashlib.md5(f"{layer} {about}".encode()).digest() for layer in self.spec.layers]
        query = "SELECT vector FROM vectors WHERE key = ?"
        with lock:
            found = [db.execute(query, (key,)).fetchone() for key in keys]
        if all(found):
            return np.stack([np.frombuffer(row[0], np.float32) for row in found])
        vectors = compute(self, text, max_tokens)
        rows = zip(keys, (vector.tobytes() for vector in vectors), strict=True)
        with lock:
            db.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)
        return vectors

    Encoder.embed = embed  # type: ignore[method-assign]

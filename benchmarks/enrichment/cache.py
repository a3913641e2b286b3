"""Keep embeddings on disk. Encoding is nearly all the cost of building and measuring."""

import hashlib
import sqlite3
from threading import Lock

import numpy as np

from benchmarks.data import SCRATCH
from newsift_enricher.nlp.embedding import Embedder, Encoded
from newsift_shared.ml.encoders.checkpoints import CHECKPOINTS
from newsift_shared.ml.encoders.store import CONVERSION_VERSION


def remember_embeddings() -> None:
    """Make this process look a text's mean vector up. The students, which are quick, still run."""
    SCRATCH.mkdir(parents=True, exist_ok=True)
    db = sqlite3.connect(
        SCRATCH / "embeddings.db", timeout=60, isolation_level=None, check_same_thread=False
    )
    db.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
        "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
    )
    compute, lock = Embedder.encode, Lock()

    def encode(self: Embedder, text: str) -> Encoded:
        spec = self.spec
        if spec.encoder not in CHECKPOINTS:
            return compute(self, text)
        tokens = self.encoder.tokenizer.tokenize(spec.prefix + text, spec.tokens)
        about = f"{CONVERSION_VERSION} {spec.encoder} {spec.layers} {tokens.ids}"
        key = hashlib.md5(about.encode()).digest()
        with lock:
            found = db.execute("SELECT vector FROM vectors WHERE key = ?", (key,)).fetchone()
        if not found:
            found = (compute(self, text).mean.tobytes(),)
            with lock:
                db.execute("REPLACE INTO vectors VALUES (?, ?)", (key, *found))
        return Encoded(tokens, np.frombuffer(found[0], np.float32).reshape(len(spec.layers), 1, -1))

    Embedder.encode = encode  # type: ignore[method-assign]

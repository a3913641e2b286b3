"""The sentence-transformers model that the user names for embeddings."""

from collections.abc import Sequence
from functools import cache, partial
from threading import Lock

from newsift_enricher.nlp.budgets import CHARACTERS_PER_TOKEN
from newsift_enricher.nlp.hub_models import load_named, needing_torch

# Finer than float16, in half the characters of a float32.
DECIMALS = 5


class SentenceModel:
    def __init__(self, name: str) -> None:
        with needing_torch(f"The embedding model {name}"):
            import transformers
            from sentence_transformers import SentenceTransformer

        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._model = load_named(name, "embeddings", partial(SentenceTransformer, name))
        # Some models are trained with words such as "passage: " before a document.
        prompts = map(self._model.prompts.get, ("document", "passage", "corpus"))
        self._prompt: str = next(filter(None, prompts), "")
        # Its tokenizer cannot be shared by threads, and torch uses every core as it is.
        self._lock = Lock()
        self.max_tokens: int = min(self._model.max_seq_length or 1 << 20, 1 << 20)
        self.width = len(self.embed([""])[0])

    def count(self, text: str) -> int:
        """Count the tokens that the model reads for a text, with its own among them."""
        tokenizer = self._model.tokenizer
        with self._lock:
            if not callable(tokenizer):
                # A static model has the bare tokenizer.
                return len(tokenizer.encode(self._prompt + text).ids)
            return len(tokenizer(self._prompt + text, verbose=False)["input_ids"])

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        openings = [text[: self.max_tokens * CHARACTERS_PER_TOKEN] for text in texts]
        with self._lock:
            vectors = self._model.encode(openings, prompt=self._prompt, show_progress_bar=False)
        rounded: list[list[float]] = vectors.astype(float).round(DECIMALS).tolist()
        return rounded


@cache
def load_sentence_model(name: str) -> SentenceModel:
    """One copy serves the article and its chunks."""
    return SentenceModel(name)

"""The embedding feature: the encoder's states for the headline and first paragraphs."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from newsift_shared.messages import Article
from newsift_shared.ml.encoders import Encoder, EncoderSpec, Vectors
from newsift_shared.ml.encoders.checkpoints import GENRE
from newsift_shared.ops.concurrency import available_cpus

# The last layers know the topic; the middle ones know the genre.
ENCODER = EncoderSpec(GENRE.name, (7, 8))
TOKENS = 128

MAX_HEADLINE_CHARACTERS = 160
OPENING_CHARACTERS = 2_400


def headline(article: Article) -> str:
    return " ".join((article.title or "").split())[:MAX_HEADLINE_CHARACTERS]


def body(article: Article) -> str:
    """Give the text without the copy of the title that some sources start with."""
    text = article.text.strip()
    first_line, _, rest = text.partition("\n")
    return rest.lstrip() if rest and first_line.strip() == (article.title or "").strip() else text


def opening(article: Article) -> tuple[str, str]:
    """Give the headline, closed like a sentence, and the start of the body."""
    title = headline(article)
    if title:
        title += ". " if title[-1].isalnum() else " "
    return title, " ".join(body(article)[:OPENING_CHARACTERS].split())


def embed(encoder: Encoder, article: Article) -> Vectors:
    """Average the token states of the headline and of the body apart; NaN for a missing part."""
    title, text = opening(article)
    encoding = encoder.tokenizer.tokenize(title + text, TOKENS)
    states = encoder.states(encoding.ids)[:, 1:-1].mean(axis=0)
    split = sum(end <= len(title) for _, end in encoding.offsets[1:-1])
    unknown = np.full(states.shape[1], np.nan, np.float32)
    parts = states[:split], states[split:]
    return np.concatenate([part.mean(axis=0) if part.size else unknown for part in parts])


def embed_all(encoder: Encoder, articles: Sequence[Article]) -> Vectors:
    with ThreadPoolExecutor(available_cpus()) as threads:
        return np.array(list(threads.map(partial(embed, encoder), articles)))

"""The encoder's view of an article: its headline and first paragraphs."""

import numpy as np

from newsift_shared.encoders import Encoder, EncoderSpec, Vectors
from newsift_shared.messages import Article

# The last layers know the topic; the middle ones know the genre.
ENCODER = EncoderSpec("FacebookAI/xlm-roberta-base", (8,))
TOKENS = 129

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
    """Average the token states of the headline and of the body apart: (parts, layers, width)."""
    title, text = opening(article)
    encoding = encoder.tokenize(title + text, TOKENS)
    states = encoder.states(encoding)[:, 1:-1]
    split = sum(end <= len(title) for _, end in encoding.offsets[1:-1])
    unknown = np.full_like(states[:, 0], np.nan)
    parts = states[:, :split], states[:, split:]
    return np.stack([part.mean(axis=1) if part.size else unknown for part in parts])

"""Token classification: from each token's BIO probabilities to the spans that a sentence names."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from newsift_enricher.nlp.embedding import Embedder, EmbeddingSpec, load_embedder
from newsift_enricher.nlp.words import HANGUL, MARKS, UNSPACED
from newsift_enricher.reading import Reading
from newsift_enricher.weights import shipped_model
from newsift_shared.ml.encoders import Vectors
from newsift_shared.settings import Settings

# Korean has spaces, but writes its particles on to a name.
WHOLE_WORD = re.compile(rf"(?:[^\W_{UNSPACED}{HANGUL}]++|[{MARKS}])+")
# The tokenizer often joins these to a name: "in" and "of" in Chinese, and Korean's case endings.
PARTICLES = re.compile(r"\s*[在的]?(.*?)(?:的|(?<=..)(?:에서|에게|[는를을에]))?", re.DOTALL)
ENDS_IN_SMALL_WORD = re.compile(r"(?: [a-z]{1,3})+$")


class Tagged(NamedTuple):
    offsets: Sequence[tuple[int, int]]
    probabilities: Vectors
    """A row for each token, and a column for each tag."""
    tags: Sequence[str]


class Mention(NamedTuple):
    start: int
    end: int
    tag: str
    score: float


Tagger = Callable[[Reading, str], Tagged]


def load_tagger(settings: Settings) -> Tagger:
    """Give the shipped tagger. It is one object, so that a Reading tags each sentence once."""
    view = shipped_model("entities").header["view"]
    return _tagger(load_embedder(EmbeddingSpec.from_header(view), settings))


@cache
def _tagger(embedder: Embedder) -> Tagger:
    file = shipped_model("entities")

    def tag(reading: Reading, text: str) -> Tagged:
        offsets: list[tuple[int, int]] = []
        logits, start = [], 0
        # A sentence that is longer than the encoder's window is read in several.
        while True:
            tokens, states = reading.encoded(embedder, text[start:])
            offsets += [(start + first, start + last) for first, last in tokens.offsets[1:-1]]
            logits.append(states[0, 1:-1] @ file.arrays["linear"] + file.arrays["offsets"])
            if len(tokens.ids) < embedder.spec.tokens or offsets[-1][1] <= start:
                break
            start = offsets[-1][1]
        odds = np.exp(np.concatenate(logits))
        return Tagged(offsets, odds / odds.sum(axis=1, keepdims=True), file.header["tags"])

    return tag


def find_mentions(reading: Reading, tagger: Tagger, text: str) -> list[Mention]:
    """Tag whole words, each by the mean of its tokens, so that no name is cut inside one."""
    offsets, probabilities, tags = tagger(reading, text)
    if not offsets:
        return []
    kinds, of_kind, opens = _meanings(tuple(tags))
    by_kind, opening = probabilities @ of_kind, probabilities @ opens
    firsts = _word_starts(text, offsets)
    ends = [*firsts[1:], len(offsets)]
    words = np.add.reduceat(by_kind, firsts) / np.diff([*firsts, len(offsets)])[:, None]
    outside = kinds.index("O")
    named = 1 - words[:, outside]
    runs: list[list[int]] = []
    for word in np.flatnonzero(named > 0.5).tolist():
        # "Inside" continues a name even where the tagger changes its mind about the type.
        inside = 2 * opening[firsts[word]] < 1 - by_kind[firsts[word], outside]
        if inside and runs and runs[-1][-1] == word - 1:
            runs[-1].append(word)
        else:
            runs.append([word])
    words[:, outside] = 0
    mentions = []
    for run in runs:
        start, end = offsets[firsts[run[0]]][0], offsets[ends[run[-1]] - 1][1]
        mean = words[run].mean(axis=0)
        if name := PARTICLES.fullmatch(text, start, end):
            mentions.append(Mention(*name.span(1), kinds[mean.argmax()], float(mean.max())))
    return _joined(text, [mention for mention in mentions if mention.start < mention.end])


@cache
def _meanings(tags: tuple[str, ...]) -> tuple[list[str], Vectors, Vectors]:
    """Give the kinds, which of them each tag is of, and which tags open a name."""
    parts = [tag.upper().rpartition("-") for tag in tags]
    kinds = sorted({kind for _, _, kind in parts})
    of_kind = np.array([[kind == each for each in kinds] for *_, kind in parts], np.float32)
    return kinds, of_kind, np.array([prefix in ("B", "S") for prefix, _, _ in parts], np.float32)


def _joined(text: str, mentions: list[Mention]) -> list[Mention]:
    """Join a name that was cut at a person's hyphen, or after a word such as "de" or "of"."""
    whole: list[Mention] = []
    for mention in mentions:
        if whole and _goes_on(text, whole[-1], mention):
            whole[-1] = whole[-1]._replace(end=mention.end)
        else:
            whole.append(mention)
    return whole


def _goes_on(text: str, before: Mention, after: Mention) -> bool:
    own, between = text[before.start : before.end], text[before.end : after.start]
    if own.endswith("-") or between == "-" or text[after.start] == "-":
        return before.tag == after.tag == "PER" and len(between) <= 1
    return between == " " and before.tag != "TERM" and bool(ENDS_IN_SMALL_WORD.search(own))


def _word_starts(text: str, offsets: Sequence[tuple[int, int]]) -> list[int]:
    """Give the tokens that do not begin inside a word."""
    inside = bytearray(len(text) + 1)
    for word in WHOLE_WORD.finditer(text):
        inside[word.start() + 1 : word.end()] = b"\1" * (len(word[0]) - 1)
    return [place for place, (start, _) in enumerate(offsets) if not (place and inside[start])]

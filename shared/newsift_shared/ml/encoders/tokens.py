"""The encoders' tokenizers. Crawled text that spells a special token stays text."""

from abc import ABC, abstractmethod
from functools import cache
from pathlib import Path
from typing import NamedTuple

from newsift_shared.ml.encoders.checkpoints import SENTENCEPIECE

# No token is this long on average, so the rest of a long text need not be tokenised.
CHARACTERS_PER_TOKEN = 12


class Tokens(NamedTuple):
    ids: list[int]
    offsets: list[tuple[int, int]]
    """Each token's characters in the text, which may start with the space before it."""


class Tokenizer(ABC):
    start: int
    end: int
    """The special tokens that open and close a text."""

    @abstractmethod
    def _encode(self, text: str) -> Tokens: ...

    def pieces(self, text: str, limit: int) -> Tokens:
        """Give a text's first tokens."""
        # A lone surrogate cannot be passed on.
        opening = text[: limit * CHARACTERS_PER_TOKEN].encode(errors="replace").decode()
        ids, offsets = self._encode(opening)
        return Tokens(ids[:limit], offsets[:limit])

    def tokenize(self, text: str, max_tokens: int) -> Tokens:
        """Give at most `max_tokens` tokens, the two special ones included."""
        ids, offsets = self.pieces(text, max_tokens - 2)
        return Tokens([self.start, *ids, self.end], [(0, 0), *offsets, (0, 0)])


class SentencePiece(Tokenizer):
    """XLM-R's vocabulary. This library is nine times as fast on it as `tokenizers`."""

    start, end, unknown = 0, 2, 3

    def __init__(self, model: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        self.processor = SentencePieceProcessor(model_proto=model)

    def _encode(self, text: str) -> Tokens:
        found = self.processor.encode(text, out_type="offset_mapping")
        # The model's table has one more special token than the vocabulary.
        return Tokens(
            [each + 1 if each else self.unknown for each in found["ids"]], found["offsets"]
        )

    def surprisals(self, text: str) -> list[tuple[str, float]]:
        """Split a text into pieces, each with minus its log-probability as a unigram."""
        pieces = ((self.processor.id_to_piece(each), each) for each in self.processor.encode(text))
        return [
            (piece.lstrip("▁"), -self.processor.get_score(each))
            for piece, each in pieces
            if each and piece != "▁"
        ]


class WordPiece(Tokenizer):
    def __init__(self, model: bytes) -> None:
        import tokenizers

        self.tokenizer = tokenizers.Tokenizer.from_buffer(model)
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True
        self.start, self.end = self.tokenizer.encode("").ids

    def _encode(self, text: str) -> Tokens:
        encoding = self.tokenizer.encode(text, add_special_tokens=False)
        return Tokens(encoding.ids, encoding.offsets)


@cache
def load_tokenizer(path: Path) -> Tokenizer:
    return _from_bytes(path.name, path.read_bytes())


@cache
def _from_bytes(name: str, model: bytes) -> Tokenizer:
    """The multilingual encoders have the same file, which takes a third of a second to load."""
    return SentencePiece(model) if name == SENTENCEPIECE else WordPiece(model)

"""The vectors by which reports are clustered: an embedding, TF-IDF terms, names and weekdays."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from newsift_shared.ml.encoders import Vectors

K = TypeVar("K")

MAX_WORDS, MAX_NAMES, MAX_LANGUAGES = 48, 16, 16
EMBEDDING_SHARE = 0.4
# Reports in different languages share few words, so their embeddings count this much more.
ACROSS_LANGUAGES = 0.2
OTHER_DAY_COST = 0.15
# Reports that share more of their wording than this may be from one template.
TEMPLATE_FROM, TEMPLATE_SLOPE = 0.17, 2
# A story that 0.1.0 opened has an embedding from another encoder, so its words count for both.
WORDS_ALONE = 1.2

HEAD = struct.Struct("<dI8BBBBe")
WORD = np.dtype([("key", "<u4"), ("weight", "u1")])
NAME = np.dtype([("key", "<u2"), ("weight", "u1")])
LANGUAGE = NAME
V1_HEAD, V1_WORD = struct.Struct("<dIH8e"), np.dtype([("key", "<u4"), ("weight", "<f2")])


@dataclass(frozen=True, eq=False)
class Signature:
    """The signature of one report, or a story's centroid: the mean of its reports'."""

    time: float
    """Of the first report, in seconds since 1970."""
    words: dict[int, float]
    """This and the next two map hashes to weights up to 1, the heaviest first."""
    names: dict[int, float]
    languages: dict[int, float]
    embedding: Vectors | None
    days: Vectors
    """Whether the opening names any weekday, and then a unit vector of those that it names."""
    reports: int = 1

    def similarity(self, story: "Signature") -> float:
        """Give the mean cosine similarity to a story's reports, less what speaks against them."""
        words, same_language = _dot(self.words, story.words), _dot(self.languages, story.languages)
        if self.embedding is None or story.embedding is None:
            return WORDS_ALONE * words
        share = EMBEDDING_SHARE + ACROSS_LANGUAGES * (1 - same_language)
        alike = (1 - EMBEDDING_SHARE) * words + share * (self.embedding @ story.embedding)
        # Naming no day costs nothing; naming another day than the story does.
        other_day = self.days[0] * story.days[0] - self.days[1:] @ story.days[1:]
        # Two fillings of one template are each about a name that the other lacks.
        other_names = _lacking(self.names, story.names) * _lacking(story.names, self.names)
        template = TEMPLATE_SLOPE * max(0, words - TEMPLATE_FROM) * other_names * same_language
        return float(alike * max(0, 1 - template) - OTHER_DAY_COST * other_day)

    def joined_by(self, report: "Signature") -> "Signature":
        share = 1 / (self.reports + 1)

        def mean(own: Mapping[int, float], new: Mapping[int, float], most: int) -> dict[int, float]:
            keys = {**own, **new}
            return heaviest(
                {key: own.get(key, 0) * (1 - share) + new.get(key, 0) * share for key in keys}, most
            )

        embedding = report.embedding
        if self.embedding is not None and embedding is not None:
            embedding = self.embedding * (1 - share) + embedding * share
        return Signature(
            self.time,
            mean(self.words, report.words, MAX_WORDS),
            mean(self.names, report.names, MAX_NAMES),
            mean(self.languages, report.languages, MAX_LANGUAGES)
            if self.languages
            else report.languages,
            embedding,
            self.days * (1 - share) + report.days * share,
            self.reports + 1,
        )

    def encode(self) -> bytes:
        """Give a byte to each weight, as a day of news is kept in memory."""
        assert self.embedding is not None
        parts = (self.words, WORD), (self.names, NAME), (self.languages, LANGUAGE)
        scale = np.float16(max(np.abs(self.embedding).max(), 1e-3))
        sizes = (len(weights) for weights, _ in parts)
        head = HEAD.pack(self.time, self.reports, *_to_bytes(self.days), *sizes, scale)
        tables = (
            np.array([*zip(weights, _to_bytes([*weights.values()]), strict=True)], row)
            for weights, row in parts
        )
        embedding = np.round(self.embedding / scale * 127).astype(np.int8)
        return head + b"".join(table.tobytes() for table in (*tables, embedding))

    @classmethod
    def decode(cls, value: bytes) -> "Signature":
        time, reports, *days, words, names, languages, scale = HEAD.unpack_from(value)
        tables, start = [], HEAD.size
        for count, row in ((words, WORD), (names, NAME), (languages, LANGUAGE)):
            table = np.frombuffer(value, row, count, start)
            weights = _from_bytes(table["weight"]).tolist()
            tables.append(dict(zip(table["key"].tolist(), weights, strict=True)))
            start += table.nbytes
        embedding = np.frombuffer(value, np.int8, offset=start) * np.float32(scale / 127)
        return cls(time, tables[0], tables[1], tables[2], embedding, _from_bytes(days), reports)

    @classmethod
    def decode_v1(cls, value: bytes) -> "Signature":
        time, reports, count, *days = V1_HEAD.unpack_from(value)
        words = dict(np.frombuffer(value, V1_WORD, count, V1_HEAD.size).tolist())
        return cls(time, words, {}, {}, None, np.array(days, np.float32), reports)


def heaviest(weights: Mapping[K, float], most: int) -> dict[K, float]:
    return dict(sorted(weights.items(), key=lambda item: -item[1])[:most])


def _dot(these: Mapping[int, float], others: Mapping[int, float]) -> float:
    return sum(these[key] * others[key] for key in these.keys() & others.keys())


def _lacking(names: Mapping[int, float], others: Mapping[int, float]) -> float:
    """Give the share of these names' weight that the others do not have."""
    total = sum(names.values())
    return sum(weight for key, weight in names.items() if key not in others) / (total or 1)


def _to_bytes(weights: Any) -> list[int]:
    """Square roots give small weights the finer steps."""
    steps: list[int] = np.round(np.sqrt(np.clip(weights, 0, 1)) * 255).astype(int).tolist()
    return steps


def _from_bytes(steps: Any) -> NDArray[np.float32]:
    weights: NDArray[np.float32] = np.square(np.asarray(steps, np.float32) / 255)
    return weights

"""The vector by which reports are clustered: TF-IDF terms, an embedding, weekdays and time."""

import struct
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from math import hypot, log

import numpy as np

from newsift_enricher.nlp.embedding import Embedder, normalize
from newsift_enricher.nlp.words import code_of, has_words, idf, stems_of
from newsift_enricher.reading import Reading
from newsift_shared.messages import Content, now
from newsift_shared.ml.encoders import Vectors

MAX_WORDS = 96
SENTENCES_READ = 20
EMBEDDING_SHARE = 0.55
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
DATED_SENTENCES = 6
OTHER_DAY_COST = 0.1
HEAD = struct.Struct("<dIH8e")
WORD = np.dtype([("code", "<u4"), ("weight", "<f2")])


@dataclass(frozen=True, eq=False)
class Signature:
    """The signature of one report, or a story's centroid: the mean of its reports'."""

    time: float
    """Of the first report, in seconds since 1970."""
    words: dict[int, float]
    """The heaviest first."""
    embedding: Vectors
    days: Vectors
    """Whether the opening names any weekday, and then a unit vector of those that it names."""
    reports: int = 1

    def top(self, count: int) -> list[tuple[int, float]]:
        return list(self.words.items())[:count]

    def similarity(self, story: "Signature") -> float:
        """Give the mean cosine similarity to a story's reports, which its size does not raise."""
        shared = sum(weight * story.words.get(code, 0) for code, weight in self.words.items())
        alike = (1 - EMBEDDING_SHARE) * shared + EMBEDDING_SHARE * (
            self.embedding @ story.embedding
        )
        # Naming no day costs nothing; naming another day than the story does.
        clash = self.days[0] * story.days[0] - self.days[1:] @ story.days[1:]
        return float(alike - OTHER_DAY_COST * clash)

    def joined_by(self, report: "Signature") -> "Signature":
        share = 1 / (self.reports + 1)
        words = {code: weight * (1 - share) for code, weight in self.words.items()}
        for code, weight in report.words.items():
            words[code] = words.get(code, 0) + weight * share
        embedding = self.embedding * (1 - share) + report.embedding * share
        days = self.days * (1 - share) + report.days * share
        return Signature(self.time, _heaviest(words), embedding, days, self.reports + 1)

    def encode(self) -> bytes:
        head = HEAD.pack(self.time, self.reports, len(self.words), *self.days)
        words = np.array(list(self.words.items()), WORD)
        return head + words.tobytes() + self.embedding.astype("<f2").tobytes()

    @classmethod
    def decode(cls, value: bytes) -> "Signature":
        time, reports, count, *days = HEAD.unpack_from(value)
        words = np.frombuffer(value, WORD, count, HEAD.size)
        embedding = np.frombuffer(value, "<f2", offset=HEAD.size + words.nbytes)
        vectors = embedding.astype(np.float32), np.array(days, np.float32)
        return cls(time, dict(words.tolist()), *vectors, reports)


def mean_vector(reading: Reading, embedder: Embedder) -> Vectors:
    parts = [part for part in (reading.heading, reading.summary) if has_words(part)]
    mean: Vectors = np.mean([reading.vector(embedder, part) for part in parts or [""]], axis=0)
    return mean


def term_weights(reading: Reading) -> dict[int, float]:
    counts = Counter(stems_of(reading.heading) * 2)
    for sentence in reading.prose[:SENTENCES_READ]:
        counts.update(stems_of(sentence.text))
    words = _heaviest({code_of(stem): (1 + log(n)) * idf(stem) for stem, n in counts.items()})
    length = hypot(*words.values()) or 1
    return {code: weight / length for code, weight in words.items()}


def named_days(reading: Reading) -> Vectors:
    opening = " ".join(sentence.text for sentence in reading.prose[:DATED_SENTENCES])
    named = np.array([day in opening for day in WEEKDAYS], np.float32)
    return np.array([named.any(), *normalize(named)], np.float32)


def _heaviest(words: dict[int, float]) -> dict[int, float]:
    return dict(sorted(words.items(), key=lambda item: -item[1])[:MAX_WORDS])


def report_time(content: Content) -> float:
    if not content.published_at:
        return (content.fetched_at or now()).timestamp()
    published = datetime.fromisoformat(content.published_at)
    return (published if published.tzinfo else published.replace(hour=12, tzinfo=UTC)).timestamp()

"""The `story` field: an id that the reports of one event share, whatever their language."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from math import hypot, log

import numpy as np

from newsift_enricher.dedup.signature import MAX_NAMES, MAX_WORDS, Signature, heaviest
from newsift_enricher.dedup.stories import Stories
from newsift_enricher.nlp.embedding import READER, Embedder, load_embedder, normalize
from newsift_enricher.nlp.names import OPENING_SENTENCES, PERSON, TERM, find_names
from newsift_enricher.nlp.tagging import Tagger, load_tagger
from newsift_enricher.nlp.terms import content_words
from newsift_enricher.nlp.words import code_of, has_words
from newsift_enricher.reading import Reading
from newsift_enricher.step import Pending, Step, Suppressed
from newsift_enricher.weights import shipped_model
from newsift_shared.messages import Content, now
from newsift_shared.messages.enrichment import Story
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ml.encoders.tokens import SentencePiece
from newsift_shared.settings import Settings
from newsift_shared.state import Transaction

SENTENCES_READ = 20
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
# Beside a name in the headline.
OTHER_NAME_WEIGHT = 0.1
HEADING_SHARE = 0.35
SHORT_HASH = 0xFFFF


@dataclass(frozen=True)
class PendingStory(Pending):
    signature: Signature
    settings: Settings

    async def resolve(self, article_id: str, transaction: Transaction) -> Story:
        placement = await Stories(transaction.state, self.settings).place(
            article_id, self.signature
        )
        if placement.size > (self.settings.max_per_story or placement.size):
            raise Suppressed("same_story", f"Story {placement.story.id}.")
        return placement.add_to(transaction)


def load(settings: Settings) -> Step:
    embedder, tagger = load_embedder(READER, settings), load_tagger(settings)
    file, tokenizer = shipped_model("story"), embedder.encoder.tokenizer
    assert isinstance(tokenizer, SentencePiece)

    def story_of(reading: Reading) -> PendingStory | None:
        if not (words := term_weights(reading, tokenizer)):
            return None
        centred = mean_vector(reading, embedder, HEADING_SHARE) - file.arrays["centre"]
        signature = Signature(
            report_time(reading.content),
            words,
            name_weights(reading, tagger),
            {code_of(reading.content.language or "") & SHORT_HASH: 1},
            normalize(centred @ file.arrays["axes"]),
            named_days(reading),
        )
        return PendingStory(signature, settings)

    return Step(story_of, file.header["languages"], file.version)


def mean_vector(reading: Reading, embedder: Embedder, heading_share: float = 0.5) -> Vectors:
    parts = {reading.heading: heading_share, reading.summary: 1 - heading_share}
    shares = {text: share for text, share in parts.items() if has_words(text)} or {"": 1.0}
    vectors = [reading.encoded(embedder, text).mean for text in shares]
    return np.average(vectors, 0, [*shares.values()]).astype(np.float32)


def term_weights(reading: Reading, tokenizer: SentencePiece) -> dict[int, float]:
    body = (sentence.text for sentence in reading.prose[:SENTENCES_READ])
    text = "\n".join([reading.heading, reading.heading, *body])
    terms = content_words(text, reading.content.language, tokenizer)
    counts = Counter(term.stem for term in terms)
    weights = {code_of(stem): (1 + log(counts[stem])) * idf for _, stem, idf in terms}
    words = heaviest(weights, MAX_WORDS)
    length = hypot(*words.values()) or 1
    return {code: weight / length for code, weight in words.items()}


def name_weights(reading: Reading, tagger: Tagger) -> dict[int, float]:
    """Weigh the names of the opening. A short form weighs nothing, but another report finds it."""
    weights: dict[str, float] = {}
    for name in find_names(reading, tagger, OPENING_SENTENCES):
        if name.type != TERM:
            weights[" ".join(name.key)] = 1 if name.in_title else OTHER_NAME_WEIGHT
            weights.setdefault("".join(name.key[-1:] if name.type == PERSON else name.key[:1]), 0)
    return heaviest({code_of(key) & SHORT_HASH: each for key, each in weights.items()}, MAX_NAMES)


def named_days(reading: Reading) -> Vectors:
    opening = " ".join(sentence.text for sentence in reading.prose[:OPENING_SENTENCES])
    named = np.array([day in opening for day in WEEKDAYS], np.float32)
    return np.array([named.any(), *normalize(named)], np.float32)


def report_time(content: Content) -> float:
    if not content.published_at:
        return (content.fetched_at or now()).timestamp()
    published = datetime.fromisoformat(content.published_at)
    return (published if published.tzinfo else published.replace(hour=12, tzinfo=UTC)).timestamp()

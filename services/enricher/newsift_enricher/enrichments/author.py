"""The `author` field: stylometry, to name one of the writers that the user trained on."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from newsift_enricher.nlp.ngrams import CHARACTERS_READ
from newsift_enricher.nlp.sentences import BYLINE
from newsift_enricher.nlp.text_classifier import Classifier, ngram_scores
from newsift_enricher.nlp.words import HANGUL, UNSPACED, spaced
from newsift_enricher.reading import Reading
from newsift_enricher.step import Step
from newsift_enricher.weights import own_model
from newsift_shared.messages.enrichment import Label
from newsift_shared.ml.encoders import Vectors
from newsift_shared.settings import Settings

MIN_WORDS = 40
MAX_CREDIT_CHARACTERS = 200
SENTENCE_BREAK = re.compile(r"(\n+|(?<=[^\W\dA-Z]{2}[.!?]) +|(?<=[。！？।]))")
# A name needs no space beside it in scripts that have none, or that add particles to it.
LETTER = rf"[^\W{UNSPACED}{HANGUL}]"
NAME_PART = re.compile(r"[A-Z][a-z]+|[^\W\d_]+")
ADDRESS = re.compile(r"\S{0,64}@\w\S*|\+\d[\d ()-]{7,}")
CREDIT = re.compile(
    r"\b(?:newsroom|news ?desk|bureau)\b.{0,30}\d{3}|contributed to this|^\W*authors?:", re.I
)


@dataclass(frozen=True)
class Anonymiser:
    """Takes out what names a writer. Training and judging see a text only through this."""

    names: re.Pattern[str]

    @classmethod
    def of(cls, writers: Iterable[str]) -> "Anonymiser":
        spellings = (r"[\W_]{0,3}".join(NAME_PART.findall(name)) for name in writers)
        choices = "|".join(sorted({each for each in spellings if len(each.encode()) > 2}))
        whole = rf"(?<!{LETTER})(?:{choices})(?!{LETTER})"
        return cls(re.compile(whole if choices else "(?!)", re.IGNORECASE))

    def __call__(self, text: str) -> str:
        kept = []
        for piece in SENTENCE_BREAK.split(text[: 2 * CHARACTERS_READ]):
            signs = BYLINE.match, self.names.search, ADDRESS.search, CREDIT.search
            if not any(sign(piece) for sign in signs):
                kept.append(piece)
            elif len(piece) > MAX_CREDIT_CHARACTERS:
                kept.append(self.names.sub("", ADDRESS.sub("", BYLINE.sub("", piece))))
        return re.sub(r"\s*\n\s*", "\n", re.sub(r"[^\S\n]+", " ", "".join(kept))).strip()


@dataclass(frozen=True)
class Authors:
    model: Classifier
    anonymise: Anonymiser

    def scores(self, text: str) -> Vectors:
        return ngram_scores(self.model.file, text)

    def best(self, reading: Reading) -> str:
        """Give the likeliest writer, however low the score."""
        return self.model.label(self.scores(self.anonymise(reading.text))).label

    def likely(self, reading: Reading) -> Label | None:
        text, header = self.anonymise(reading.text), self.model.file.header
        if len(spaced(text).split()) < MIN_WORDS:
            return None
        scores = self.scores(text)
        label = self.model.label(scores)
        known = scores.max() >= header["least_margin"]
        return label if known and label.score >= header["least_score"] else None


def load_authors(settings: Settings) -> Authors | None:
    if not (file := own_model("author", settings)):
        return None
    return Authors(Classifier(file, None, None), Anonymiser.of(file.header["labels"]))


def load(settings: Settings) -> Step | None:
    if not (authors := load_authors(settings)):
        return None
    return Step(authors.likely, authors.model.languages, authors.model.file.version)

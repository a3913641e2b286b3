"""People, organisations and places in the title and the lead."""

import re
from collections.abc import Callable
from typing import NamedTuple

from newsift_enricher import hub_models
from newsift_enricher.hub_models import Tagged
from newsift_enricher.reading import Reading
from newsift_enricher.step import ENGLISH, Step
from newsift_enricher.words import WORD
from newsift_shared.encoders import EncoderSpec, load_encoder
from newsift_shared.enrichment import Entity
from newsift_shared.model_files import load_model, model_path
from newsift_shared.settings import Settings

TAGGER = EncoderSpec("dslim/distilbert-NER", (6,))
MAX_TOKENS = 128
CASE_CHARACTERS = 4_000

TYPES = {
    **dict.fromkeys(["PER", "PERSON"], "person"),
    **dict.fromkeys(["ORG", "ORGANIZATION", "ORGANISATION", "CORPORATION"], "organisation"),
    **dict.fromkeys(["LOC", "LOCATION", "GPE"], "place"),
}
POSSESSIVE = re.compile(r"['’]s?$")
Tagger = Callable[[str], Tagged]


class Mention(NamedTuple):
    start: int
    end: int
    tag: str


def load(settings: Settings) -> Step:
    tagger, own = load_tagger(settings), settings.entities_model
    languages = settings.model_languages if own else ENGLISH
    return Step(lambda reading: entities_of(reading, tagger), languages, own or TAGGER.name)


def load_tagger(settings: Settings) -> Tagger:
    if settings.entities_model:
        return hub_models.load_tagger(settings.entities_model)
    encoder = load_encoder(TAGGER, settings)
    head = load_model(model_path(encoder.folder, "tags"))

    def tag(text: str) -> Tagged:
        tokens = encoder.tokenize(text, MAX_TOKENS)
        logits = encoder.states(tokens)[0] @ head.arrays["weight"].T + head.arrays["bias"]
        return tokens.offsets, tokens.word_ids, [head.header["tags"][i] for i in logits.argmax(1)]

    return tag


def find_mentions(text: str, tagger: Tagger) -> list[Mention]:
    """A word takes its first token's tag, so that no name is cut inside a word."""
    mentions: list[Mention] = []
    last_word, inside = None, False
    for (start, end), word, tag in zip(*tagger(text), strict=True):
        if word is None:
            continue
        prefix, _, kind = tag.upper().rpartition("-")
        goes_on = inside and kind == mentions[-1].tag
        joined = goes_on and (prefix not in ("B", "S") or start == mentions[-1].end)
        if joined or (inside and word == last_word):
            mentions[-1] = mentions[-1]._replace(end=end)
        elif word != last_word and (inside := kind != "O"):
            mentions.append(Mention(start, end, kind))
        last_word = word
    return mentions


def entities_of(reading: Reading, tagger: Tagger) -> list[Entity]:
    title = _in_sentence_case(reading.title, reading.text[:CASE_CHARACTERS])
    if title and title[-1].isalnum():
        title += "."
    # The lead goes first: it has the full names, and gives the headline's words their context.
    text = f"{reading.lead} {title}".strip()
    found: dict[str, Entity] = {}
    for start, end, tag in find_mentions(text, tagger):
        pieces = [(start, end)]
        if start < len(reading.lead) < end:
            pieces = [(start, len(reading.lead)), (len(reading.lead), end)]
        for name in (_tidy(text[left:right]) for left, right in pieces):
            if tag in TYPES and len(name) > 1 and not name.islower():
                found.setdefault(
                    "".join(WORD.findall(name.lower())), Entity(text=name, type=TYPES[tag])
                )
    return [each for each in found.values() if not _is_short_form(each, list(found.values()))]


def _tidy(name: str) -> str:
    name = POSSESSIVE.sub("", name.strip(' ,:;"“”‘()-–—')).strip("' ")
    if re.search(r"\b[A-Z]\.[A-Z]\.?$", name):
        return name.removesuffix(".") + "."
    return name.rstrip(". ")


def _is_short_form(entity: Entity, others: list[Entity]) -> bool:
    """ "Merkel" adds nothing to "Angela Merkel", but "Texas" does to "Texas Instruments"."""
    return any(
        (other.type == "person" or other.type == entity.type == "organisation")
        and other != entity
        and f" {entity.text} " in f" {other.text} "
        for other in others
    )


def _in_sentence_case(title: str, body: str) -> str:
    """Spell a Title Case Headline's words as the body does, or the tagger sees names everywhere."""
    long_words = [word for word in WORD.findall(title) if len(word) > 3]
    if sum(word.islower() for word in long_words) * 4 > len(long_words):
        return title
    spellings: dict[str, str] = {}
    for word in WORD.findall(body):
        if word.islower() or word.lower() not in spellings:
            spellings[word.lower()] = word
    return WORD.sub(lambda found: spellings.get(found[0].lower(), found[0]), title)

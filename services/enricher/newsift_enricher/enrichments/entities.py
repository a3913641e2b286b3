"""The `entities` field: NER by token classification, on the title and the lead."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from newsift_enricher.nlp import hub_models
from newsift_enricher.nlp.hub_models import Tagged
from newsift_enricher.nlp.sentences import TITLES
from newsift_enricher.nlp.words import WORD
from newsift_enricher.reading import Reading
from newsift_enricher.step import ENGLISH, Step
from newsift_shared.messages.enrichment import Entity
from newsift_shared.ml.encoders import EncoderSpec, load_encoder
from newsift_shared.ml.model_files import load_model, model_path
from newsift_shared.settings import Settings

TAGGER = EncoderSpec("dslim/distilbert-NER", (6,))
MAX_TOKENS = 128
CASE_CHARACTERS = 4_000
MIN_BODY_WORDS = 60

TYPES = {
    **dict.fromkeys(["PER", "PERSON"], "person"),
    **dict.fromkeys(["ORG", "ORGANIZATION", "ORGANISATION", "CORPORATION"], "organisation"),
    **dict.fromkeys(["LOC", "LOCATION", "GPE"], "place"),
}
POSSESSIVE = re.compile(r"['’]s?$")
INITIALS = re.compile(r"\b(?:[A-Z]\.){2,}")
HONORIFIC = re.compile(rf"^(?:(?:{TITLES})\. )+")
NO_NAME = re.compile(rf"{TITLES}|Mon|Tues?|Wed|Thu(?:rs)?|Fri|[RD]-\w+|.?|\W*")
SHOUTED_OPENING = re.compile(r"(?:^|(?<=^A )|(?<=^AN )|(?<=^THE ))[A-Z]{4,}\b")
SENTENCE_START = re.compile(r"(?:^|[.!?] )[\"“]?\w+", re.MULTILINE)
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
    """Join BIO tags into names. A word takes its first token's tag, so none is cut apart."""
    mentions: list[Mention] = []
    last_word, inside = None, False
    for (start, end), word, tag in zip(*tagger(text), strict=True):
        if word is None:
            continue
        prefix, _, kind = tag.upper().rpartition("-")
        alike = inside and kind == mentions[-1].tag
        touches = alike and start == mentions[-1].end
        # "Inside" continues a name even where the tagger changes its mind about the type.
        joined = touches or (inside and prefix in ("I", "E")) or (alike and not prefix)
        if joined or (inside and word == last_word):
            mentions[-1] = mentions[-1]._replace(end=end)
        elif word != last_word and (inside := kind != "O"):
            mentions.append(Mention(start, end, kind))
        last_word = word
    return mentions


def entities_of(reading: Reading, tagger: Tagger) -> list[Entity]:
    body = reading.text[:CASE_CHARACTERS]
    spellings = _spellings(body)
    in_title = {word.lower(): word for word in WORD.findall(reading.title)}
    lead = SHOUTED_OPENING.sub(lambda found: _calm(found[0], in_title), reading.lead)
    has_body = len(spellings) >= MIN_BODY_WORDS
    title = reading.title
    if has_body and _is_title_case(title):
        # Capitals make the tagger see names everywhere. A real name is in the body too.
        title = WORD.sub(lambda found: spellings.get(found[0].lower(), found[0].lower()), title)
    if title in lead:
        title = ""
    elif title[-1].isalnum():
        title += "."
    # The lead goes first: it has the full names, and gives the headline's words their context.
    text = f"{lead} {title}".strip()
    found: dict[str, Entity] = {}
    for start, end, tag in find_mentions(text, tagger):
        name = _name_at(text, start, min(end, len(lead)) if start < len(lead) else end)
        borne_out = not has_body or start < len(lead) or name in body
        if tag in TYPES and borne_out and not (name.islower() or NO_NAME.fullmatch(name)):
            key = "".join(WORD.findall(name.lower()))
            found.setdefault(key, Entity(text=name, type=TYPES[tag]))
    return [each for each in found.values() if not _is_short_form(each, list(found.values()))]


def _name_at(text: str, start: int, end: int) -> str:
    for initials in INITIALS.finditer(text):
        if initials.start() < end and start < initials.end():
            start, end = min(start, initials.start()), max(end, initials.end())
    name = HONORIFIC.sub("", POSSESSIVE.sub("", text[start:end].strip(' ,:;"“”‘()-–—')))
    return name if INITIALS.fullmatch(name[-4:]) else name.strip(".'’ ")


def _is_short_form(entity: Entity, others: list[Entity]) -> bool:
    """Tell whether a name only shortens another: "Merkel" does, "Texas" (Instruments) does not."""
    words = set(entity.text.lower().split())
    return any(
        (other.type == "person" or other.type == entity.type == "organisation")
        and words < set(other.text.lower().split())
        for other in others
    )


def _is_title_case(title: str) -> bool:
    long_words = [word for word in WORD.findall(title) if len(word) > 3]
    return sum(word.islower() for word in long_words) * 4 <= len(long_words)


def _spellings(body: str) -> dict[str, str]:
    """Give each word as the body most often spells it, not counting the starts of sentences."""
    counts = Counter(WORD.findall(SENTENCE_START.sub(" ", body)))
    usual = {word.lower(): word for word, _ in reversed(counts.most_common())}
    return {word.lower(): word for word in WORD.findall(body)} | usual


def _calm(word: str, in_title: dict[str, str]) -> str:
    """Respell an upper-case first word as the headline has it, which shows an abbreviation."""
    return in_title.get(word.lower(), word)

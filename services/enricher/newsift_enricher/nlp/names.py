"""The names and key terms of a whole article: found by the tagger, joined by form, and counted.

Only a sentence that could hold a new name is tagged. The others are searched for the known ones.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import exp, log

from newsift_enricher.nlp.sentences import TITLES
from newsift_enricher.nlp.tagging import WHOLE_WORD, Mention, Tagger, find_mentions
from newsift_enricher.nlp.words import TOKEN, UNSPACED_RUN, uninflected
from newsift_enricher.reading import Reading

PERSON, ORGANISATION, PLACE, OTHER, TERM = "person", "organisation", "place", "other", "term"
TYPES = {
    **dict.fromkeys(["PER", "PERSON"], PERSON),
    **dict.fromkeys(["ORG", "ORGANIZATION", "ORGANISATION", "CORPORATION"], ORGANISATION),
    **dict.fromkeys(["LOC", "LOCATION", "GPE"], PLACE),
}

SENTENCES_READ, OPENING_SENTENCES = 150, 6
MAX_NAME_CHARACTERS, MAX_FORMS = 80, 400
MIN_BODY_SENTENCES = 3
SURE, MIN_SCORE, MIN_LONE_SCORE = 0.9, 0.5, 0.75

POSSESSIVE = re.compile(r"['’]s?$")
PLURAL_CAPITALS = re.compile(r"(?<=[A-Z]{2})s\b")
INITIALS = re.compile(r"\b(?:[A-Z]\.){2,}")
HONORIFIC = re.compile(rf"^(?:(?:{TITLES})\.? )+")
NO_NAME = re.compile(rf"{TITLES}|Mon|Tues?|Wed|Thu(?:rs)?|Fri|[RD]-\w+|.?|[\W\d]*")
EDGES = ' ,:;!?"“”‘„«»-–—/|・、，。「」『』《》【】'
BRACKETS = {"(": ")", "（": "）"}
# Arabic's "and", "for" and "in", and the Korean endings that a name may also end in.
AFFIX = re.compile(r"^[ولب](?=...)|(?<=..)[은이가의와과]$")
SMALL_WORD = re.compile(r"[^\W\d_][a-zа-я]|[ぁ-ゖ]+")

Key = tuple[str, ...]


@dataclass(eq=False)
class Name:
    key: Key
    forms: Counter[str] = field(default_factory=Counter)
    votes: Counter[str] = field(default_factory=Counter)
    """The tagger's probabilities, summed for each type."""
    score: float = 0
    """The tagger's probability for its surest mention."""
    text: str = ""
    count: int = 0
    first: int = SENTENCES_READ
    """The first sentence that has it."""
    in_title: bool = False

    @cached_property
    def type(self) -> str:
        return max(self.votes, key=self.votes.__getitem__)

    @property
    def is_trusted(self) -> bool:
        """One word that is named once takes more certainty: a sentence may just begin with it."""
        lone = self.count == 1 and " " not in self.text and self.type != TERM
        return self.score >= (MIN_LONE_SCORE if lone else MIN_SCORE)

    @property
    def salience(self) -> float:
        """From 0 to 1, by how often and how early it is named."""
        weight = log(1 + self.count) + 1.5 * self.in_title + 1 / (1 + self.first / 2)
        return 1 - exp(-weight * (0.8 if self.type == PLACE else 1) / 2.5)


def find_names(reading: Reading, tagger: Tagger, sentences: int = SENTENCES_READ) -> list[Name]:
    """Give each name once, with all its forms, the most salient first."""
    language = reading.content.language
    texts = [sentence.text for sentence in reading.prose[:sentences]]
    names: dict[Key, Name] = {}
    for text in [*_worth_tagging(texts), reading.title]:
        for mention in reading.once(find_mentions, tagger, text):
            kind = TYPES.get(mention.tag, TERM if mention.tag == "TERM" else OTHER)
            form = _without_affix(_form_at(text, mention), reading.text)
            if len(names) < MAX_FORMS and _is_plausible(form, kind):
                name = names.setdefault(key := key_of(form, language), Name(key))
                name.forms[form] += 1
                name.votes[kind] += mention.score  # type: ignore[assignment]
                name.score = max(name.score, mention.score)
    for name in names.values():
        name.text = min(name.forms, key=lambda form: _awkwardness(form, name))
    joined = _join_short_forms(list(names.values()))
    _count(joined, reading.title, texts)
    # Capitals make the tagger see names all over a headline. A real one is in the body too.
    doubts_title = len(texts) >= MIN_BODY_SENTENCES
    trusted = 1 if _is_title_case(reading.title) else SURE
    kept = (
        name
        for name in joined
        if name.count and (name.first < len(texts) or not doubts_title or name.score > trusted)
    )
    return sorted(kept, key=lambda name: -name.salience)


def key_of(form: str, language: str | None) -> Key:
    """Give what the inflected and differently written forms of a name have in common."""
    words = TOKEN.findall(PLURAL_CAPITALS.sub("", form.replace(".", "")).casefold())
    return tuple(uninflected(word, language) for word in words)


def _worth_tagging(texts: list[str]) -> Iterator[str]:
    """Give the opening, and each sentence with a new word that is not in lower case."""
    words = [TOKEN.findall(text) for text in texts]
    common = {word for each in words for word in each if word.islower()}
    seen: set[str] = set()
    for place, text in enumerate(texts):
        opener, *rest = words[place] or [""]
        found = rest if opener.lower() in common else [opener, *rest]
        new = {word for word in found if not word.islower() and word[:1].isalpha()} - seen
        if new or place < OPENING_SENTENCES:
            seen |= new
            yield text


def _form_at(text: str, mention: Mention) -> str:
    start, end = mention.start, mention.end
    for initials in INITIALS.finditer(text):
        if initials.start() < end and start < initials.end():
            start, end = min(start, initials.start()), max(end, initials.end())
    form = text[start:end].strip(EDGES)
    for opening, closing in BRACKETS.items():
        if form.count(opening) != form.count(closing) or form.startswith(opening):
            form = form.strip(opening + closing).partition(opening)[0].strip(EDGES)
    form = HONORIFIC.sub("", POSSESSIVE.sub("", form))
    return form if INITIALS.fullmatch(form[-4:]) else form.strip(".'’ ")


def _without_affix(form: str, text: str) -> str:
    """Drop what may be a particle, if the article also has the name without it."""
    bare = AFFIX.sub("", form)
    return bare if bare != form and text.count(bare) > text.count(form) else form


def _is_plausible(form: str, kind: str) -> bool:
    lower_case = form.islower() and kind != TERM and not UNSPACED_RUN.search(form)
    small = kind in (TERM, OTHER) and SMALL_WORD.fullmatch(form)
    return len(form) <= MAX_NAME_CHARACTERS and not (lower_case or small or NO_NAME.fullmatch(form))


def _awkwardness(form: str, name: Name) -> tuple[bool, int, bool, int]:
    """Prefer the form that is not shouted, and not inflected: the shortest, or the one in -a."""
    odd_case = not form.islower() if name.type == TERM else form.isupper()
    return odd_case, len(form), not form.endswith(("a", "а", "я")), -name.forms[form]


def _join_short_forms(names: list[Name]) -> list[Name]:
    """Count a surname or an abbreviation for the first full name that it can stand for."""
    full: list[Name] = []
    for name in sorted(names, key=lambda each: -len(each.key)):
        words = set(name.key)
        related = (each for each in full if len(name.key) == 1 or not words.isdisjoint(each.key))
        owners = [each for each in related if _stands_for(name, each)]
        if owner := min(owners, key=names.index, default=None):
            owner.forms += name.forms
            owner.score = max(owner.score, name.score)
        else:
            full.append(name)
    return full


def _stands_for(short: Name, long: Name) -> bool:
    """ "Merkel" stands for "Angela Merkel", but the place "Texas" not for "Texas Instruments"."""
    size, kinds = len(short.key), (short.type, long.type)
    if size >= len(long.key) or TERM in kinds:
        return False
    if size == 1 and long.type != PERSON and short.text.isupper():
        words = TOKEN.findall(long.text)
        capitals = "".join(word[0] for word in words if not word.islower())
        if short.text.replace(".", "") in (capitals, "".join(word[0] for word in words).upper()):
            return True
    at_an_end = short.key in (long.key[:size], long.key[-size:])
    if long.type == PERSON:
        without_middle = short.key == (long.key[0], long.key[-1])
        return (at_an_end or without_middle) and (short.type == PERSON or short.score < SURE)
    if kinds == (ORGANISATION, ORGANISATION):
        # One word that opens a name is its brand. One that ends it, like "Senate", is its own.
        return (short.key == long.key[:size] and len(long.key) - size <= 2) or (
            at_an_end and size > 2
        )
    # Chinese, Japanese and Korean end a place's full name with its rank, such as "city".
    has_rank = UNSPACED_RUN.fullmatch(long.text) and short.text == long.text[:-1]
    return kinds == (PLACE, PLACE) and bool(has_rank)


def _count(names: Iterable[Name], title: str, texts: list[str]) -> None:
    """Find every form in the text, the longest first, so that no place is counted twice."""
    text = "\n".join([title, *texts])
    taken = bytearray(len(text))
    forms = [(form, name) for name in names for form in name.forms]
    lower = text.lower() if len(text.lower()) == len(text) else text
    for form, name in sorted(forms, key=lambda pair: (pair[1].type == TERM, -len(pair[0]))):
        within = lower if name.type == TERM else text
        for start in _occurrences(form.lower() if within is lower else form, within):
            end = start + len(form)
            if not any(taken[start:end]):
                taken[start:end] = b"\1" * len(form)
                name.count += 1
                name.in_title |= start < len(title)
                if start > len(title):
                    name.first = min(name.first, text.count("\n", 0, start) - 1)


def _occurrences(form: str, text: str) -> Iterator[int]:
    start = -1
    while (start := text.find(form, start + 1)) >= 0:
        edges = (text[max(0, place - 1) : place + 1] for place in (start, start + len(form)))
        if not any(len(edge) == 2 and WHOLE_WORD.fullmatch(edge) for edge in edges):
            yield start


def _is_title_case(title: str) -> bool:
    long_words = [word for word in TOKEN.findall(title) if len(word) > 3]
    return sum(word.islower() for word in long_words) * 4 < len(long_words) > 0 and title.isascii()

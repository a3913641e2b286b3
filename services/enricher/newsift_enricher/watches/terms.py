"""Finding many terms in a text at once, as whole words, with an Aho-Corasick automaton.

Terms and text are first *spaced*: one space stands around each word and each sign, so a pattern
that starts and ends with a space can only match whole words. The automaton runs on a copy without
capitals or accents, letter for letter, and each hit is then checked against the spaced text.
"""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ahocorasick import Automaton

from newsift_enricher.nlp.words import HANGUL, MARKS, UNSPACED

# A run of katakana is one loanword or name. Other scripts without spaces go by character.
KATAKANA = "\u30a1-\u30fa\u30fc-\u30ff"
# Spaces, hyphens and Markdown's marks only part words. An empty line parts phrases too.
PIECE = re.compile(
    rf"(?:[^\W_{UNSPACED}{HANGUL}]++|[{MARKS}])+|[{KATAKANA}]+|[{HANGUL}]+"
    r"|\n(?=\r?\n)|[^\s*_\\\u2010-\u2015-]"
)
# Soft hyphens, joiners, marks of direction, and the vowel marks that Hebrew and Arabic may omit.
UNSEEN = re.compile("[\xad\u200b-\u200f\u2060\ufeff\u0591-\u05bd\u0640\u064b-\u065f]")
# Signs such as ™ would become letters of the word before them.
SPELLINGS = {"™": " ", "℠": " ", "’": "'", "ß": "ss", "İ": "I"}
BEFORE_SENTENCE = frozenset("\n.!?:\"'“‘„«¿¡#")
ACRONYM_LETTERS = 3


class Affixes(NamedTuple):
    """What a script writes onto a word without making it another."""

    letters: re.Pattern[str]
    before: re.Pattern[str] | None
    after: re.Pattern[str] | None


class Term(NamedTuple):
    written: str
    spaced: str
    capitals: tuple[int, ...]
    """The places that must be capitals in the text too. A term with any is a name."""
    before: re.Pattern[str] | None
    after: re.Pattern[str] | None
    """What may stand between the term and the spaces around it."""

    @property
    def pattern(self) -> str:
        return " " * (not self.before) + _folded(self.spaced) + " " * (not self.after)

    def is_at(self, text: str, start: int) -> bool:
        end = start + len(self.spaced)
        head = text[text.rfind(" ", 0, start) + 1 : start]
        if self.before and not self.before.fullmatch(head):
            return False
        if self.after and not self.after.fullmatch(text, end, text.find(" ", end)):
            return False
        if self.capitals:
            return all(text[start + place].isupper() for place in self.capitals)
        return text[start:end].casefold() == self.spaced.casefold()

    def is_common_word_in(self, text: str) -> bool:
        """Say whether the text also has this name in lower case, as "apple" or "apples"."""
        lower = self.spaced.lower()
        return self.capitals == (0,) and (f" {lower} " in text or f" {lower}s " in text)


class TermIndex:
    """Its cost for a text hardly depends on the number of terms."""

    def __init__(self, terms: Iterable[str]) -> None:
        by_pattern: dict[str, list[Term]] = defaultdict(list)
        for term in map(_term, set(terms)):
            by_pattern[term.pattern].append(term)
        self._automaton = Automaton()
        for pattern, alike in by_pattern.items():
            self._automaton.add_word(pattern, alike)
        self._automaton.make_automaton()

    def find(self, title: str, body: str) -> set[str]:
        """Give the terms that an article holds, as they were written."""
        if not len(self._automaton):
            return set()
        headline = f" {_spaced(title)} \n"
        text = f"{headline} {_spaced(body)} "
        found: set[str] = set()
        doubtful: set[Term] = set()
        for last, alike in self._automaton.iter(_folded(text)):
            for term in alike:
                start = last + bool(term.after) - len(term.spaced)
                if term.written in found or not term.is_at(text, start):
                    continue
                # Any word has a capital in a headline, or at the start of a sentence.
                if start < len(headline) or text[start - 2] in BEFORE_SENTENCE:
                    doubtful.add(term)
                else:
                    found.add(term.written)
        return found | {term.written for term in doubtful if not term.is_common_word_in(text)}


def _term(written: str) -> Term:
    bare = written.strip('"“”„«»').rstrip(".,;")
    spaced = _spaced(bare) or bare
    before = next((each.before for each in _affixes() if each.letters.match(spaced[0])), None)
    after = next((each.after for each in _affixes() if each.letters.match(spaced[-1])), None)
    capitals: list[int] = []
    for word in re.finditer(r"\S+", spaced):
        own = [place for place in range(*word.span()) if spaced[place].isupper()]
        # "NVIDIA" is also written "Nvidia", but "WHO" is not "Who".
        capitals += own if len(word[0]) <= ACRONYM_LETTERS else own[:1]
    ending = re.compile(r"\S*") if bare.endswith("*") else after
    return Term(written, spaced, tuple(capitals), before, ending)


def _spaced(text: str) -> str:
    if not text.isascii():
        for sign, spelling in SPELLINGS.items():
            text = text.replace(sign, spelling)
        text = unicodedata.normalize("NFKC", UNSEEN.sub("", text))
    return " ".join(PIECE.findall(text))


class _Folding(dict[int, str]):
    """A table for `str.translate` that gives one plain small letter for each letter with case."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if letter.lower() != letter.upper():
            letter = unicodedata.normalize("NFD", letter.upper().lower())[0]
        self[code] = letter
        return letter


FOLDING = _Folding()


def _folded(text: str) -> str:
    return text.translate(FOLDING)


@cache
def _affixes() -> list[Affixes]:
    scripts = tomllib.loads(Path(__file__).with_name("affixes.toml").read_text("utf-8"))
    return [
        Affixes(
            re.compile(script["letters"]),
            *(re.compile(script[side]) if side in script else None for side in ("before", "after")),
        )
        for script in scripts.values()
    ]

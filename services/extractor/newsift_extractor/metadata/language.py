"""The language of an article, as an ISO 639-1 code.

A page that says what it is written in is believed if a quick trigram test agrees: pages often
declare their template's. All else goes to py3langid, which takes 70 MB and a third of a
second to load, so only the workers' parent loads it, and only when a text needs it.
"""

import re
from functools import cache
from typing import TYPE_CHECKING

from newsift_extractor.text import is_dense

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

SAMPLE_CHARACTERS = 300
MIN_LETTERS = 20
LANGUAGE_TAG = re.compile(r"([a-z]{2})(?:[-_].*)?")
# ISO 639-3 codes of the trigram test, for the languages that it tells from their neighbours.
_QUICK = (
    "eng:en deu:de fra:fr spa:es por:pt ita:it nld:nl swe:sv dan:da nob:no fin:fi pol:pl ces:cs "
    "hun:hu ron:ro tur:tr ell:el rus:ru ukr:uk bul:bg ara:ar pes:fa heb:he hin:hi ben:bn ind:id "
    "vie:vi tha:th cmn:zh jpn:ja kor:ko"
)
QUICK_CODES = dict(pair.split(":") for pair in _QUICK.split())
# No other language is written in these scripts.
OWN_SCRIPT = ("el", "th", "ja", "ko", "zh")


def language_code(tag: str | None) -> str | None:
    found = LANGUAGE_TAG.fullmatch((tag or "").strip().lower())
    return found[1] if found else None


def guess_language(text: str) -> str | None:
    """Give the trigram test's answer, if it is sure."""
    from turbohtml.detect import detect_language as by_trigrams

    sample = _sample(text)
    if _letters(sample[: 5 * MIN_LETTERS]) < MIN_LETTERS:
        return None
    found = by_trigrams(sample)
    return QUICK_CODES.get(found.language or "") if found.confidence == 1 else None


def plain_language(guess: str | None, declared: str | None) -> str | None:
    """Give the language if it takes no model to be sure of it."""
    return guess if guess == (declared or "en") or guess in OWN_SCRIPT else None


@cache
def load_identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def detect_language(text: str, title: str | None = None) -> str | None:
    """Judge by the opening and the middle of the text, and by the title too if they are short."""
    sample = _sample(text)
    if _letters(sample) < MIN_LETTERS / 4:
        return None
    if title and len(sample) < SAMPLE_CHARACTERS:
        sample = f"{title[:SAMPLE_CHARACTERS]} {sample}"
    if _letters(sample) < MIN_LETTERS:
        return None
    # Longer codes are dialects, such as Nigerian Pidgin, that short texts are mistaken for.
    ranked = (code for code, _ in load_identifier().rank(sample) if len(code) == 2 or code == "zxx")
    code: str = next(ranked)
    return None if code == "zxx" else code


def _sample(text: str) -> str:
    middle = max(len(text) // 2, SAMPLE_CHARACTERS)
    return f"{text[:SAMPLE_CHARACTERS]} {text[middle : middle + SAMPLE_CHARACTERS]}"


def _letters(text: str) -> int:
    """Count letters. A Chinese character says as much as three."""
    return sum(map(str.isalpha, text)) * (3 if is_dense(text) else 1)

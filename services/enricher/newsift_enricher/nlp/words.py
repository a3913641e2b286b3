"""Words in any script, their stems, and their inverse document frequency in English news."""

import re
import tomllib
import zlib
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from math import log
from pathlib import Path

from newsift_enricher.weights import shipped_model

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
HANGUL = "\uac00-\ud7af"
# The combining marks of Latin, Hebrew, Arabic and the scripts of India, which \w lacks.
MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0970-\u0dff"
# A word, or one character of a script without spaces.
TOKEN = re.compile(rf"(?:[^\W_{UNSPACED}]++|[{MARKS}])+|[{UNSPACED}]")
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
UNSPACED_RUN = re.compile(f"[{UNSPACED}{HANGUL}]+")
WORD = re.compile(r"[^\W_]+")
ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|(?<!s)s|y)$")
WORDS_REMEMBERED = 16_384

STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about above according across after again against ago all almost along already also
        although always am amid among an and another any anyone anything are aren around as at away
        back be became because become been before behind being below between both but by can cannot
        could couldn d despite did didn do does doesn doing don done down during each either else
        enough even ever every everyone everything few for from further get gets getting go goes
        going got had hadn has hasn have haven having he her here hers herself him himself his how
        however i if in including inside instead into is isn it its itself just last least less let
        like ll m made make makes making many may me might more most mr mrs ms much must my myself
        near nearly neither never next no none nor not nothing now of off often on once one only
        onto or other others our ours out outside over own per rather re really s said same say
        saying says several shall she should shouldn since so some someone something still such t
        than that the their theirs them themselves then there these they this those though three
        through throughout to told too toward towards two under unless until up upon us ve very via
        was wasn we well were weren what when where whether which while who whom whose why will
        with within without would wouldn yet you your yours""",
    )
)


def words_of(text: str) -> list[str]:
    return WORD.findall(text.lower())


def spaced(text: str) -> str:
    """Set each character of a script without spaces apart, so that it counts as a word."""
    return UNSPACED_CHARACTER.sub(r" \g<0> ", text)


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


@lru_cache(WORDS_REMEMBERED)
def stem(word: str) -> str:
    """Make "strike", "strikes" and "striking" alike, roughly and quickly."""
    root = ENDING.sub("", word)
    return root.removesuffix("e") if len(root) > 3 else root


def uninflected(word: str, language: str | None) -> str:
    """Take the marks of case and number off a noun in lower case."""
    inflection = _inflections().get(language or "")
    return inflection.sub("", word) if inflection else word


@cache
def _inflections() -> dict[str, re.Pattern[str]]:
    written = tomllib.loads(Path(__file__).with_name("inflections.toml").read_text("utf-8"))
    return {code: re.compile(rule) for codes, rule in written.items() for code in codes.split()}


def stems_of(text: str) -> list[str]:
    return [stem(word) for word in words_of(text) if word not in STOP_WORDS]


def code_of(term: str) -> int:
    return zlib.crc32(term.encode())


@lru_cache(WORDS_REMEMBERED)
def idf(stemmed: str) -> float:
    """Give the inverse document frequency of a stem."""
    known, unknown = _idf_table()
    return known.get(code_of(stemmed), unknown)


def english_share(text: str) -> float:
    """Give the share of a text's words that English news is known to use."""
    words, (known, _) = [word for word in words_of(text) if word.isalpha()], _idf_table()
    english = sum(word in STOP_WORDS or code_of(stem(word)) in known for word in words)
    return english / (len(words) or 1)


def fit_idf(texts: Iterable[str]) -> tuple[dict[int, float], float]:
    """Give the IDF of each stem's hash, and that of a stem too rare to list."""
    counts: Counter[int] = Counter()
    total = 0
    for text in texts:
        counts.update(map(code_of, set(stems_of(text))))
        total += 1
    return {code: log(total / n) for code, n in sorted(counts.items()) if n > 2}, log(total / 2)


@cache
def _idf_table() -> tuple[dict[int, float], float]:
    file = shipped_model("rarity")
    pairs = zip(file.arrays["codes"].tolist(), file.arrays["rarities"].tolist(), strict=True)
    return dict(pairs), file.header["unknown"]

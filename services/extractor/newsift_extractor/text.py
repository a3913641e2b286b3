"""Text in any script: cleaning, words and sentence ends, and the limits on an article's fields."""

import html
import re
import unicodedata
from functools import lru_cache

from newsift_extractor.refusal import Refusal
from newsift_shared.limits import MAX_TEXT_CHARACTERS

MAX_AUTHORS = 30
MAX_AUTHOR_CHARACTERS = 100
MAX_LABEL_CHARACTERS = 200
# Five times what is kept, and longer than a day's live blog.
ENDLESS_CHARACTERS = 5 * MAX_TEXT_CHARACTERS

# Control codes, halves of surrogate pairs, and what takes no room on a screen but can carry a
# message: tag characters, marks of direction, variation selectors. Scripts and emoji need a joiner
# or a selector, and two at most in a row.
INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b\u200e\u200f\u202a-\u202e"
    "\u2060-\u206f\u3164\ufe00-\ufe0d\ufeff\uffa0\ufff9-\ufffc\ud800-\udfff"
    "\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
JOINER_RUN = re.compile("[\u200c\u200d\ufe0e\ufe0f]{3,}")
TAG = re.compile(r"</?[a-zA-Z][^<>]{0,2000}>")

# These scripts put no spaces between words. About two characters make one in Chinese and
# Japanese, and five in Thai, Lao, Burmese and Khmer.
_HAN = r"\u3040-\u30ff\u3400-\u9fff"
_SOUTHEAST = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_WIDE_PUNCTUATION = r"\u3000-\u303f\uff01-\uff0f\uff1a-\uff20"
# Classes this wide take milliseconds to compile, so these wait for a text that has such a script.
FAR_SCRIPT = re.compile(r"[^\x00-\u0dff\u1e00-\u2fff]")
UNSPACED = f"[{_HAN}{_SOUTHEAST}]"
WORD = rf"[{_HAN}]{{1,2}}|[{_SOUTHEAST}]{{1,5}}|[^\s{_WIDE_PUNCTUATION}{_HAN}{_SOUTHEAST}]+"
TERM = rf"(?=([{_HAN}{_SOUTHEAST}]{{2}}))|([^\W{_HAN}{_SOUTHEAST}]+)"
DENSE = rf"[{_HAN}\uac00-\ud7af]"
DENSITY = 2.2
"""How many Latin letters say as much as one character of Chinese, Japanese or Korean."""
STOPS = ".!?…。！？．؟۔।॥։።။។"
CLOSERS = "\"'”“’»«)]」』）"
# Thai and Lao end a sentence with a space alone.
SENTENCE_MARK = re.compile(rf"[{STOPS}:\u0e00-\u0eff]")


def visible(text: str) -> str:
    """Drop the characters that a reader cannot see."""
    if text.isascii() and text.isprintable():
        return text
    return JOINER_RUN.sub("", INVISIBLE.sub("", text))


def tidy(text: str) -> str:
    """Give one line of normalised text."""
    return unicodedata.normalize("NFC", " ".join(visible(text).split()))


def plain(text: str) -> str:
    """Give one line from a value that may hold entities and tags, as metadata often does."""
    return tidy(TAG.sub(" ", html.unescape(text)))


def _has(script: str, text: str) -> bool:
    return not text.isascii() and bool(FAR_SCRIPT.search(text) and re.search(script, text))


def is_dense(text: str) -> bool:
    """Tell whether a text has Chinese, Japanese or Korean in it."""
    return _has(DENSE, text)


# A body is counted several times over.
@lru_cache(maxsize=32)
def count_words(text: str) -> int:
    return len(re.findall(WORD, text) if _has(UNSPACED, text) else text.split())


def terms_of(text: str) -> set[str]:
    """Give what two texts are compared by: words, or character bigrams where there are none."""
    if _has(UNSPACED, text):
        return {pair or word for pair, word in re.findall(TERM, text.lower())}
    return set(re.findall(r"\w+", text.lower()))


def size_of(text: str) -> float:
    """Give the length in Latin letters of a text that says as much."""
    return len(text) if text.isascii() or not is_dense(text) else len(text) * DENSITY


def ends_sentence(text: str) -> bool:
    return bool(text) and (text[-1] in '"”“»」' or (text.rstrip(CLOSERS) or " ")[-1] in STOPS)


def cut(text: str) -> tuple[str, bool]:
    """Cut at the last paragraph that fits; in a text without any, at a sentence or a word."""
    if len(text) <= MAX_TEXT_CHARACTERS:
        return text, False
    for boundary in ("\n", ". ", "。", " "):
        end = text.rfind(boundary, MAX_TEXT_CHARACTERS // 2, MAX_TEXT_CHARACTERS)
        if end > 0:
            return text[: end + 1].rstrip(), True
    return text[:MAX_TEXT_CHARACTERS], True


def refuse_endless(text: str) -> None:
    if len(text) > ENDLESS_CHARACTERS:
        raise Refusal("too_large", f"The text is longer than {ENDLESS_CHARACTERS:,} characters.")
    if len(text) > 10_000:
        lines = [line.strip() for line in text.splitlines()]
        pieces = [
            each for line in lines for each in (line.split(". ") if len(line) > 5_000 else [line])
        ]
        if 10 * sum(map(len, set(pieces))) < sum(map(len, pieces)):
            raise Refusal("endless", "The same text repeats over and over.")

"""Limits on an article's fields, which keep its feed record under 1 MB."""

import re

from newsift_extractor.refusal import Refusal
from newsift_shared.limits import MAX_TEXT_CHARACTERS

MAX_AUTHORS = 30
MAX_AUTHOR_CHARACTERS = 100
MAX_LABEL_CHARACTERS = 200
# Five times what is kept, and longer than a day's live blog.
ENDLESS_CHARACTERS = 5 * MAX_TEXT_CHARACTERS

# Chinese, Japanese and Thai put no spaces between words; about two characters make one.
_UNSPACED = r"\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[{_UNSPACED}]{{1,2}}|[^\s\u3000-\u303f{_UNSPACED}]+")
UNSPACED = re.compile(f"[{_UNSPACED}]")
FULL_STOPS = (".", "。", '"', "”", "“")


def count_words(text: str) -> int:
    return len(WORD.findall(text) if not text.isascii() and UNSPACED.search(text) else text.split())


def cut(text: str) -> tuple[str, bool]:
    """Cut at the last paragraph that fits; in a text without any, at a sentence or a word."""
    if len(text) <= MAX_TEXT_CHARACTERS:
        return text, False
    for boundary in ("\n", ". ", " "):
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

"""The language of an article. The model takes 70 MB, so only the workers' parent loads it."""

import re
from functools import cache
from typing import TYPE_CHECKING

from newsift_shared.messages import Article, Page, Rejected

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier

SAMPLE_CHARACTERS = 300
MIN_LETTERS = 20
LANGUAGE_TAG = re.compile(r"([a-z]{2})(?:[-_].*)?")


@cache
def load_identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)


def with_language(page: Page, result: Article | Rejected) -> Article | Rejected:
    """Set the language: a row's own, else detected. Pages often declare their template's."""
    if isinstance(result, Rejected):
        return result
    stated = LANGUAGE_TAG.fullmatch((page.hints.language or "").strip().lower())
    language = stated[1] if stated and page.body is None else detect_language(result.text)
    return result.model_copy(update={"language": language})


def detect_language(text: str) -> str | None:
    """Give the ISO 639-1 code, judged on the opening and the middle."""
    middle = max(len(text) // 2, SAMPLE_CHARACTERS)
    sample = f"{text[:SAMPLE_CHARACTERS]} {text[middle : middle + SAMPLE_CHARACTERS]}"
    if sum(map(str.isalpha, sample)) < MIN_LETTERS:
        return None
    # Longer codes are dialects, such as Nigerian Pidgin, that short texts are mistaken for.
    ranked = (code for code, _ in load_identifier().rank(sample) if len(code) == 2 or code == "zxx")
    code: str = next(ranked)
    return None if code == "zxx" else code

"""How well the model knows an article's language. This sets who may decide, and the threshold."""

from collections.abc import Collection
from enum import IntEnum

# The word classes of the style measures are written for these, and most training pages are in them.
MAIN_LANGUAGES = ("en", "de")


class Familiarity(IntEnum):
    MAIN = 0
    TRAINED = 1
    """The model was trained on non-news pages in it."""
    UNSEEN = 2


def familiarity_of(language: str | None, trained: Collection[str]) -> Familiarity:
    if language in MAIN_LANGUAGES:
        return Familiarity.MAIN
    return Familiarity.TRAINED if language in trained else Familiarity.UNSEEN

"""Counting tokens without a tokenizer, and cutting a text to a budget of them."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence

from newsift_enricher.nlp.sentences import MAX_SENTENCE_CHARACTERS, Sentence

Count = Callable[[str], int]

# Each match counts as a token: a few letters, two of another alphabet, or any other character.
ROUGH_TOKEN = re.compile(r"[A-Z]?[a-z]{1,4}|[A-Z]{1,2}|[\u0400-\u06ff]{1,2}|[^ ]")
WORD_END = re.compile(r"(?<=\S)\s|(?<=[，、；])")
NOT_SPACE = re.compile(r"\S")
# No token is this long on average, so nothing further on need be counted.
CHARACTERS_PER_TOKEN = 12


def estimate_tokens(text: str) -> int:
    """Count on the high side, so that a budget holds for any tokenizer that knows the language."""
    return len(ROUGH_TOKEN.findall(text))


def split_to_budget(
    text: str, sentences: Sequence[Sentence], budget: int, count: Count = estimate_tokens
) -> Iterator[tuple[int, int]]:
    """Give the start and end of consecutive parts, each as many sentences as the budget holds.

    A sentence that is over the budget by itself is cut after a word, or failing that a character.
    """
    last = len(text.rstrip())
    stops = sorted({*(each.end for each in sentences if _may_end_part(text, each)), last})

    def furthest(start: int, ends: Sequence[int]) -> int | None:
        fitting = bisect_right(ends, budget, key=lambda end: count(text[start:end]))
        return ends[fitting - 1] if fitting else None

    end = 0
    while opening := NOT_SPACE.search(text, end):
        start = opening.start()
        reach = min(start + budget * CHARACTERS_PER_TOKEN, last)
        end = (
            furthest(start, stops[bisect_right(stops, start) : bisect_right(stops, reach)])
            or furthest(start, [gap.start() for gap in WORD_END.finditer(text, start + 1, reach)])
            or furthest(start, range(start + 1, reach + 1))
            or start + 1
        )
        yield start, end


def _may_end_part(text: str, sentence: Sentence) -> bool:
    """A heading belongs with what follows, and the splitter cuts a very long sentence anywhere."""
    is_cut = sentence.end - sentence.start == MAX_SENTENCE_CHARACTERS
    return not is_cut and not text.startswith("#", sentence.start)

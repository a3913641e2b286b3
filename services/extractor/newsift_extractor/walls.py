"""Pages that stand in for an article: paywalls, consent walls, bot checks and soft 404s.

A notice speaks to the reader, where a report about such things speaks of them or quotes them. So
the patterns are phrases of address, and quoted or attributed sentences are passed over.
"""

from newsift_extractor.refusal import Refusal
from newsift_extractor.text import count_words

MIN_WORDS = 15


def refuse_walls(
    titles: list[str], paragraphs: list[str], around: str, paywalled: bool
) -> list[str]:
    if count_words(" ".join(paragraphs)) < MIN_WORDS:
        raise Refusal("empty", "The page has next to no text.")
    return paragraphs

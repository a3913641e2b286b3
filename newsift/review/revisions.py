"""An article's versions, and what each one changed."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from newsift_shared.messages import Article

# Comparing is quadratic at worst. What lies past this is compared as one piece.
MAX_PARAGRAPHS = 500


class Passage(NamedTuple):
    tag: str
    """`del` or `ins`, as in HTML."""
    text: str


def changed_passages(old: Article, new: Article) -> Iterator[Passage]:
    before, after = _paragraphs(old), _paragraphs(new)
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            yield from (Passage("del", text) for text in before[start:end])
            yield from (Passage("ins", text) for text in after[new_start:new_end])


def _paragraphs(article: Article) -> list[str]:
    lines = f"{article.title or ''}\n{article.text}".split("\n", MAX_PARAGRAPHS)
    return [line for line in lines if line.strip()]

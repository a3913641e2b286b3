"""One article as the enrichments see it. What several of them need is worked out once."""

from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

from newsift_enricher.nlp.embedding import Embedder, Encoded
from newsift_enricher.nlp.sentences import Sentence, is_prose, prose_of, split_sentences
from newsift_enricher.nlp.summarizer import pick_summary
from newsift_shared import limits
from newsift_shared.messages import Content

T = TypeVar("T")

LEAD_CHARACTERS = 250


class Reading:
    def __init__(self, content: Content) -> None:
        self.content = content
        self.title = " ".join((content.title or "").split())
        self.text = content.text[: limits.MAX_TEXT_CHARACTERS]
        self._results: dict[tuple[Hashable, ...], Any] = {}

    @cached_property
    def whole(self) -> str:
        if self.text.startswith(self.title):
            return self.text
        return f"{self.title}\n{self.text}"

    @cached_property
    def heading(self) -> str:
        """The title, or else a first line that looks like one."""
        line, more, _ = self.text[:LEAD_CHARACTERS].partition("\n")
        return self.title or (line.strip() if more and not is_prose(line.strip()) else "")

    @cached_property
    def sentences(self) -> list[Sentence]:
        return split_sentences(self.text, self.content.language or "en")

    @cached_property
    def prose(self) -> list[Sentence]:
        """The sentences less headings, captions and bylines; all, if that would leave none."""
        prose = [each for each in prose_of(self.text, self.sentences) if each.text != self.title]
        return prose or self.sentences

    @cached_property
    def lead(self) -> str:
        """The first sentence, and the second if both are short."""
        opening = [sentence.text for sentence in self.prose[:2]]
        return " ".join(opening if sum(map(len, opening)) <= LEAD_CHARACTERS else opening[:1])

    @cached_property
    def summary(self) -> str:
        """Two of the article's own sentences."""
        return pick_summary(self.prose, self.title, self.content.language)

    def once(self, work: Callable[..., T], *arguments: Hashable) -> T:
        """Give `work(self, *arguments)`, which is called once for all enrichments that ask."""
        if (key := (work, *arguments)) not in self._results:
            self._results[key] = work(self, *arguments)
        result: T = self._results[key]
        return result

    def encoded(self, embedder: Embedder, text: str) -> Encoded:
        """Encode a part of the article."""
        return self.once(_encode, embedder, text)


def _encode(_: Reading, embedder: Embedder, text: str) -> Encoded:
    return embedder.encode(text)

"""One article as the enrichments see it. What several of them need is worked out once."""

from functools import cached_property

from newsift_enricher.nlp.embedding import Embedder
from newsift_enricher.nlp.sentences import Sentence, is_prose, prose_of, split_sentences
from newsift_enricher.nlp.summarizer import pick_summary
from newsift_shared import limits
from newsift_shared.messages import Content
from newsift_shared.ml.encoders import Vectors

LEAD_CHARACTERS = 250


class Reading:
    def __init__(self, content: Content) -> None:
        self.content = content
        self.title = " ".join((content.title or "").split())
        self.text = content.text[: limits.MAX_TEXT_CHARACTERS]
        self._vectors: dict[tuple[Embedder, str], Vectors] = {}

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

    def vector(self, embedder: Embedder, text: str) -> Vectors:
        """Embed a part of the article, once for all the enrichments that ask."""
        if (embedder, text) not in self._vectors:
            self._vectors[embedder, text] = embedder(text)
        return self._vectors[embedder, text]

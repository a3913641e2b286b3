"""A feed record or a rejection, as the page lists and shows it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import unquote

from newsift.review.search import folded
from newsift.review.wording import cause, shortened
from newsift_shared.messages import Article, FeedRecord, Rejected
from newsift_shared.messages.enrichment import Enrichment
from newsift_shared.messages.watches import WatchMatch
from newsift_shared.urls import site_of

MAX_LINE_CHARACTERS = 400
FACETS = ("category", "sentiment", "site", "language")
FEED = "feed"


class ListEntry(NamedTuple):
    """One line of a list. The index has a column for each field."""

    id: str
    reason: str | None
    """None for an article in the feed."""
    stage: str | None
    """The stage that rejected it, or `feed`. None for what only a try or a correction holds."""
    sent_at: float
    title: str | None
    url: str | None
    site: str | None
    line: str | None
    """The summary, or the rejection's detail."""
    language: str | None = None
    published_at: str | None = None
    kind: str | None = None
    score: float | None = None
    threshold: float | None = None
    margin: float | None = None
    """How far the score was from the threshold, in log-odds."""
    decided_by: str | None = None
    has_text: bool = False
    duplicate_of: str | None = None
    category: str | None = None
    sentiment: str | None = None
    story: str | None = None
    watches: str = ""
    """Their names, one to a line."""

    @property
    def can_be_forwarded(self) -> bool:
        """What the enricher turned away counts as news already, and would be turned away again."""
        return self.has_text and self.stage in ("extractor", "classifier")


@dataclass(frozen=True)
class Case:
    """All that is known of one page."""

    article: Article | None = None
    enrichment: Enrichment | None = None
    rejection: Rejected | None = None
    watches: Sequence[WatchMatch] = ()

    @classmethod
    def of(cls, record: FeedRecord | Rejected) -> "Case":
        if isinstance(record, Rejected):
            return cls(record.article, rejection=record)
        fields = {name: value for name, value in record if name in Article.model_fields}
        return cls(Article(**fields), record.enrichment, watches=record.watches)

    @property
    def subject(self) -> Article | Rejected:
        subject = self.article or self.rejection
        assert subject is not None
        return subject

    def entry(self, sent_at: float = 0) -> ListEntry:
        subject, rejection, more = self.subject, self.rejection, self.enrichment or Enrichment()
        line = cause(rejection) if rejection else more.summary
        entry = ListEntry(
            subject.id,
            rejection.reason if rejection else None,
            rejection.stage if rejection else FEED if self.enrichment else None,
            sent_at,
            subject.title,
            subject.url,
            site_of(subject.url),
            line,
            score=rejection.score if rejection else None,
            has_text=self.article is not None,
            duplicate_of=rejection.duplicate_of if rejection else None,
        )
        if article := self.article:
            line = line or article.description or article.text
            entry = entry._replace(language=article.language, published_at=article.published_at)
            if relevance := article.relevance:
                entry = entry._replace(
                    margin=abs(_log_odds(relevance.score) - _log_odds(relevance.threshold)),
                    **relevance.model_dump(include=set(ListEntry._fields)),
                )
        tone = more.sentiment and (more.sentiment.headline or more.sentiment.summary)
        return entry._replace(
            line=line and shortened(line, MAX_LINE_CHARACTERS),
            category=more.category.label if more.category else None,
            sentiment=tone.label if tone else None,
            story=None if rejection else more.story.id if more.story else subject.id,
            watches="\n".join(match.name for match in self.watches),
        )

    def searchable(self) -> str:
        """Rejects far outnumber the feed, so they are found by title and URL alone."""
        text = self.article.text if self.article and not self.rejection else ""
        return folded(f"{self.subject.title or ''}\n{unquote(self.subject.url or '')}\n{text}")


def _log_odds(probability: float) -> float:
    """Give the logit, on which 0.999 is further from a threshold of 0.96 than 0.9 is."""
    bounded = min(max(probability, 1e-6), 1 - 1e-6)
    return math.log(bounded / (1 - bounded))

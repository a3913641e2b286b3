"""Gathering articles into stories, and weighing them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from newsift.briefing.stored import StoredArticle
from newsift_shared.messages import FeedRecord, Rejected

# Past this, a longer report is no better.
FULL_REPORT_WORDS = 600
OPENING_CHARACTERS = 1_000


class Citation(NamedTuple):
    site: str | None
    url: str | None
    """A table's row may have none, and is then cited by its id."""
    id: str


class BestReport(NamedTuple):
    merit: tuple[float, ...]
    citation: Citation
    title: str | None
    published_at: str | None
    revision: int
    language: str | None
    summary: str | None
    text: str


@dataclass(slots=True)
class Coverage:
    """One story: its best report, and where else it was told."""

    best: BestReport
    citations: dict[str, Citation] = field(default_factory=dict)
    latest: float = 0

    @property
    def weight(self) -> tuple[int, int, float]:
        """How many sites carry it, then how many reports it has, then how new the last one is."""
        return (
            len({each.site for each in self.citations.values()}),
            len(self.citations),
            self.latest,
        )

    @property
    def others(self) -> list[Citation]:
        own = self.best.citation
        return [each for key, each in self.citations.items() if key != (own.url or own.id)]


@dataclass
class Newsroom:
    """Collects articles. Whole texts are kept only while there are few enough stories to show."""

    few: int
    _stories: dict[str, Coverage] = field(default_factory=dict)
    _story_of: dict[str, Coverage] = field(default_factory=dict)

    @property
    def articles(self) -> int:
        return len(self._story_of)

    def add(self, article: StoredArticle) -> None:
        record = article.record
        report = self._report(record, article.revision)
        story_id = record.enrichment.story.id if record.enrichment.story else record.id
        story = self._story_of[record.id] = self._stories.setdefault(story_id, Coverage(report))
        if report.merit > story.best.merit:
            story.best = report
        story.latest = max(story.latest, article.forwarded_at.timestamp())
        story.citations[record.url or record.id] = report.citation

    def add_copy(self, copy: Rejected) -> None:
        """A copy never reaches the feed, but it is one more source for its original's story."""
        if copy.url and (story := self._story_of.get(copy.duplicate_of or "")):
            site = copy.article.site if copy.article else None
            story.citations.setdefault(copy.url, Citation(site, copy.url, copy.id))

    def by_weight(self) -> list[Coverage]:
        return sorted(self._stories.values(), key=lambda story: story.weight, reverse=True)

    def _report(self, record: FeedRecord, revision: int) -> BestReport:
        score = record.relevance.score
        length = min(record.word_count, FULL_REPORT_WORDS)
        return BestReport(
            (not record.truncated, round(score, 1), length, score),
            Citation(record.site, record.url, record.id),
            record.title,
            record.published_at,
            revision,
            record.language,
            record.enrichment.summary,
            record.text if len(self._stories) <= self.few else record.text[:OPENING_CHARACTERS],
        )

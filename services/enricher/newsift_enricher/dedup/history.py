"""What is stored of an article on the feed: its claim, its revisions, and who else listed it.

Each of them names the position of the message that caused it, so that this message
alone sends it again after a crash.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

from newsift_enricher.dedup.fingerprint import Sketch
from newsift_shared.dates import latest_instant
from newsift_shared.messages import Article, Origin, Update
from newsift_shared.runner.marks import MAX_LISTERS, claim_key
from newsift_shared.state import Put, Transaction

REVISIONS_KEPT = 50


class Times(NamedTuple):
    """When a version was fetched, in milliseconds, and dated by its page, in seconds; or 0."""

    fetched: int = 0
    dated: int = 0

    @classmethod
    def of(cls, article: Article) -> "Times":
        # A bare date cannot tell two versions of one day apart.
        dates = [
            each for each in (article.published_at, article.modified_at) if "T" in (each or "")
        ]
        return cls(
            round(article.fetched_at.timestamp() * 1000) if article.fetched_at else 0,
            max((int(latest_instant(each).timestamp()) for each in dates if each), default=0),
        )


class Revision(NamedTuple):
    number: int
    position: str
    page_id: str
    """The id under which this version came: the article's own, or that of a new URL."""
    times: Times
    replaced: int = 0
    """The wording of the version before it."""


class History(BaseModel):
    version: Literal[1] = 1
    revisions: list[Revision] = []
    listers: dict[str, str] = {}
    """The position that announced each origin, by the origin's key."""

    def revision_at(self, position: str) -> Revision | None:
        return next((each for each in self.revisions if each.position == position), None)

    def is_later(self, article: Article, new: Sketch, old: Sketch, first: Revision) -> bool:
        """Tell whether a changed text is the next version, and no earlier one that comes late."""
        last, times = (self.revisions or [first])[-1], Times.of(article)
        was_sent = any(each.replaced == new.wording for each in self.revisions)
        if old.truncated and not new.truncated and not was_sent:
            return True
        is_known = article.id in {each.page_id for each in (first, *self.revisions)}
        if is_known and 0 < times.fetched <= last.times.fetched:
            return False
        if article.id == last.page_id and times.fetched and last.times.fetched:
            # Only here can the publisher be seen to go back to an earlier wording.
            return not (was_sent and new.truncated)
        return not was_sent and (new.marked > old.marked or not 0 < times.dated < last.times.dated)

    def revise(self, article: Article, old: Sketch, position: str) -> Revision:
        number = self.revisions[-1].number + 1 if self.revisions else 2
        revision = Revision(number, position, article.id, Times.of(article), old.wording)
        self.revisions = [*self.revisions, revision][-REVISIONS_KEPT:]
        return revision

    def announce(self, feed_id: str, origins: Iterable[Origin], position: str) -> list[Update]:
        """Give a `listed` for each origin that no other message has announced."""
        updates = []
        for key, origin in {each.key: each for each in origins if each.key}.items():
            if len(self.listers) < MAX_LISTERS:
                self.listers.setdefault(key, position)
            if self.listers.get(key) == position:
                updates.append(Update(kind="listed", id=feed_id, origin=origin))
        return updates


class Claim(BaseModel):
    """A stored claim. Extra fields hold the resolved pending ones, for repeats and revisions."""

    model_config = ConfigDict(extra="allow")

    version: Literal[1] = 1
    """The first is not written, to save room."""
    position: str = ""
    times: Times = Times()
    lister: str | None = None
    """The key of the feed record's origin. Release 0.1.0 kept none."""


@dataclass
class FeedEntry:
    """An article of the feed, as one transaction reads and changes it."""

    id: str
    claim: Claim = field(default_factory=Claim)
    """Empty if its text is known for longer than its id."""
    history: History = field(default_factory=History)
    changed: bool = False

    @classmethod
    async def read(cls, feed_id: str, transaction: Transaction) -> "FeedEntry":
        claim, history = await transaction.get([claim_key(feed_id), history_key(feed_id)])
        return cls(
            feed_id,
            Claim.model_validate_json(claim or "{}"),
            History.model_validate_json(history or "{}"),
        )

    def announce(self, page_id: str, origins: list[Origin], position: str) -> tuple[Update, ...]:
        if self.claim.lister is None and page_id == self.id:
            # Any of them may be the one in its record.
            return ()
        others = [each for each in origins if each.key != self.claim.lister]
        listed = self.history.announce(self.id, others, position)
        self.changed |= bool(listed)
        return tuple(listed)

    def save(self, transaction: Transaction, ttl: float | None) -> None:
        """Write what has changed. The claim is renewed, so that it lasts as long as the history."""
        if self.changed:
            claim = self.claim.model_dump_json(exclude_unset=True).encode()
            transaction.writes.append(Put(claim_key(self.id), claim, ttl))
            if self.history != History():
                history = self.history.model_dump_json().encode()
                transaction.writes.append(Put(history_key(self.id), history, ttl))


def history_key(feed_id: str) -> str:
    return f"history:{feed_id}"

"""Seen marks: how far each id has come, so that no work is done twice and none is lost.

docs/design.md describes the life of a mark.
"""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Literal, NamedTuple

from newsift_shared.dates import DAY
from newsift_shared.messages import Article, Hints, Page
from newsift_shared.runner.stage import SEEN, Forward, GiveUp, Outcome, Reject
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State, Transaction

MAX_TRIES = 3
# Sources of one article that `updates` tells of.
MAX_LISTERS = 100
# These follow from a setting or from the machine's load, and say nothing of the content.
NO_VERDICT = ("stale", "extract_timeout")
# In place of a digest: the forwarded article has been seen with other bytes too.
ANY_CONTENT = "*"


class Mark(NamedTuple):
    status: Literal["queued", "fetched", "judging", "seen", "copy", "forwarded", "again", "stale"]
    """In the frontier; on `pages`; past the extractor; rejected on its content; rejected as a
    duplicate; on the feed or on `updates`; ended without a verdict; or past the age limit."""
    tries: int = 0
    holder: str = ""
    """The position on `pages` of the copy that the extractor let through."""
    basis: str = ""
    """What the status rests on: that copy's digest, or the age limit in seconds."""
    listers: Mapping[str, str] | None = None
    """Who has named the URL, and what they last said of it."""
    refetches: int = 0
    refetched_at: int = 0

    @property
    def in_flight(self) -> bool:
        return self.status in ("fetched", "judging")

    @property
    def revisable(self) -> bool:
        """Whether a later version can be compared with it. That of release 0.1.0 cannot."""
        return self.status == "forwarded" and bool(self.basis)

    @property
    def taken(self) -> bool:
        """Whether some copy has got past the extractor."""
        return self.status in ("judging", "seen", "copy", "forwarded")

    @property
    def maybe_forwarded(self) -> bool:
        """Whether it may be on the feed. Release 0.1.0 wrote `seen` for that, with no digest."""
        return self.status == "forwarded" or (self.status == "seen" and not self.basis)

    @property
    def open(self) -> bool:
        """Whether the URL is fetched when a user gives it."""
        return self.status in ("again", "stale")

    def open_to_listings(self, settings: Settings) -> bool:
        """Tell whether the URL is fetched when a listing names it, as one does all day long."""
        still_stale = self.status == "stale" and _age_limit(settings) <= float(self.basis)
        return self.open and self.tries < MAX_TRIES and not still_stale


def mark_key(article_id: str) -> str:
    return f"mark:{article_id}"


def claim_key(article_id: str) -> str:
    """Give the key under which the enricher records that an id has reached the feed."""
    return f"claim:{article_id}"


def claim_ttl(state: State, settings: Settings) -> float | None:
    """Give the seconds for which a claim is kept: for ever, unless State lives in memory."""
    return settings.remember * DAY if state.in_memory else None


def read_mark(value: bytes | None) -> Mark | None:
    if value is None:
        return None
    mark = Mark(*json.loads(value))
    # Release 0.1.0 also wrote `seen` where the fetch had failed. No copy holds such a mark.
    return Mark("again", MAX_TRIES) if mark.status == "seen" and not mark.holder else mark


def put_mark(article_id: str, mark: Mark, settings: Settings) -> Put:
    """Write a mark, or renew it. One for a URL in the frontier never expires."""
    ttl = None if mark.status == "queued" else settings.remember * DAY
    fields = list(mark)
    while not fields[-1]:
        fields.pop()
    return Put(mark_key(article_id), json.dumps(fields, separators=(",", ":")).encode(), ttl)


def page_ids(page: Page) -> tuple[str, str]:
    """Give the ids of a page's two marks: the article's, and one for this very content."""
    digest = hashlib.blake2b(page.body or (page.text or "").encode(), digest_size=8)
    if page.later_pages or page.truncated or page.hints != Hints():
        digest.update(b"".join([*page.later_pages, b"%d" % page.truncated]))
        digest.update(page.hints.model_dump_json(exclude_defaults=True).encode())
    return page.id, f"{page.id}:{digest.hexdigest()}"


def is_seen(page: Page, copy_id: str, mark: Mark | None, copy_mark: Mark | None) -> bool:
    """Tell whether marks bar a page. A file's page is only barred by a verdict on its own content.

    A fetched page is barred by any copy, since no two fetches give the same bytes, unless it was
    fetched to look for a change.
    """
    # Release 0.1.0 kept no digest.
    same = mark and mark.taken and mark.basis in ("", _digest_in(copy_id))
    if page.replay or page.refetch:
        return bool(mark and same and (page.refetch or mark.status == "forwarded"))
    if mark and mark.taken and (same or page.truncated or not page.from_file):
        return True
    return copy_mark is not None


async def admit_page(
    state: State, settings: Settings, page: Page, outcome: Outcome, position: str
) -> Outcome:
    """Let each copy past the extractor once. The first whole one takes the article's mark."""
    useless = isinstance(outcome, Reject) and not outcome.permanent
    no_verdict = isinstance(outcome, Reject) and outcome.record.reason in NO_VERDICT
    if isinstance(outcome, GiveUp) or no_verdict or (useless and not page.from_file):
        return outcome
    ids = _, copy_id = page_ids(page)

    async def admit(transaction: Transaction) -> Outcome:
        mark, copy_mark = map(read_mark, await transaction.get([*map(mark_key, ids)]))
        revises = mark and mark.status == "forwarded"
        admitted = _as_revision(outcome) if revises else outcome
        if any(each and each.holder == position for each in (mark, copy_mark)):
            return admitted
        writes = transaction.writes
        if page.truncated and not (mark and mark.open) and (still_open := reopened(mark)):
            writes.append(put_mark(page.id, still_open, settings))
        if is_seen(page, copy_id, mark, copy_mark):
            return SEEN
        if mark and mark.taken and (page.refetch or (revises and not page.from_file)):
            # A return to the first bytes would now be a change too.
            writes.append(put_mark(page.id, mark._replace(basis=ANY_CONTENT), settings))
        elif useless or page.truncated or revises or (mark and mark.taken and not page.replay):
            writes.append(put_mark(copy_id, Mark("seen", holder=position), settings))
        else:
            taken = (mark or Mark("judging"))._replace(
                status="judging", holder=position, basis=_digest_in(copy_id)
            )
            writes.append(put_mark(page.id, taken, settings))
        return admitted

    return await state.update(admit)


def _as_revision(outcome: Outcome) -> Outcome:
    if isinstance(outcome, Forward) and isinstance(outcome.message, Article):
        return Forward(outcome.message.replace(revises=True))
    return outcome


MarkChange = Callable[[Mark | None], Mark | None]
"""From the stored mark to the one to write. None writes nothing."""


async def change_marks(
    state: State, settings: Settings, changes: Sequence[tuple[str, MarkChange]]
) -> list[Mark | None]:
    """Change marks in one atomic step, and give each as it then stood."""
    keys = [mark_key(article_id) for article_id, _ in changes]

    async def change_all(transaction: Transaction) -> list[Mark | None]:
        marks = dict(zip(keys, map(read_mark, await transaction.get(keys)), strict=True))
        results = []
        for key, (article_id, change) in zip(keys, changes, strict=True):
            if changed := change(marks[key]):
                marks[key] = changed
                transaction.writes.append(put_mark(article_id, changed, settings))
            results.append(marks[key])
        return results

    return await state.update(change_all)


def fetched(mark: Mark | None) -> Mark | None:
    return mark._replace(status="fetched") if mark and mark.status == "queued" else None


def forwarded(mark: Mark | None) -> Mark:
    mark = mark or Mark("forwarded")
    return mark._replace(status="forwarded", tries=0, holder="", basis=mark.basis or ANY_CONTENT)


def copied(mark: Mark | None) -> Mark | None:
    return mark._replace(status="copy") if mark and mark.status == "judging" else None


def settled(mark: Mark | None) -> Mark | None:
    """Note a verdict. That on a truncated copy, which took no mark, settles nothing."""
    judging = mark and mark.status == "judging"
    return mark._replace(status="seen", listers=None) if mark and judging else None


def lost(mark: Mark | None) -> Mark | None:
    """Open the mark of a page that may have been lost on its way. That spends no try."""
    return Mark("again", min(mark.tries, MAX_TRIES - 1)) if mark and mark.in_flight else None


def held_back(mark: Mark | None) -> Mark | None:
    """Note that a row was known for a duplicate before it reached the extractor."""
    return None if mark and mark.taken else Mark("seen", holder="input")


def reopened(mark: Mark | None) -> Mark | None:
    """Spend a try, unless another copy has got further."""
    return None if mark and mark.taken else Mark("again", (mark.tries if mark else 0) + 1)


def failed(mark: Mark | None) -> Mark | None:
    """Spend a try for a dead letter, which may be the very copy that was being judged."""
    return reopened(mark._replace(status="again") if mark and mark.status == "judging" else mark)


def refused(mark: Mark | None) -> Mark | None:
    """Spend all tries, so that only a user brings it back."""
    return None if mark and mark.taken else Mark("again", MAX_TRIES)


def too_old(settings: Settings, mark: Mark | None) -> Mark | None:
    """Bar listings until the age limit is raised."""
    if mark and mark.taken:
        return None
    limit = str(_age_limit(settings))
    # Stale twice under one limit means that the crawler has another, and would try for ever.
    return Mark("stale", mark.tries + 1 if mark and mark.basis == limit else 0, basis=limit)


def renewed(mark: Mark | None) -> Mark | None:
    return mark


def _age_limit(settings: Settings) -> float:
    return settings.max_age_seconds(discovered=True) or inf


def _digest_in(copy_id: str) -> str:
    return copy_id.rpartition(":")[2]

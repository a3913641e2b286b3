"""Seen marks: how far each id has come, so that no work is done twice and none is lost.

docs/design.md describes the life of a mark.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from newsift_shared.dates import DAY
from newsift_shared.messages import Page
from newsift_shared.settings import Settings
from newsift_shared.state import Put, State, Transaction

MAX_TRIES = 3


class Mark(NamedTuple):
    status: Literal["queued", "fetched", "judging", "seen", "again"]
    """In the frontier; on `pages`; past the extractor; settled; or open to another try."""
    tries: int = 0
    holder: str = ""
    """The position on `pages` of the copy that the extractor let through."""

    @property
    def bars_fetching(self) -> bool:
        return self.status != "again" or self.tries >= MAX_TRIES

    @property
    def bars_pages(self) -> bool:
        return self.status in ("judging", "seen")


def mark_key(article_id: str) -> str:
    return f"mark:{article_id}"


def claim_key(article_id: str) -> str:
    """Give the key under which the enricher records that an id has reached the feed."""
    return f"claim:{article_id}"


def claim_ttl(state: State, settings: Settings) -> float | None:
    """Give the seconds for which a claim is kept: for ever, unless State lives in memory."""
    return settings.remember * DAY if state.in_memory else None


def read_mark(value: bytes | None) -> Mark | None:
    return None if value is None else Mark(*json.loads(value))


def put_mark(article_id: str, mark: Mark, settings: Settings) -> Put:
    """Write a mark, or renew it. One for a URL in the frontier never expires."""
    ttl = None if mark.status == "queued" else settings.remember * DAY
    return Put(mark_key(article_id), json.dumps(mark, separators=(",", ":")).encode(), ttl)


def copy_id(page: Page) -> str:
    """Give an id for these very bytes, so that a file's empty copy hides no other copy."""
    content = page.body or (page.text or "").encode()
    return f"{page.id}:{hashlib.blake2b(content, digest_size=8).hexdigest()}"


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


def settled(mark: Mark | None) -> Mark:
    return mark._replace(status="seen") if mark else Mark("seen")


def reopened(mark: Mark | None) -> Mark | None:
    """Allow another try, unless some copy has been judged."""
    if mark and mark.status == "seen":
        return None
    return Mark("again", (mark.tries if mark else 0) + 1)


def renewed(mark: Mark | None) -> Mark | None:
    return mark

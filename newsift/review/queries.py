"""The lists that the page shows. What people type is only ever a bound value."""

import sqlite3
import zlib
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from newsift.review.entries import ListEntry
from newsift.review.index import ENDED_AT
from newsift.review.search import match_query
from newsift_shared.messages import Update
from newsift_shared.messages.watches import watch_key
from newsift_shared.urls import site_of

PAGE_SIZE = 20
SHOWN_PER_STORY = 4
MAX_CHOICES = 300
COLUMNS = ", ".join(ListEntry._fields)


class StoryGroup(NamedTuple):
    size: int
    entries: list[ListEntry]


class Ending(NamedTuple):
    stage: str
    reason: str | None
    """Empty for the feed, and None for dead letters."""
    articles: int


class Failure(NamedTuple):
    id: str
    url: str | None
    stage: str
    error: str
    sent_at: float


class Condition(NamedTuple):
    sql: str
    values: list[object]


def _matching(base: str, filters: Mapping[str, str], columns: tuple[str, ...]) -> Condition:
    chosen = [name for name in columns if filters.get(name)]
    clauses = [base, *(f"{name} = ?" for name in chosen)]
    values: list[object] = [filters[name] for name in chosen]
    # The plus keeps SQLite on the ordered index, rather than sorting every match.
    if words := filters.get("q"):
        clauses.append("+number IN (SELECT rowid FROM words WHERE words MATCH ?)")
        values.append(match_query(words) or '""')
    if watch := filters.get("watch"):
        clauses.append("+number IN (SELECT number FROM watched WHERE watch = ?)")
        values.append(watch_key(watch))
    if site := filters.get("site"):
        clauses.append("instr(site, ?)")
        values.append(site_of(site if "//" in site else f"http://{site}") or site)
    return Condition(" AND ".join(clauses), values)


def _in_feed(filters: Mapping[str, str]) -> Condition:
    return _matching("reason IS NULL", filters, ("category", "sentiment", "language", "story"))


def _places(values: Sequence[object]) -> str:
    return f"({', '.join('?' * len(values))})"


def _entries(db: sqlite3.Connection, rest: str, values: Sequence[object]) -> Iterator[ListEntry]:
    return (ListEntry(*row) for row in db.execute(f"SELECT {COLUMNS} FROM entries {rest}", values))


def stories(
    db: sqlite3.Connection, filters: Mapping[str, str], page: int
) -> tuple[list[StoryGroup], int, bool]:
    """Give a page of stories, the latest news first; how many articles match; if more follow."""
    where = _in_feed(filters)
    (total,) = db.execute(
        f"SELECT count(*) FROM entries WHERE {where.sql}", where.values
    ).fetchone()
    # Within one story, each article stands alone.
    key = "id" if filters.get("story") else "story"
    keys: dict[str, None] = {}
    query = f"SELECT {key} FROM entries WHERE {where.sql} ORDER BY sent_at DESC"
    for (name,) in db.execute(query, where.values):
        keys[name] = None
        if len(keys) > page * PAGE_SIZE:
            break
    shown = [*keys][(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    members: dict[str, list[ListEntry]] = {name: [] for name in shown}
    # The plus makes SQLite look the stories up, rather than walk the whole feed in order.
    rest = f"WHERE +{where.sql} AND {key} IN {_places(shown)} ORDER BY +sent_at DESC"
    for entry in _entries(db, rest, [*where.values, *shown]):
        members[getattr(entry, key)].append(entry)
    found = [StoryGroup(len(each), each[:SHOWN_PER_STORY]) for each in members.values() if each]
    return found, total, len(keys) > page * PAGE_SIZE


def last_number(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT max(number) FROM entries").fetchone()[0] or 0)


def count_after(db: sqlite3.Connection, filters: Mapping[str, str], number: int) -> int:
    """Count the matching articles that have reached the feed since the entry of this number."""
    where = _in_feed(filters)
    query = f"SELECT count(*) FROM entries NOT INDEXED WHERE number > ? AND {where.sql}"
    return int(db.execute(query, [number, *where.values]).fetchone()[0])


def by_id(db: sqlite3.Connection, ids: Sequence[str | None]) -> dict[str, ListEntry]:
    return {entry.id: entry for entry in _entries(db, f"WHERE id IN {_places(ids)}", ids)}


def endings(db: sqlite3.Connection) -> list[Ending]:
    """Count each id once, where it stands now."""
    listed = "SELECT name, value, count FROM counts WHERE name GLOB ? AND count > 0"
    failed = (
        "SELECT stage, NULL, count(*) FROM (SELECT stage, max(sent_at) FROM failures "
        "WHERE id NOT IN (SELECT id FROM entries) GROUP BY id) GROUP BY stage"
    )
    rows = db.execute(f"{listed} UNION ALL {failed} ORDER BY 3 DESC", (f"{ENDED_AT}*",))
    return [Ending(name.removeprefix(ENDED_AT), *rest) for name, *rest in rows]


def counts(db: sqlite3.Connection, name: str) -> list[tuple[str, int]]:
    """Give the commonest values of a filter, or the commonest reasons."""
    query = "SELECT value, count FROM counts WHERE name = ? AND count > 0 ORDER BY 2 DESC LIMIT ?"
    return db.execute(query, (name, MAX_CHOICES)).fetchall()


def rejects(
    db: sqlite3.Connection, filters: Mapping[str, str], page: int
) -> tuple[list[ListEntry], bool]:
    """Give a page of rejects, the closest calls first, and whether more follow."""
    where = _matching("reason IS NOT NULL", filters, ("reason", "stage"))
    order = "margin IS NULL, margin, sent_at DESC"
    rest = f"INDEXED BY closest WHERE {where.sql} ORDER BY {order} LIMIT ? OFFSET ?"
    found = list(_entries(db, rest, [*where.values, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE]))
    return found[:PAGE_SIZE], len(found) > PAGE_SIZE


def closest_calls(db: sqlite3.Connection, done: Container[str]) -> list[ListEntry]:
    """Give the unmarked articles nearest to the threshold, on either side of it."""
    entries = _entries(db, "WHERE (margin IS NULL) = 0 ORDER BY margin", [])
    return list(islice((entry for entry in entries if entry.id not in done), PAGE_SIZE))


def failure_count(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT count(*) FROM failures").fetchone()[0])


def failures(db: sqlite3.Connection, page: int) -> tuple[list[Failure], bool]:
    """Give a page of dead letters, the latest first, and whether more follow."""
    query = f"SELECT {', '.join(Failure._fields)} FROM failures ORDER BY 5 DESC LIMIT ? OFFSET ?"
    found = [Failure(*row) for row in db.execute(query, (PAGE_SIZE + 1, (page - 1) * PAGE_SIZE))]
    return found[:PAGE_SIZE], len(found) > PAGE_SIZE


def watch_counts(db: sqlite3.Connection, names: Sequence[str]) -> dict[str, int]:
    query = "SELECT count(*) FROM watched WHERE watch = ?"
    return {name: db.execute(query, (watch_key(name),)).fetchone()[0] for name in names}


def updates(db: sqlite3.Connection, article_id: str) -> list[tuple[float, Update]]:
    """Give an article's updates with their times: the listings, then the revisions in order."""
    query = "SELECT sent_at, record FROM updates WHERE id = ? ORDER BY revision, sent_at"
    rows = db.execute(query, (article_id,))
    return [(at, Update.model_validate_json(zlib.decompress(record))) for at, record in rows]


def last_revisions(db: sqlite3.Connection, ids: Sequence[str]) -> dict[str, tuple[int, str | None]]:
    """Give the number and the headline of each one's last revision, if it has any."""
    query = (
        f"SELECT id, max(revision), title FROM updates WHERE id IN {_places(ids)} AND revision > 0 "
        "GROUP BY id"
    )
    return {each: (revision, title) for each, revision, title in db.execute(query, ids)}

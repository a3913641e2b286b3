"""The lists that the page shows. What people type is only ever a bound value."""

import sqlite3
from collections.abc import Container, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from newsift.review.entries import FACETS, ListEntry

PAGE_SIZE = 20
SHOWN_PER_STORY = 4
MAX_SEARCH_WORDS = 12
MAX_CHOICES = 300
COLUMNS = ", ".join(ListEntry._fields)


class StoryGroup(NamedTuple):
    size: int
    entries: list[ListEntry]


class Condition(NamedTuple):
    sql: str
    values: list[object]


def _matching(base: str, filters: Mapping[str, str], columns: tuple[str, ...]) -> Condition:
    chosen = [name for name in columns if filters.get(name)]
    clauses = [base, *(f"{name} = ?" for name in chosen)]
    values: list[object] = [filters[name] for name in chosen]
    words = filters.get("q", "").replace("\0", " ").replace('"', " ").split()[:MAX_SEARCH_WORDS]
    if words:
        # The plus keeps SQLite on the ordered index, rather than sorting every match.
        clauses.append("+number IN (SELECT rowid FROM words WHERE words MATCH ?)")
        values.append(" ".join(f'"{word}"' + "*" * (len(word) > 2) for word in words))
    return Condition(" AND ".join(clauses), values)


def _entries(db: sqlite3.Connection, rest: str, values: list[object]) -> Iterator[ListEntry]:
    return (ListEntry(*row) for row in db.execute(f"SELECT {COLUMNS} FROM entries {rest}", values))


def stories(
    db: sqlite3.Connection, filters: Mapping[str, str], page: int
) -> tuple[list[StoryGroup], int, bool]:
    """Give a page of stories, the latest news first; how many articles match; if more follow."""
    where = _matching("reason IS NULL", filters, (*FACETS, "story"))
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
    rest = f"WHERE +{where.sql} AND {key} IN ({', '.join('?' * len(shown))}) ORDER BY +sent_at DESC"
    for entry in _entries(db, rest, [*where.values, *shown]):
        members[getattr(entry, key)].append(entry)
    found = [StoryGroup(len(each), each[:SHOWN_PER_STORY]) for each in members.values() if each]
    return found, total, len(keys) > page * PAGE_SIZE


def counts(db: sqlite3.Connection, name: str) -> list[tuple[str, int]]:
    """Give the commonest values of a filter, or the commonest reasons."""
    query = "SELECT value, count FROM counts WHERE name = ? AND count > 0 ORDER BY 2 DESC LIMIT ?"
    return db.execute(query, (name, MAX_CHOICES)).fetchall()


def rejects(
    db: sqlite3.Connection, filters: Mapping[str, str], page: int
) -> tuple[list[ListEntry], bool]:
    """Give a page of rejects, the closest calls first, and whether more follow."""
    where = _matching("reason IS NOT NULL", filters, ("reason",))
    order = "margin IS NULL, margin, sent_at DESC"
    rest = f"INDEXED BY closest WHERE {where.sql} ORDER BY {order} LIMIT ? OFFSET ?"
    found = list(_entries(db, rest, [*where.values, PAGE_SIZE + 1, (page - 1) * PAGE_SIZE]))
    return found[:PAGE_SIZE], len(found) > PAGE_SIZE


def closest_calls(db: sqlite3.Connection, done: Container[str]) -> list[ListEntry]:
    """Give the unmarked articles nearest to the threshold, on either side of it."""
    entries = _entries(db, "WHERE (margin IS NULL) = 0 ORDER BY margin", [])
    return list(islice((entry for entry in entries if entry.id not in done), PAGE_SIZE))

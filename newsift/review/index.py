"""The page's own searchable copy of the output topics, in SQLite with FTS5.

The topics can refill it.
"""

import sqlite3
import zlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from newsift.review.entries import FACETS, Case, ListEntry
from newsift.review.search import TOKENIZER
from newsift_shared.bus import Delivery, Offsets
from newsift_shared.bus.outputs import OUTPUTS
from newsift_shared.database import transaction
from newsift_shared.messages import DeadLetter, FeedRecord, Message, Rejected, Topic, Update
from newsift_shared.messages.watches import watch_key

INDEX_NAME = "review.db"
# Raise this when the schema or what `Case` puts into it changes.
INDEX_VERSION = 2
PRUNE_STEP = 500
ENDED_AT = "ended at "
"""With a stage, the name under which its entries are counted by reason."""

SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS entries (
    number INTEGER PRIMARY KEY AUTOINCREMENT, {", ".join(ListEntry._fields)}, UNIQUE (id)
);
CREATE TABLE IF NOT EXISTS records (number INTEGER PRIMARY KEY, record BLOB NOT NULL);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (
    text, content = '', columnsize = 0, tokenize = "{TOKENIZER}"
);
CREATE TABLE IF NOT EXISTS watched (watch, number, PRIMARY KEY (watch, number)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS updates (id, revision, title, sent_at, record BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS failures (
    id, url, stage, error, sent_at, partition, "offset", PRIMARY KEY (partition, "offset")
);
CREATE TABLE IF NOT EXISTS places (
    topic, partition, "offset", position, PRIMARY KEY (topic, partition)
);
CREATE TABLE IF NOT EXISTS counts (name, value, count, PRIMARY KEY (name, value)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_time ON entries (sent_at);
CREATE INDEX IF NOT EXISTS newest
    ON entries (reason, sent_at, story, category, sentiment, site, language);
CREATE INDEX IF NOT EXISTS by_story ON entries (story, sent_at) WHERE story IS NOT NULL;
CREATE INDEX IF NOT EXISTS closest ON entries (margin IS NULL, margin, sent_at DESC, reason, stage);
CREATE INDEX IF NOT EXISTS updates_by_id ON updates (id, revision);
CREATE INDEX IF NOT EXISTS updates_by_time ON updates (sent_at);
PRAGMA user_version = {INDEX_VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Index:
    """The index's file. Each call has a connection of its own, so any thread may make it."""

    path: Path

    @classmethod
    def open(cls, data_dir: Path) -> "Index":
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        index = cls(data_dir / INDEX_NAME)
        if not index.is_sound():
            for ending in ("", "-wal", "-shm"):
                (data_dir / f"{INDEX_NAME}{ending}").unlink(missing_ok=True)
            with closing(sqlite3.connect(index.path, timeout=60, isolation_level=None)) as db:
                db.executescript(SCHEMA)
        return index

    def is_sound(self) -> bool:
        try:
            with self.connect() as db:
                return bool(db.execute("PRAGMA user_version").fetchone()[0] == INDEX_VERSION)
        except sqlite3.DatabaseError:
            return False

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        # Never make the file here: the folder may be on its way out.
        uri = f"{self.path.absolute().as_uri()}?mode=rw"
        with closing(sqlite3.connect(uri, timeout=60, isolation_level=None, uri=True)) as db:
            db.execute("PRAGMA synchronous = NORMAL")
            yield db

    def places(self, topic: Topic) -> dict[int, tuple[int, str]]:
        """Give, for each partition, the offset and the position of the last message read."""
        with self.connect() as db:
            rows = db.execute("SELECT * FROM places WHERE topic = ?", (topic,))
            return {partition: (offset, position) for _, partition, offset, position in rows}

    def add(self, topic: Topic, deliveries: Sequence[Delivery]) -> int:
        """Store these with the place to go on from, and count those that could not be read."""
        unreadable = 0
        with self.connect() as db, transaction(db):
            for delivery in deliveries:
                try:
                    _add(db, OUTPUTS[topic].model_validate_json(delivery.value), delivery)
                except ValidationError:
                    unreadable += 1
            last = {each.partition: each for each in deliveries}.values()
            places = [(topic, each.partition, each.offset, each.position) for each in last]
            db.executemany("REPLACE INTO places VALUES (?, ?, ?, ?)", places)
        return unreadable

    def case(self, article_id: str) -> Case | None:
        with self.connect() as db:
            return next((case for _, case in _cases(db, "id = ?", article_id)), None)

    def prune(self, seconds: float) -> bool:
        """Drop some of what is this much older than the newest entry; False once none is left.

        Counted from today, a folder that has lain idle would show nothing of what it holds.
        """
        old = "sent_at < (SELECT max(sent_at) FROM entries) - ?"
        with self.connect() as db, transaction(db):
            db.execute(f"DELETE FROM updates WHERE {old}", (seconds,))
            return _remove(db, f"{old} LIMIT {PRUNE_STEP}", seconds) > 0

    def forget_failures(self, replayed: Offsets) -> None:
        with self.connect() as db:
            query = 'DELETE FROM failures WHERE partition = ? AND "offset" < ?'
            db.executemany(query, replayed.items())

    def clear(self) -> None:
        with self.connect() as db, transaction(db):
            for table in (
                "entries",
                "records",
                "watched",
                "updates",
                "failures",
                "places",
                "counts",
            ):
                db.execute(f"DELETE FROM {table}")
            db.execute("INSERT INTO words (words) VALUES ('delete-all')")


def _add(db: sqlite3.Connection, message: Message, delivery: Delivery) -> None:
    match message:
        case FeedRecord() | Rejected():
            _store(db, Case.of(message), delivery)
        case Update(article=article):
            row = message.id, message.revision, article and article.title, delivery.sent_at
            packed = zlib.compress(delivery.value, 1)
            db.execute("INSERT INTO updates VALUES (?, ?, ?, ?, ?)", (*row, packed))
        case DeadLetter():
            about = message.id, message.url, message.stage, message.error, delivery.sent_at
            place = delivery.partition, delivery.offset
            db.execute("REPLACE INTO failures VALUES (?, ?, ?, ?, ?, ?, ?)", (*about, *place))


def _store(db: sqlite3.Connection, case: Case, delivery: Delivery) -> None:
    entry = case.entry(delivery.sent_at)
    if before := db.execute("SELECT reason FROM entries WHERE id = ?", (entry.id,)).fetchone():
        # A replay can forward what was rejected, but nothing takes an article out of the feed.
        if before[0] is None:
            return
        _remove(db, "id = ?", entry.id)
    number = db.execute(f"INSERT INTO entries VALUES (NULL{', ?' * len(entry)})", entry).lastrowid
    db.execute("INSERT INTO records VALUES (?, ?)", (number, zlib.compress(delivery.value, 1)))
    db.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (number, case.searchable()))
    db.executemany("REPLACE INTO watched VALUES (?, ?)", _watched(case, number))
    _count(db, entry, 1)


def _watched(case: Case, number: int | None) -> list[tuple[str, int | None]]:
    return [(watch_key(match.name), number) for match in case.watches]


def _count(db: sqlite3.Connection, entry: ListEntry, change: int) -> None:
    """Keep the counts beside the filters, which would otherwise take a pass over everything."""
    names = ("reason",) if entry.reason else FACETS
    counted = [(name, getattr(entry, name)) for name in names if getattr(entry, name)]
    counted += [("watch", name) for name in entry.watches.splitlines()]
    counted.append((f"{ENDED_AT}{entry.stage}", entry.reason or ""))
    db.executemany(
        "INSERT INTO counts VALUES (?, ?, ?) "
        "ON CONFLICT (name, value) DO UPDATE SET count = count + excluded.count",
        [(*each, change) for each in counted],
    )


def _cases(db: sqlite3.Connection, condition: str, value: object) -> list[tuple[int, Case]]:
    query = (
        f"SELECT number, reason, record FROM entries JOIN records USING (number) WHERE {condition}"
    )
    cases = []
    for number, reason, record in db.execute(query, (value,)):
        kind = FeedRecord if reason is None else Rejected
        cases.append((number, Case.of(kind.model_validate_json(zlib.decompress(record)))))
    return cases


def _remove(db: sqlite3.Connection, condition: str, value: object) -> int:
    cases = _cases(db, condition, value)
    for number, case in cases:
        # The word index keeps no text, so it must be told which words to forget.
        forget = "INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)"
        db.execute(forget, (number, case.searchable()))
        _count(db, case.entry(), -1)
        db.executemany("DELETE FROM watched WHERE watch = ? AND number = ?", _watched(case, number))
        db.execute("DELETE FROM entries WHERE number = ?", (number,))
        db.execute("DELETE FROM records WHERE number = ?", (number,))
    return len(cases)

"""The SQLite file that holds a data folder's bus and state."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from newsift_shared.errors import NewsiftError
from newsift_shared.limits import MEGABYTE

DATABASE_NAME = "newsift.db"
DATABASE_VERSION = 1
IDLE_LOG_BYTES = 32 * MEGABYTE

_UNSYNCED = ContextVar("unsynced", default=False)

SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS messages (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    topic TEXT NOT NULL, key TEXT NOT NULL, sent_at REAL NOT NULL, value BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS messages_by_topic ON messages (topic, position, sent_at);
CREATE TABLE IF NOT EXISTS bookmarks (
    topic TEXT, reader TEXT, position INTEGER NOT NULL, PRIMARY KEY (topic, reader)
);
CREATE TABLE IF NOT EXISTS keys (key TEXT PRIMARY KEY, expires_at REAL, value BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS keys_by_expiry ON keys (expires_at) WHERE expires_at IS NOT NULL;
CREATE TABLE IF NOT EXISTS queues (
    queue TEXT, member TEXT, score REAL NOT NULL, PRIMARY KEY (queue, member)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS queues_by_score ON queues (queue, score, member);
PRAGMA user_version = {DATABASE_VERSION};
COMMIT;
"""


@contextmanager
def open_database(data_dir: Path) -> Iterator[sqlite3.Connection]:
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        connection = sqlite3.connect(data_dir / DATABASE_NAME, timeout=60, isolation_level=None)
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", error)
        raise NewsiftError(
            f"{data_dir} cannot be the data folder ({cause}). Name another --data-dir."
        ) from None
    try:
        _prepare(connection, data_dir)
        yield connection
    finally:
        connection.close()


def _prepare(connection: sqlite3.Connection, data_dir: Path) -> None:
    try:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
    except sqlite3.DatabaseError as error:
        raise NewsiftError(f"{data_dir / DATABASE_NAME} cannot be opened: {error}.") from None
    if version > DATABASE_VERSION:
        raise NewsiftError(f"{data_dir} was written by a newer newsift. Upgrade to open it.")
    if version == 0:
        connection.execute("PRAGMA auto_vacuum = INCREMENTAL")
        connection.execute("PRAGMA journal_mode = WAL")
        connection.executescript(SCHEMA)
    connection.execute("PRAGMA synchronous = FULL")
    # Otherwise the write-ahead log stays as large as it has ever been.
    connection.execute(f"PRAGMA journal_size_limit = {IDLE_LOG_BYTES}")


def shrink(connection: sqlite3.Connection) -> None:
    """Give the room of deleted rows back to the file system."""
    # As a script, since `execute` stops after one step, which frees one page.
    connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint;")


@contextmanager
def transaction(connection: sqlite3.Connection) -> Iterator[None]:
    """BEGIN IMMEDIATE: take the write lock first, so that what is read inside cannot change."""
    if unsynced := _UNSYNCED.get():
        connection.execute("PRAGMA synchronous = NORMAL")
    try:
        connection.execute("BEGIN IMMEDIATE")
        with connection:
            yield
    finally:
        if unsynced:
            connection.execute("PRAGMA synchronous = FULL")


@contextmanager
def group_commit() -> Iterator[None]:
    """Let this task's transactions go on without waiting for the disk.

    They survive a crash of the process. The next transaction outside the block syncs them too.
    """
    token = _UNSYNCED.set(True)
    try:
        yield
    finally:
        _UNSYNCED.reset(token)

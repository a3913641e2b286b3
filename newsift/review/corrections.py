"""Corrections, in a file that only grows and that `newsift train relevance` reads.

Each line holds the whole article, so it outlives the pruning of topics and index.
"""

import logging
import os
import threading
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from pydantic import AwareDatetime, Field, ValidationError

from newsift.review.entries import Case, ListEntry
from newsift_shared.messages import Article, Message, now

CORRECTIONS_NAME = "corrections.jsonl"

log = logging.getLogger(__name__)


class Correction(Message):
    id: str
    relevant: bool | None
    """None withdraws what was said before."""
    corrected_at: AwareDatetime = Field(default_factory=now)
    article: Article


class SavedCorrection(NamedTuple):
    relevant: bool
    entry: ListEntry


class Corrections:
    def __init__(self, data_dir: Path) -> None:
        self.path = data_dir / CORRECTIONS_NAME
        self._turn = threading.RLock()
        self._marks: dict[str, SavedCorrection] = {}
        # Where each article's last line begins, even one that withdraws a mark. Texts stay on disk.
        self._starts: dict[str, int] = {}
        self._stamp: tuple[int, int] | None = None

    def marks(self) -> dict[str, SavedCorrection]:
        """Give each article's latest correction, the oldest first."""
        with self._turn:
            # Another page, or the user, may have changed the file.
            if (stamp := self._current_stamp()) != self._stamp:
                self._marks, self._starts, self._stamp = {}, {}, stamp
                if stamp:
                    self._read()
            return dict(self._marks)

    def article(self, article_id: str) -> Article | None:
        with self._turn:
            self.marks()
            if article_id not in self._starts:
                return None
            with self.path.open("rb") as file:
                file.seek(self._starts[article_id])
                return Correction.model_validate_json(file.readline()).article

    def record(self, article: Article, relevant: bool | None) -> None:
        """The correction is on disk when this returns."""
        correction = Correction(id=article.id, relevant=relevant, article=article)
        with self._turn, FileLock(f"{self.path}.lock"):
            self.marks()
            with self.path.open("a+b") as file:
                # A crash may have cut the last line short. It must not spoil this one.
                if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
                    file.write(b"\n")
                start = file.tell()
                file.write(correction.encode() + b"\n")
                file.flush()
                os.fsync(file.fileno())
            if start == 0:
                _sync_folder(self.path.parent)
            self._note(correction, start)
            self._stamp = self._current_stamp()

    def _current_stamp(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_size, status.st_mtime_ns)

    def _read(self) -> None:
        start = 0
        with self.path.open("rb") as file:
            for number, line in enumerate(file, 1):
                # An editor may have put a byte order mark first.
                text = line.removeprefix(b"\xef\xbb\xbf")
                start += len(line)
                try:
                    self._note(Correction.model_validate_json(text), start - len(text))
                except ValidationError:
                    if text.strip():
                        log.warning("%s, line %d, is no correction. Skipped.", self.path, number)

    def _note(self, correction: Correction, start: int) -> None:
        self._marks.pop(correction.id, None)
        self._starts[correction.id] = start
        if correction.relevant is not None:
            entry = Case(correction.article).entry(correction.corrected_at.timestamp())
            self._marks[correction.id] = SavedCorrection(correction.relevant, entry)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

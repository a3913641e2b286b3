"""Copying a topic of the data folder to a file or a pipe, each line once.

A file and SQLite cannot commit together. So the cursor first notes where in the file a batch will
start; after a crash that note tells which lines arrived, and a torn one is completed.
A compressed file gets each batch as one piece, which the note holds too.
"""

import asyncio
import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from pydantic import BaseModel

from newsift.inputs import compression
from newsift.inputs.files import content_suffix
from newsift_shared.bus import Delivery
from newsift_shared.bus.sqlite import SqliteBus
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Topic
from newsift_shared.state import Put, State

# Control codes, line separators, and the marks that reorder a line.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
BATCH_LINES = 64
# Names that promise something other than JSON Lines that can be appended to.
OTHER_FORMATS = re.compile(r"\.(?:csv|tsv|parquet|xlsx|zip|tar|tgz|7z|lz4|lzma|br)")


def json_line(compact_json: bytes) -> bytes:
    """Give one line of JSON that is safe to print to a terminal."""
    text = compact_json.decode(errors="replace")
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text).encode() + b"\n"


class Cursor(BaseModel):
    version: Literal[1] = 1
    offset: int = 0
    path_hex: str | None = None
    """Set while a batch is being appended. In hex, as a file's name need not be text."""
    length: int = 0
    piece_hex: str | None = None
    """The compressed batch. It is kept, since another library version would pack it otherwise."""
    offset_after: int = 0


@dataclass(frozen=True)
class Sink:
    bus: SqliteBus
    state: State
    topic: Topic
    path: Path | None
    """None is stdout."""

    def __post_init__(self) -> None:
        if self.path is None:
            return
        if OTHER_FORMATS.fullmatch(suffix := content_suffix(self.path.name)):
            raise NewsiftError(
                f"{self.path} cannot be written: records are JSON Lines, not {suffix}. "
                "End the name in .jsonl, perhaps with .gz, .zst, .bz2 or .xz. "
                "`newsift export` makes Parquet and CSV of the feed."
            )

    @property
    def packing(self) -> compression.Compression | None:
        return compression.by_name(self.path.name) if self.path else None

    async def cursor(self) -> Cursor:
        (value,) = await self.state.get([f"sink:{self.topic}"])
        return Cursor.model_validate_json(value or "{}")

    async def run(self, finished: asyncio.Event) -> None:
        """Copy until `finished` is set and nothing is left."""
        try:
            await self._copy(finished)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise NewsiftError(
                f"{self.path or 'Standard output'} cannot be written ({error.strerror}). "
                "Nothing is lost: the next run writes what is missing."
            ) from None

    async def _copy(self, finished: asyncio.Event) -> None:
        await self.recover()
        if self.path is None:
            await self._to_stream(sys.stdout.buffer, finished)
        elif self.path.exists() and not self.path.is_file():
            with await asyncio.to_thread(self.path.open, "wb") as stream:
                await self._to_stream(stream, finished)
        else:
            await self._prepare(self.path)
            while batch := await self._next(BATCH_LINES, finished):
                await self._append(self.path, batch, batch[0].offset, batch[-1].offset + 1)

    async def _prepare(self, path: Path) -> None:
        path.touch()
        with path.open("rb") as file:
            head = file.read(16)
        if head and (found := compression.by_content(head)) != self.packing:
            raise NewsiftError(
                f"{path} holds {found.name + ' data' if found else 'plain text'}, which its name "
                "does not say, so nothing is added to it. Rename it, or name another file."
            )
        if not head and self.packing:
            # Readers take a file of no bytes for one that is cut off.
            offset = (await self.cursor()).offset
            await self._append(path, [], offset, offset)

    async def recover(self) -> None:
        cursor = await self.cursor()
        if cursor.path_hex is None:
            return
        path = Path(os.fsdecode(bytes.fromhex(cursor.path_hex)))
        if cursor.piece_hex:
            whole = _complete(path, cursor.length, [bytes.fromhex(cursor.piece_hex)])
            await self._save(Cursor(offset=cursor.offset_after if whole else cursor.offset))
            return
        batch = self.bus.fetch(self.topic, cursor.offset, BATCH_LINES)
        arrived = _complete(path, cursor.length, [json_line(each.value) for each in batch])
        await self._save(Cursor(offset=batch[arrived - 1].offset + 1 if arrived else cursor.offset))

    async def _next(self, limit: int, finished: asyncio.Event) -> list[Delivery]:
        offset = (await self.cursor()).offset
        while not (batch := self.bus.fetch(self.topic, offset, limit)) and not finished.is_set():
            await self.bus.wait(0.1)
        return batch

    async def _append(self, path: Path, batch: Sequence[Delivery], offset: int, after: int) -> None:
        data = self._bytes_of(batch)
        # Opened anew for each batch, so that the file can be rotated.
        with path.open("a+b") as file:
            last = os.pread(file.fileno(), 1, max(file.tell() - 1, 0))
            if not self.packing and last not in (b"", b"\n"):
                _write_durably(file, b"\n")
            intent = Cursor(
                offset=offset,
                path_hex=os.fsencode(path.resolve()).hex(),
                length=file.tell(),
                piece_hex=data.hex() if self.packing else None,
                offset_after=after,
            )
            await self._save(intent)
            _write_durably(file, data)
        await self._save(Cursor(offset=after))
        await asyncio.sleep(0)

    async def _to_stream(self, stream: BinaryIO, finished: asyncio.Event) -> None:
        """A pipe cannot be read back, so a crash repeats at most the one line in hand."""

        def write(line: bytes) -> None:
            stream.write(line)
            stream.flush()

        while batch := await self._next(1, finished):
            await asyncio.to_thread(write, self._bytes_of(batch))
            await self._save(Cursor(offset=batch[0].offset + 1))

    def _bytes_of(self, batch: Sequence[Delivery]) -> bytes:
        lines = b"".join(json_line(each.value) for each in batch)
        return self.packing.pack(lines) if self.packing else lines

    async def _save(self, cursor: Cursor) -> None:
        await self.state.apply([Put(f"sink:{self.topic}", cursor.model_dump_json().encode())])


def _write_durably(file: BinaryIO, data: bytes) -> None:
    file.write(data)
    file.flush()
    os.fsync(file.fileno())


def _complete(path: Path, start: int, lines: Sequence[bytes]) -> int:
    """Count the lines that stand at `start`, after finishing one that the file ends within."""
    if not path.is_file():
        return 0
    with path.open("a+b") as file:
        file.seek(start)
        for arrived, line in enumerate(lines):
            found = file.read(len(line))
            if not found or not line.startswith(found):
                return arrived
            if found != line:
                _write_durably(file, line[len(found) :])
    return len(lines)

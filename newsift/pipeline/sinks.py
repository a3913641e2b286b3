"""Copying a topic of the data folder to a file or a pipe, each line once.

A file and SQLite cannot commit together. So the cursor first notes where in the file a batch will
start; after a crash that note tells which lines arrived, and a torn one is completed.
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

from newsift_shared.bus import Delivery
from newsift_shared.bus.sqlite import SqliteBus
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Topic
from newsift_shared.state import Put, State

# Control codes, line separators, and the marks that reorder a line.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
BATCH_LINES = 64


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


@dataclass(frozen=True)
class Sink:
    bus: SqliteBus
    state: State
    topic: Topic
    path: Path | None
    """None is stdout."""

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
            self.path.touch()
            while batch := await self._next(BATCH_LINES, finished):
                await self._append(self.path.resolve(), batch)

    async def recover(self) -> None:
        cursor = await self.cursor()
        if cursor.path_hex is None:
            return
        path = Path(os.fsdecode(bytes.fromhex(cursor.path_hex)))
        batch = self.bus.fetch(self.topic, cursor.offset, BATCH_LINES)
        arrived = _complete(path, cursor.length, [json_line(each.value) for each in batch])
        await self._save(Cursor(offset=batch[arrived - 1].offset + 1 if arrived else cursor.offset))

    async def _next(self, limit: int, finished: asyncio.Event) -> list[Delivery]:
        offset = (await self.cursor()).offset
        while not (batch := self.bus.fetch(self.topic, offset, limit)) and not finished.is_set():
            await self.bus.wait(0.1)
        return batch

    async def _append(self, path: Path, batch: Sequence[Delivery]) -> None:
        # Opened anew for each batch, so that the file can be rotated.
        with path.open("a+b") as file:
            if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
                _write_durably(file, b"\n")
            name = os.fsencode(path).hex()
            await self._save(Cursor(offset=batch[0].offset, path_hex=name, length=file.tell()))
            _write_durably(file, b"".join(json_line(each.value) for each in batch))
        await self._save(Cursor(offset=batch[-1].offset + 1))
        await asyncio.sleep(0)

    async def _to_stream(self, stream: BinaryIO, finished: asyncio.Event) -> None:
        """A pipe cannot be read back, so a crash repeats at most the one line in hand."""

        def write(line: bytes) -> None:
            stream.write(line)
            stream.flush()

        while batch := await self._next(1, finished):
            await asyncio.to_thread(write, json_line(batch[0].value))
            await self._save(Cursor(offset=batch[0].offset + 1))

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

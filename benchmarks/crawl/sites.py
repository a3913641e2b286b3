"""Web servers on loopback that can misbehave in any way, and that note each request."""

import asyncio
import ssl
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple


class Hit(NamedTuple):
    path: str
    headers: dict[str, str]
    at: float


@dataclass(frozen=True)
class Answer:
    body: bytes | str = b""
    status: int = 200
    headers: Mapping[str, str | None] = field(default_factory=dict)
    """Written as Latin-1, so any byte can be sent. None leaves a usual header out."""
    wait: float = 0
    drip: float = 0
    """Seconds between the bytes of the body."""


Route = Answer | Callable[[Hit], Answer]


@dataclass
class Site:
    routes: dict[str, Route] = field(default_factory=dict)
    other: Route = field(default_factory=lambda: Answer(status=404))
    hits: list[Hit] = field(default_factory=list)
    url: str = ""

    @property
    def paths(self) -> list[str]:
        return [hit.path for hit in self.hits]

    async def talk(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while True:
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")
            pairs = (line.partition(": ") for line in lines if line)
            hit = Hit(
                first.split()[1], {name.lower(): value for name, _, value in pairs}, time.time()
            )
            self.hits.append(hit)
            route = self.routes.get(hit.path, self.other)
            await _send(route(hit) if callable(route) else route, writer)


async def _send(answer: Answer, writer: asyncio.StreamWriter) -> None:
    body = answer.body.encode() if isinstance(answer.body, str) else answer.body
    usual = {"Content-Type": "text/html", "Content-Length": str(len(body))}
    lines = "".join(
        f"{k}: {v}\r\n" for k, v in {**usual, **answer.headers}.items() if v is not None
    )
    await asyncio.sleep(answer.wait)
    writer.write(f"HTTP/1.1 {answer.status} Status\r\n{lines}\r\n".encode("latin-1"))
    step = 1 if answer.drip else 65_536
    for start in range(0, len(body), step):
        writer.write(body[start : start + step])
        await writer.drain()
        await asyncio.sleep(answer.drip)


@asynccontextmanager
async def serving(
    site: Site, port: int = 0, tls: ssl.SSLContext | None = None
) -> AsyncIterator[Site]:
    talks: set[asyncio.Task[None]] = set()

    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(OSError, asyncio.IncompleteReadError):
                await site.talk(reader, writer)
        finally:
            writer.close()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        talks.add(task := asyncio.create_task(talk(reader, writer)))
        task.add_done_callback(talks.discard)

    server = await asyncio.start_server(accept, "127.0.0.1", port, ssl=tls)
    site.url = f"http{'s' if tls else ''}://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    try:
        yield site
    finally:
        server.close()
        for task in talks:
            task.cancel()
        await asyncio.gather(*talks, return_exceptions=True)

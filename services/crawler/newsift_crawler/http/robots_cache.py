"""The robots rules of each site: shared through State, with the recent ones kept at hand."""

import json
import time
import zlib
from dataclasses import dataclass, field

from newsift_crawler.http.robots import ROBOTS_LIFETIME, Robots
from newsift_shared.state import Put, State

VERSION = 1
MAX_KEPT_CHARACTERS = 50_000_000
OVERHEAD_CHARACTERS = 500


@dataclass
class RobotsCache:
    state: State
    kept: dict[str, tuple[Robots, float]] = field(default_factory=dict)
    characters: int = 0

    async def find(self, origin: str) -> Robots | None:
        robots, read_at = self.kept.get(origin, (None, 0))
        if robots is None or read_at < time.time() - ROBOTS_LIFETIME:
            (value,) = await self.state.get([f"robots:{origin}"])
            if value is None:
                return None
            _, read_at, fields = json.loads(zlib.decompress(value))
            robots = Robots(*fields)
        self._keep(origin, robots, read_at)
        return robots

    def store(self, origin: str, robots: Robots) -> Put:
        self._keep(origin, robots, time.time())
        value = zlib.compress(json.dumps([VERSION, time.time(), robots]).encode())
        return Put(f"robots:{origin}", value, ROBOTS_LIFETIME)

    def _keep(self, origin: str, robots: Robots, read_at: float) -> None:
        if origin in self.kept:
            self._drop(origin)
        self.kept[origin] = robots, read_at
        self.characters += _weight(robots)
        while self.characters > MAX_KEPT_CHARACTERS:
            self._drop(next(iter(self.kept)))

    def _drop(self, origin: str) -> None:
        self.characters -= _weight(self.kept.pop(origin)[0])


def _weight(robots: Robots) -> int:
    return len(robots.rules) + sum(len(url) + 60 for url in robots.sitemaps) + OVERHEAD_CHARACTERS

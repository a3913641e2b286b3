"""robots.txt (RFC 9309, with Crawl-delay): fetching it, checking URLs with Protego, caching it."""

import json
import re
import time
import zlib
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from protego import Protego
from w3lib.encoding import html_to_unicode

from newsift_crawler.credentials import Access
from newsift_crawler.http.bodies import start_of
from newsift_crawler.http.client import BOT_NAME, Client
from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_shared.dates import DAY
from newsift_shared.state import Put, State
from newsift_shared.urls import as_requested, origin_of

MAX_ROBOTS_BYTES = 512 * 1024
MAX_ROBOTS_REDIRECTS = 5
ROBOTS_SECONDS = 15
ROBOTS_LIFETIME = DAY
# Any longer, and the rules would run out before they could be used.
MAX_CRAWL_DELAY = ROBOTS_LIFETIME / 2
# The number is the version of what is stored. Other versions' entries expire unread within a day.
KEY_PREFIX = "robots2"
# Parsed rules take some twenty times the memory of their text.
MAX_CACHED_CHARACTERS = 1_000_000
OVERHEAD_CHARACTERS = 100
# Protego takes a group for `news` as ours, and passes over one for `newsift/1.0`. It also ignores
# a rule without its first slash, a rule that is a whole URL, and a delay with a unit.
REPAIRS = [
    (re.compile(pattern, re.IGNORECASE | re.MULTILINE), replacement)
    for pattern, replacement in {
        r"#.*": "",
        rf"^(user[- ]?agent[ \t:]++)({BOT_NAME}(?![\w-])|\*).*": r"\1\2",
        rf"^(user[- ]?agent[ \t:]++)(?!{BOT_NAME}$|\*$).+": r"\1other",
        r"^((?:di[sa]{1,3}l+[oa]w|allow)[ \t:]++)(?:https?://[^/\n]*/?|(?=[^/*\s]))": r"\1/",
        r"^crawl[- ]?delay[ \t:]++([0-9.]+).*": r"Crawl-delay: \1",
    }.items()
]

Turn = Callable[[str], AbstractAsyncContextManager[object]]
"""Waits until a URL's host may be asked."""


class Robots:
    """One site's rules, as they apply to newsift."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self._rules = Protego.parse(text)
        self.delay = min(self._rules.crawl_delay(BOT_NAME) or 0, MAX_CRAWL_DELAY)
        self.sitemaps = list(self._rules.sitemaps)

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(origin_of(url) + as_requested(url), BOT_NAME)

    def check(self, url: str) -> None:
        """Raise FetchError if the URL is forbidden."""
        if not self.allows(url):
            raise FetchError("robots", f"{origin_of(url)}/robots.txt forbids it.")


def parse_robots(body: bytes) -> Robots:
    if len(body) > MAX_ROBOTS_BYTES:
        body = body[:MAX_ROBOTS_BYTES].rpartition(b"\n")[0]
    _, text = html_to_unicode("text/plain; charset=utf-8", body)
    text = "\n".join(map(str.strip, text.splitlines()))
    for pattern, replacement in REPAIRS:
        text = pattern.sub(replacement, text)
    return Robots(text)


async def fetch_robots(client: Client, url: str, turn: Turn, access: Access | None) -> Robots:
    """Read the rules for a URL. A file that is missing, or lost among redirects, allows all."""
    found: Robots | str = f"{origin_of(url)}/robots.txt"
    try:
        for _ in range(1 + MAX_ROBOTS_REDIRECTS):
            if isinstance(found, Robots):
                break
            async with turn(found):
                found = await _request(client, found, access.headers_for(found) if access else {})
    except FetchError as error:
        if error.kind in (ErrorKind.UNREACHABLE, ErrorKind.FOR_NOW, ErrorKind.OURS):
            raise
        if error.kind is ErrorKind.PERMANENT and error.reason != "too_large":
            return Robots()
        detail = f"{origin_of(url)}/robots.txt cannot be read. {error}"
        raise FetchError(
            "robots_unavailable", detail, ErrorKind.NO_RULES, error.retry_after
        ) from None
    return found if isinstance(found, Robots) else Robots()


async def _request(client: Client, url: str, headers: dict[str, str]) -> Robots | str:
    async with client.get(
        url, headers, first_bytes=MAX_ROBOTS_BYTES, seconds=ROBOTS_SECONDS
    ) as response:
        return response.location or parse_robots(start_of(response.body, MAX_ROBOTS_BYTES + 1))


@dataclass
class RobotsCache:
    """Each origin's rules: shared through State, with an LRU cache of parsed ones in memory."""

    state: State
    parsed: dict[str, tuple[Robots, float]] = field(default_factory=dict)
    """The rules and when they were fetched, the least recently used first."""
    characters: int = 0

    async def find(self, origin: str) -> Robots | None:
        robots, fetched_at = self.parsed.get(origin, (None, 0))
        if robots is None or fetched_at < time.time() - ROBOTS_LIFETIME:
            (value,) = await self.state.get([f"{KEY_PREFIX}:{origin}"])
            if value is None:
                return None
            fetched_at, text = json.loads(zlib.decompress(value))
            robots = Robots(text)
        self._keep(origin, robots, fetched_at)
        return robots

    def store(self, origin: str, robots: Robots) -> Put:
        """Cache freshly fetched rules, and give the write that shares them."""
        self._keep(origin, robots, time.time())
        value = zlib.compress(json.dumps([time.time(), robots.text]).encode())
        return Put(f"{KEY_PREFIX}:{origin}", value, ROBOTS_LIFETIME)

    def _keep(self, origin: str, robots: Robots, fetched_at: float) -> None:
        if origin in self.parsed:
            self._drop(origin)
        self.parsed[origin] = robots, fetched_at
        self.characters += len(robots.text) + OVERHEAD_CHARACTERS
        while self.characters > MAX_CACHED_CHARACTERS:
            self._drop(next(iter(self.parsed)))

    def _drop(self, origin: str) -> None:
        self.characters -= len(self.parsed.pop(origin)[0].text) + OVERHEAD_CHARACTERS

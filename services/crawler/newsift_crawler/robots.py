"""robots.txt as RFC 9309 has it, with Crawl-delay."""

import re
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from functools import cached_property

from protego import Protego
from w3lib.encoding import html_to_unicode

from newsift_crawler.bodies import start_of
from newsift_crawler.client import BOT_NAME, Client, origin_of
from newsift_crawler.failures import FetchError, Kind
from newsift_shared.settings.general import DAY
from newsift_shared.urls import as_requested

MAX_ROBOTS_BYTES = 512 * 1024
MAX_ROBOTS_REDIRECTS = 5
ROBOTS_SECONDS = 15
ROBOTS_LIFETIME = DAY
# Any longer, and the rules would run out before they could be used.
MAX_CRAWL_DELAY = ROBOTS_LIFETIME / 2
AGENT = re.compile(r"user[- ]?agent\s*:?\s*([\w-]*)(\*?)", re.IGNORECASE)

Turn = Callable[[str], AbstractAsyncContextManager[object]]
"""Waits until a URL's host may be asked."""


class Robots:
    def __init__(self, rules: str = "") -> None:
        self.rules = rules
        """The lines that concern this crawler."""

    @cached_property
    def _parsed(self) -> Protego:
        return Protego.parse(f"User-agent: *\n{self.rules}")

    @property
    def delay(self) -> float:
        return min(self._parsed.crawl_delay(BOT_NAME) or 0, MAX_CRAWL_DELAY)

    @property
    def sitemaps(self) -> list[str]:
        return list(self._parsed.sitemaps)

    def check(self, url: str) -> None:
        if not self._parsed.can_fetch(origin_of(url) + as_requested(url), BOT_NAME):
            raise FetchError("robots", f"{origin_of(url)}/robots.txt forbids it.")


def parse_robots(body: bytes) -> Robots:
    """Keep our own group, or else everyone's. Protego alone takes a group `news` for ours."""
    if len(body) > MAX_ROBOTS_BYTES:
        body = body[:MAX_ROBOTS_BYTES].rpartition(b"\n")[0]
    _, text = html_to_unicode("text/plain; charset=utf-8", body)
    groups: dict[str, list[str]] = {}
    sitemaps: list[str] = []
    agents: set[str] = set()
    naming = False
    for line in filter(None, (line.partition("#")[0].strip() for line in text.splitlines())):
        if agent := AGENT.match(line):
            name = agent[1].lower() or agent[2]
            agents = (agents if naming else set()) | ({name} & {BOT_NAME, "*"})
            naming = True
            groups.setdefault(name, [])
        elif line.lower().startswith("sitemap"):
            sitemaps.append(line)
        elif line.lower().startswith(("allow", "di", "crawl")):
            naming = False
            for name in agents:
                groups[name].append(line)
    return Robots("\n".join([*groups.get(BOT_NAME, groups.get("*", [])), *sitemaps]))


async def fetch_robots(client: Client, url: str, turn: Turn) -> Robots:
    """Read the rules for a URL. A file that is missing, or lost among redirects, allows all."""
    found: Robots | str = f"{origin_of(url)}/robots.txt"
    try:
        for _ in range(1 + MAX_ROBOTS_REDIRECTS):
            if isinstance(found, Robots):
                break
            async with turn(found):
                found = await _request(client, found)
    except FetchError as error:
        if error.kind is Kind.UNREACHABLE or error.kind is Kind.FOR_NOW:
            raise
        if error.kind is Kind.LASTING and error.reason != "too_large":
            return Robots()
        detail = f"{origin_of(url)}/robots.txt cannot be read. {error}"
        raise FetchError("robots_unavailable", detail, Kind.NO_RULES, error.retry_after) from None
    return found if isinstance(found, Robots) else Robots()


async def _request(client: Client, url: str) -> Robots | str:
    async with client.get(url, first_bytes=MAX_ROBOTS_BYTES, seconds=ROBOTS_SECONDS) as reply:
        return reply.location or parse_robots(start_of(reply.body, MAX_ROBOTS_BYTES + 1))

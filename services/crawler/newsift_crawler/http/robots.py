"""robots.txt as RFC 9309 has it, with Crawl-delay."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple

from w3lib.encoding import html_to_unicode

from newsift_crawler.http.bodies import start_of
from newsift_crawler.http.client import BOT_NAME, Client, origin_of
from newsift_crawler.http.errors import ErrorKind, FetchError
from newsift_shared.dates import DAY
from newsift_shared.urls import as_requested, escaped

MAX_ROBOTS_BYTES = 512 * 1024
MAX_ROBOTS_REDIRECTS = 5
ROBOTS_SECONDS = 15
ROBOTS_LIFETIME = DAY
# Any longer, and the rules would run out before they could be used.
MAX_CRAWL_DELAY = ROBOTS_LIFETIME / 2
LINE = re.compile(
    r"\s*(?:(?P<agent>user[- ]?agent)|(?P<allow>allow)|(?P<forbid>di[sa]{1,3}l+[oa]w)"
    r"|(?P<delay>crawl[- ]?delay)|(?P<sitemap>site-?map))\b\s*:?",
    re.IGNORECASE,
)
SIGNS = {"allow": "+", "forbid": "-"}
SECONDS = re.compile(r"[0-9]+(?:\.[0-9]+)?|\.[0-9]+")

Turn = Callable[[str], AbstractAsyncContextManager[object]]
"""Waits until a URL's host may be asked."""


class Robots(NamedTuple):
    """Rules stay one string, so that those of many thousands of hosts fit in memory."""

    rules: str = ""
    """A line for each, strongest first: + to allow or - to forbid, then the pattern."""
    delay: float = 0
    sitemaps: Sequence[str] = ()

    def check(self, url: str) -> None:
        path = as_requested(url).replace("*", "%2A").replace("$", "%24")
        rule = next((rule for rule in self.rules.split() if _matches(rule[1:], path)), "+")
        if rule.startswith("-"):
            raise FetchError("robots", f"{origin_of(url)}/robots.txt forbids it.")


def _matches(pattern: str, path: str) -> bool:
    """Search piece by piece, since a regular expression could backtrack for hours."""
    if "*" not in pattern:
        return f"{path}$".startswith(pattern)
    first, *pieces = pattern.split("*")
    if not path.startswith(first):
        return False
    path, position = f"{path}$", len(first)
    for piece in pieces:
        if (found := path.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return True


def parse_robots(body: bytes) -> Robots:
    """Keep the groups that name us, or else those for everyone."""
    if len(body) > MAX_ROBOTS_BYTES:
        body = body[:MAX_ROBOTS_BYTES].rpartition(b"\n")[0]
    _, text = html_to_unicode("text/plain; charset=utf-8", body)
    groups: dict[str, list[tuple[str, str]]] = {}
    sitemaps: list[str] = []
    agents: set[str] = set()
    naming = False
    for line in filter(None, map(LINE.match, text.splitlines())):
        field, value = str(line.lastgroup), line.string[line.end() :].partition("#")[0].strip()
        if field == "agent":
            name = re.split(r"[^\w-]", value.lower())[0] or value[:1]
            agents = (agents if naming else set()) | ({name} & {BOT_NAME, "*"})
            naming = True
            groups.setdefault(name, [])
        elif field == "sitemap":
            sitemaps.append(value)
        else:
            naming = False
            for name in agents:
                groups[name].append((field, value))
    ours = groups.get(BOT_NAME, groups.get("*", []))
    rules = {SIGNS[field] + _pattern(value) for field, value in ours if value and field in SIGNS}
    delays = [SECONDS.match(value) for field, value in ours if field == "delay"]
    delay = max((float(found[0]) for found in delays if found), default=0)
    # The longest pattern wins, and + sorts before -.
    strongest_first = sorted(rules, key=lambda rule: (-len(rule), rule))
    return Robots("\n".join(strongest_first), min(delay, MAX_CRAWL_DELAY), sitemaps)


def _pattern(written: str) -> str:
    """Forgive a whole URL, or a missing first slash. Only a final $ marks the end."""
    path = re.sub("^https?://[^/]*", "", written)
    path = path if path.startswith(("/", "*")) else f"/{path}"
    return re.sub(r"\$(?!$)", "%24", escaped(path))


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
        if error.kind is ErrorKind.UNREACHABLE or error.kind is ErrorKind.FOR_NOW:
            raise
        if error.kind is ErrorKind.PERMANENT and error.reason != "too_large":
            return Robots()
        detail = f"{origin_of(url)}/robots.txt cannot be read. {error}"
        raise FetchError(
            "robots_unavailable", detail, ErrorKind.NO_RULES, error.retry_after
        ) from None
    return found if isinstance(found, Robots) else Robots()


async def _request(client: Client, url: str) -> Robots | str:
    async with client.get(url, first_bytes=MAX_ROBOTS_BYTES, seconds=ROBOTS_SECONDS) as response:
        return response.location or parse_robots(start_of(response.body, MAX_ROBOTS_BYTES + 1))

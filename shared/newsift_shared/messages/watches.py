"""The `watches` part of a feed record."""

from collections.abc import Iterable

from pydantic import BaseModel


class WatchMatch(BaseModel):
    """A watch that wants the article, with the evidence."""

    name: str
    terms: list[str] = []
    """Those of its terms that the article holds."""
    score: float | None = None
    """How near the article is to its `about`. Null unless that matched."""


def watch_headers(matches: Iterable[WatchMatch]) -> tuple[tuple[str, bytes], ...]:
    """Give a Kafka header for each match, so that a consumer can route without parsing."""
    return tuple(("watch", match.name.encode()) for match in matches)


def watch_key(name: str) -> str:
    """Give what identifies a watch. Letter case and spacing do not."""
    return " ".join(name.split()).casefold()


def has_watch(matches: Iterable[WatchMatch], name: str | None) -> bool:
    """Say whether this watch is among the matches. Without a name, every record passes."""
    return name is None or watch_key(name) in (watch_key(match.name) for match in matches)

"""newsift turns a stream of URLs into a clean feed of news events."""

from importlib import import_module
from typing import TYPE_CHECKING

from newsift.api import feed, updates
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import FeedRecord, Update

if TYPE_CHECKING:
    from newsift.sifter import Sifter, SiftResult

__all__ = ["FeedRecord", "NewsiftError", "SiftResult", "Sifter", "Update", "feed", "updates"]


def __getattr__(name: str) -> object:
    """Import the stages only for a Sifter, so that commands and readers start quickly."""
    if name in ("Sifter", "SiftResult"):
        return getattr(import_module("newsift.sifter"), name)
    raise AttributeError(f"module 'newsift' has no attribute {name!r}")

"""newsift turns a stream of URLs into a clean feed of news events."""

from newsift.api import feed, updates
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import FeedRecord, Update

__all__ = ["FeedRecord", "NewsiftError", "Update", "feed", "updates"]

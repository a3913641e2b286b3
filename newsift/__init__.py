"""newsift turns a stream of URLs into a clean feed of news events."""

from newsift.api import feed
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import FeedRecord

__all__ = ["FeedRecord", "NewsiftError", "feed"]

"""What goes to a worker and comes back. These are plain values, so a worker needs no pydantic."""

import struct
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

HEADER = struct.Struct("!Q")
"""The size of a pickled answer, which it follows."""


class RawPage(NamedTuple):
    """A page or a row, with what its feed item or its other columns say."""

    url: str | None
    fetched_at: datetime
    content_type: str | None = None
    body: bytes | None = None
    later_pages: tuple[bytes, ...] = ()
    text: str | None = None
    title: str | None = None
    description: str | None = None
    published_at: str | None = None
    modified_at: str | None = None
    content: str | None = None
    language: str | None = None
    from_file: bool = False
    wants_markdown: bool = False


@dataclass
class Draft:
    """What has been read so far. After a refusal it still tells the title."""

    title: str | None = None
    description: str | None = None
    text: str = ""
    markdown: str | None = None
    truncated: bool = False
    language: str | None = None
    """Set only where it is plain. The parent process has a model for the rest."""
    authors: list[str] = field(default_factory=list)
    published_at: str | None = None
    modified_at: str | None = None
    canonical_url: str | None = None
    site_name: str | None = None
    image_url: str | None = None
    features: dict[str, Any] = field(default_factory=dict)
    refusal: tuple[str, str] | None = None
    """The reason and the detail."""

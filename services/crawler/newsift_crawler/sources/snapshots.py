"""What is stored of a polled listing between polls: its links' ids, children and validators."""

import time
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal

import httpx2
from pydantic import Field

from newsift_crawler.listings.links import ListingKind
from newsift_shared.dates import DAY, read_date
from newsift_shared.messages import PackedBytes, Value
from newsift_shared.settings import Settings
from newsift_shared.state import Put

ID_BYTES = 16
MAX_VALIDATOR_CHARACTERS = 500
# Some servers go on answering 304 after a change, so now and then a request is unconditional.
POLLS_BETWEEN_FULL_READS = 12


class ListingSnapshot(Value):
    version: Literal[1] = 1
    basis: str = ""
    """What the links were chosen under. With another, this snapshot does not count."""
    conditions: dict[str, str] = Field({})
    read_at: float = 0
    checked_at: float = 0
    changed_at: float = 0
    renewed_at: float = 0
    stamp: str | None = None
    fresh: PackedBytes = b""
    stale: PackedBytes = b""
    children: list[tuple[str, str | None]] = Field([])
    """The URL and the lastmod of each listing that it names."""
    kind: ListingKind = "feed"

    def headers(self, settings: Settings) -> dict[str, str]:
        trusted_for = POLLS_BETWEEN_FULL_READS * settings.max_poll_interval
        return self.conditions if 0 <= time.time() - self.read_at < trusted_for else {}

    def is_due(self, stamp: str | None, settings: Settings) -> bool:
        """Tell whether to fetch a child sitemap: less often, the longer it has stayed the same."""
        quiet_for = self.checked_at - self.changed_at
        rest = min(max(quiet_for, settings.max_poll_interval), DAY, settings.remember * DAY / 4)
        return stamp != self.stamp or not 0 <= time.time() - self.checked_at <= rest

    def put(self, job_id: str, settings: Settings) -> Put:
        lifetime = settings.remember * DAY + 2 * settings.max_poll_interval
        return Put(snapshot_key(job_id), self.model_dump_json().encode(), lifetime)


def snapshot_key(job_id: str) -> str:
    return f"reading:{job_id}"


def pack_ids(ids: Iterable[str]) -> bytes:
    return bytes.fromhex("".join(ids))


def unpack_ids(packed: bytes) -> list[str]:
    return packed.hex(" ", ID_BYTES).split()


def conditions_from(headers: httpx2.Headers) -> dict[str, str]:
    """Give the header of the next conditional request: the ETag, or else Last-Modified.

    Given both, many servers go by the date alone, and that misses a change within its second.
    """
    etag, modified = headers.get("etag", ""), headers.get("last-modified", "")
    if _sendable(etag):
        return {"If-None-Match": etag}
    changed, sent = read_date(modified), read_date(headers.get("date", ""))
    if not _sendable(modified) or not isinstance(changed, datetime):
        return {}
    latest = sent if isinstance(sent, datetime) else datetime.now(changed.tzinfo)
    return {"If-Modified-Since": modified} if changed <= latest - timedelta(seconds=1) else {}


def _sendable(value: str) -> bool:
    return 0 < len(value) <= MAX_VALIDATOR_CHARACTERS and value.isascii() and value.isprintable()

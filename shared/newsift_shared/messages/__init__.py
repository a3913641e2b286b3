"""The message of each topic. A field may be added with a default; all else is a new version."""

import base64
import hashlib
import json
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

from isal import isal_zlib
from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    PlainSerializer,
)

from newsift_shared import limits
from newsift_shared.messages.enrichment import Enrichment
from newsift_shared.messages.page_features import PageFeatures
from newsift_shared.messages.watches import WatchMatch
from newsift_shared.redaction import redact, redact_source, redact_url
from newsift_shared.urls import without_login


def _pack(data: bytes) -> str:
    return base64.b64encode(isal_zlib.compress(data, 1)).decode()


def _unpack(value: object) -> object:
    if not isinstance(value, str):
        return value
    inflater = isal_zlib.decompressobj()
    try:
        data = inflater.decompress(base64.b64decode(value), limits.MAX_DEAD_LETTER_BYTES)
    except isal_zlib.error as error:
        raise ValueError(f"not deflated data: {error}") from None
    if not inflater.eof:
        raise ValueError("cut off, or too large once inflated")
    return data


PackedBytes = Annotated[bytes, BeforeValidator(_unpack), PlainSerializer(_pack, when_used="json")]
"""Bytes that are deflated and then base64-encoded in JSON."""


class Topic(StrEnum):
    URLS = "urls"
    PAGES = "pages"
    ARTICLES = "articles"
    RELEVANT = "relevant"
    FEED = "feed"
    UPDATES = "updates"
    REJECTED = "rejected"
    DEAD_LETTER = "dead-letter"
    BACKFILL = "backfill"


def now() -> datetime:
    return datetime.now(UTC)


def short_digest(value: object, size: int) -> str:
    """Give a hash of so many bytes, as text, of anything that JSON can hold."""
    digest = hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=size)
    return base64.b64encode(digest.digest()).decode()


def _small(metadata: dict[str, JsonValue]) -> dict[str, JsonValue]:
    if len(json.dumps(metadata, ensure_ascii=False).encode()) > limits.MAX_METADATA_BYTES:
        raise ValueError(f"metadata is larger than {limits.MAX_METADATA_BYTES} bytes")
    return metadata


RawUrl = Annotated[str, Field(max_length=limits.MAX_URL_CHARACTERS)]
# Whatever the input was, these types keep its logins and keys out of every record.
Url = Annotated[RawUrl, AfterValidator(redact_url)]
SourceName = Annotated[RawUrl, AfterValidator(redact_source)]
# A picture's URL is often signed, for all to see, and useless without that.
PublicUrl = Annotated[RawUrl, AfterValidator(without_login)]
MaybeUrl = Annotated[str, AfterValidator(redact_url)]
Redacted = Annotated[str, AfterValidator(redact)]
Tag = Annotated[str, Field(max_length=limits.MAX_TAG_CHARACTERS)]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    def replace(self, **changes: object) -> Self:
        """Give a copy with these fields changed. They are not validated."""
        return self.model_copy(update=changes)


class Message(Value):
    schema_version: Literal[1] = 1

    def encode(self) -> bytes:
        return self.model_dump_json().encode()


class Origin(Value):
    """Where the user's input came from."""

    submitted_url: Url | None = None
    source: SourceName | None = None
    tags: list[Tag] = Field([], max_length=limits.MAX_TAGS)
    metadata: Annotated[dict[str, JsonValue], AfterValidator(_small)] = {}

    def replace(self, **changes: object) -> Self:
        """Give a copy with these fields changed, and their URLs redacted."""
        return self.model_validate({**vars(self), **changes})

    @property
    def key(self) -> str:
        """Give what tells one source or submitter from another. A bare URL has nothing."""
        parts = [self.source, sorted({*self.tags}), self.metadata]
        return short_digest(parts, 6) if any(parts) else ""


class Hints(Value):
    """What a feed item or a table row says about an article."""

    title: str | None = None
    description: str | None = None
    authors: list[str] = []
    published_at: str | None = None
    """An ISO 8601 date, or a time with its zone."""
    modified_at: str | None = None
    language: str | None = None
    content: str | None = None
    """The article's whole HTML, where a feed carries it."""


class UrlRequest(Message):
    """On `urls`: an article, feed, sitemap or home page to fetch once."""

    url: RawUrl
    """May hold a login or a key. Before newsift publishes such a request, it seals it."""
    origin: Origin = Origin()
    hints: Hints = Hints()
    discovered: bool = False
    """Found in a feed, sitemap or home page, so the age limit applies."""
    backfill: bool = False
    """Part of a bulk list, which yields to live work."""
    replay: bool = False
    """Goes past the seen mark."""
    depth: int = 0
    """For a sitemap's link, which may be a sitemap itself: how many listings led to it."""
    listed_in: str | None = None
    """A digest of the listing that named it, since a source may have several."""
    sealed: str | None = None
    """The id under which State holds the URL's login and keys, in place of this message."""


class Page(Message):
    """On `pages`: HTML in `body`, or a table row's `text`."""

    id: str
    url: Url | None = None
    origin: Origin = Origin()
    hints: Hints = Hints()
    fetched_at: AwareDatetime | None = None
    content_type: str | None = None
    body: PackedBytes | None = None
    later_pages: list[PackedBytes] = []
    """The HTML of pages two and on, for an article that is spread over several."""
    text: str | None = None
    truncated: bool = False
    """Part of the article is known to be missing from this copy."""
    discovered: bool = False
    from_file: bool = False
    replay: bool = False
    refetch: bool = False
    """Fetched once more, to see whether it has changed."""


class Relevance(Value):
    score: float
    threshold: float
    kind: str
    model: str
    decided_by: Literal["model", "person"] = "model"
    """`person` if it was forwarded from the review page. The score is still the model's."""


class Content(Message):
    """The fields that an article keeps all the way to the feed."""

    id: str
    url: Url | None = None
    canonical_url: Url | None = None
    """This, `site_name`, `image_url` and `modified_at` are as the page declares them."""
    site: str | None = None
    site_name: str | None = None
    image_url: PublicUrl | None = None
    title: str | None = None
    description: str | None = None
    text: str
    language: str | None = None
    authors: list[str] = []
    published_at: str | None = None
    """A time in UTC, or a bare date when the page gives no time."""
    modified_at: str | None = None
    fetched_at: AwareDatetime | None = None
    word_count: int = 0
    truncated: bool = False
    origin: Origin = Origin()
    page: PageFeatures = PageFeatures()


class Article(Content):
    """On `articles`, and with its `relevance` on `relevant`."""

    relevance: Relevance | None = None
    canonical_id: str | None = None
    """The id of the page's canonical link, where that is believed and differs from `id`."""
    markdown: str | None = None
    """Under `--text-format markdown`, what takes the place of `text` in the feed."""
    revises: bool = False
    """An earlier version of this page was forwarded, so this one can only go to `updates`."""

    def formatted(self) -> Self:
        """Give the article as it is sent on. Judge it and look for its copies before this."""
        return self.replace(text=self.markdown or self.text, markdown=None)


class FeedRecord(Content):
    """On `feed`: a page that reports a new event."""

    relevance: Relevance
    enrichment: Enrichment
    watches: list[WatchMatch] = []


def _absent(value: object) -> bool:
    return value is None


class Update(Message):
    """On `updates`: news of the article that the feed has under this id.

    The crawler also sends `listed` on `relevant`, under a link's id, for the enricher to decide on.
    """

    kind: Literal["revised", "listed"]
    id: str
    revision: int | None = Field(None, exclude_if=_absent)
    """For `revised`: counts up from 2, as the feed's record is the first."""
    article: FeedRecord | None = Field(None, exclude_if=_absent)
    """For `revised`: the whole record, which takes the place of any lower revision."""
    origin: Origin | None = Field(None, exclude_if=_absent)
    """For `listed`: a further source or submission that named the article or a copy of it."""


class Rejected(Message):
    """On `rejected`: an input that was turned away, and why."""

    id: str
    url: MaybeUrl | None = None
    title: str | None = None
    origin: Origin = Origin()
    stage: str
    reason: str
    detail: Redacted | None = None
    score: float | None = None
    duplicate_of: str | None = None
    rejected_at: AwareDatetime = Field(default_factory=now)
    article: Article | None = None
    """Kept for a replay, if the page gave a sound one."""
    fetched: bool = False
    """The crawler brought the page, so a replay may fetch it again."""


class DeadLetter(Message):
    """On `dead-letter`: a message that newsift failed on, whole, to be replayed onto `topic`."""

    id: str
    url: MaybeUrl | None = None
    stage: str
    topic: Topic
    error: Redacted
    failed_at: AwareDatetime = Field(default_factory=now)
    payload: PackedBytes


def rejection(subject: Page | Content, stage: str, reason: str, **more: Any) -> Rejected:
    """Build the Rejected record for a page or an article."""
    title = subject.hints.title if isinstance(subject, Page) else subject.title
    if isinstance(subject, Article) and (stage == "enricher" or reason == "stale"):
        # The text itself is sound, and a replay may need it.
        more.setdefault("article", subject)
    return Rejected(
        id=subject.id,
        url=subject.url,
        title=title and title[: limits.MAX_TITLE_CHARACTERS],
        origin=subject.origin,
        stage=stage,
        reason=reason,
        fetched=isinstance(subject, Page) and not subject.from_file,
        **more,
    )

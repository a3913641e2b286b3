"""The `enrichment` part of a feed record. Null means switched off, not known, or failed."""

from pydantic import BaseModel, ConfigDict


class Label(BaseModel):
    label: str
    score: float


class Tone(BaseModel):
    headline: Label | None = None
    summary: Label | None = None


class BiasSpan(BaseModel):
    """A sentence of `text`, in characters; `end` is exclusive."""

    start: int
    end: int
    types: list[str]
    score: float


class Entity(BaseModel):
    text: str
    type: str
    count: int | None = None
    """Its mentions in the title and the text, in all their forms."""
    salience: float | None = None
    """From 0 to 1: how much the article is about it."""


class Story(BaseModel):
    id: str
    first: bool


class TopicCluster(BaseModel):
    id: int
    words: list[str]


class Chunk(BaseModel):
    """A part of `text`, in characters; `end` is exclusive."""

    start: int
    end: int
    embedding: list[float] | None = None


class Enrichment(BaseModel):
    """Enrichments from plug-ins appear as further fields."""

    model_config = ConfigDict(extra="allow")

    summary: str | None = None
    category: Label | None = None
    sentiment: Tone | None = None
    emotion: Tone | None = None
    bias: list[BiasSpan] | None = None
    entities: list[Entity] | None = None
    keywords: list[str] | None = None
    story: Story | None = None
    topic: TopicCluster | None = None
    likely_author: Label | None = None
    chunks: list[Chunk] | None = None
    embedding: list[float] | None = None

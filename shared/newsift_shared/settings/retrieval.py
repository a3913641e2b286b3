"""Settings of the enricher that shape the feed for an LLM pipeline."""

from pydantic import BaseModel, Field


class RetrievalSettings(BaseModel):
    only_watched: bool = Field(
        False, description="Reject articles that no watch wants, as unwatched, before enriching."
    )
    chunk_tokens: int | None = Field(
        None, ge=8, description="Split each text into chunks of at most this many tokens."
    )
    embedding_model: str | None = Field(
        None, description="A sentence-transformers model or folder that embeds articles and chunks."
    )

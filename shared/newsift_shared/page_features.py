"""What the markup says about a page, beside its text."""

from pydantic import BaseModel, ConfigDict


class PageFeatures(BaseModel):
    """Every field is null for an article that came as a row, without HTML."""

    model_config = ConfigDict(frozen=True)

    meta_title: str | None = None
    h1: str | None = None
    og_type: str | None = None
    schema_types: list[str] | None = None
    text_html_ratio: float | None = None
    paragraphs: int | None = None
    links: int | None = None
    weekday: int | None = None
    """Of the publication date; Monday is 0."""
    date_source: str | None = None

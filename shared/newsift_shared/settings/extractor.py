"""Settings of the extractor."""

from typing import Literal

from pydantic import BaseModel, Field


class ExtractorSettings(BaseModel):
    extract_workers: int | None = Field(
        None,
        ge=1,
        le=256,
        description="Extraction processes. Unset, one per core, up to 8.",
    )
    extract_timeout: float = Field(
        10, gt=0, le=3_600, description="Seconds of processor time that one page may take."
    )
    text_format: Literal["text", "markdown"] = Field(
        "text", description="`text`, or `markdown` to keep headings, lists and tables in `text`."
    )

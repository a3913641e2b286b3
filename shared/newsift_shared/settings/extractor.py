"""Settings of the extractor."""

from pydantic import BaseModel


class ExtractorSettings(BaseModel):
    pass

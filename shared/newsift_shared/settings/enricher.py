"""Settings of the enricher."""

from pydantic import BaseModel


class EnricherSettings(BaseModel):
    pass

"""Settings of the review."""

from pydantic import BaseModel


class ReviewSettings(BaseModel):
    pass

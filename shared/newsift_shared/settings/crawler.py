"""Settings of the crawler."""

from pydantic import BaseModel


class CrawlerSettings(BaseModel):
    pass

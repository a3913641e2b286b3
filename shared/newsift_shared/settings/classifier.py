"""Settings of the classifier."""

from pydantic import BaseModel


class ClassifierSettings(BaseModel):
    pass

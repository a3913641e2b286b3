"""Settings of the enricher."""

from typing import Annotated

from pydantic import Field

from newsift_shared.settings.classifier import Languages
from newsift_shared.settings.general import CommaSeparated
from newsift_shared.settings.retrieval import RetrievalSettings


class EnricherSettings(RetrievalSettings):
    skip_enrichments: Annotated[list[str], CommaSeparated] = Field(
        [], description="Enrichments to switch off, such as bias,entities; or all."
    )
    max_per_story: int | None = Field(
        None, ge=1, description="Reject a story's reports after this many, as same_story."
    )
    story_window: float = Field(
        3,
        ge=0.01,
        le=36_500,
        description="Days from a story's first report within which others can join it.",
    )
    bias_threshold: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="The least score at which a sentence is flagged. Unset, the model's own: "
        "0.5 for the shipped one, and 0.35 for one that you trained.",
    )
    summary_model: str | None = Field(
        None, description="Hugging Face model or folder that writes abstractive summaries."
    )
    sentiment_model: str | None = Field(
        None, description="Hugging Face text classifier or folder to use for sentiment."
    )
    emotion_model: str | None = Field(
        None, description="Hugging Face text classifier or folder to use for emotion."
    )
    entities_model: str | None = Field(
        None, description="Hugging Face token classifier or folder to use for entities."
    )
    model_languages: Languages = Field(
        ["en"], description="Languages that the Hugging Face models you name know; en by default."
    )

"""Settings of the review page."""

from typing import Annotated

from pydantic import BaseModel, Field, SecretStr

from newsift_shared.settings.general import CommaSeparated


class ReviewSettings(BaseModel):
    review_host: str = Field(
        "127.0.0.1", description="Address of the review page. Off loopback, it needs a token."
    )
    review_names: Annotated[list[str], CommaSeparated] = Field(
        [], description="Host names by which the page is reached, such as a proxy's. Needs a token."
    )
    review_token: SecretStr | None = Field(
        None, min_length=16, description="Secret that opens the review page; 16 characters or more."
    )

"""Settings of the classifier."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from newsift_shared.settings.general import CommaSeparated

KINDS = (
    "news",
    "release",
    "analysis",
    "opinion",
    "evergreen",
    "commercial",
    "hub",
    "media",
    "forum",
)
"""What a page can be, as given in `relevance.kind`."""


def _kind(name: str) -> str:
    if name.lower() not in KINDS:
        raise ValueError(f"{name!r} is not one of {', '.join(KINDS)}")
    return name.lower()


def _language(tag: str) -> str:
    code = re.fullmatch(r"([a-z]{2,3})([-_]\w+)?", tag.lower())
    if not code:
        raise ValueError(f"{tag!r} is not a language code such as en or de")
    return code[1]


Languages = Annotated[list[Annotated[str, AfterValidator(_language)]], CommaSeparated]


class ClassifierSettings(BaseModel):
    max_false_positive_rate: float = Field(
        0.01,
        gt=0,
        lt=1,
        description="The share of non-news pages that may pass. This sets the threshold.",
    )
    reject_kinds: Annotated[list[Annotated[str, AfterValidator(_kind)]], CommaSeparated] = Field(
        [], description="Kinds of page to reject whatever they score, such as release,analysis."
    )
    languages: Languages = Field(
        [], description="Forward only these languages, such as en,de. Unset, all are judged."
    )

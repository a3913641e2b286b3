"""What an enrichment is. The built-in ones and plug-ins have the same shape."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from newsift_enricher.reading import Reading
from newsift_shared.settings import Settings

ENGLISH = ("en",)


@dataclass(frozen=True)
class Step:
    run: Callable[[Reading], object]
    """Gives the field's value: a pydantic model, anything that JSON can hold, or None."""
    languages: Collection[str] | None = ENGLISH
    """An article in another language gets null. None stands for any language."""
    version: str = "1"


Loader = Callable[[Settings], Step | None]
"""Called once at start-up. None leaves the field null, as for a model not yet trained."""

"""What an enrichment is. The built-in ones and plug-ins have the same shape."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from newsift_enricher.reading import Reading
from newsift_shared.settings import Settings
from newsift_shared.state import Transaction

ENGLISH = ("en",)


@dataclass(frozen=True)
class Step:
    run: Callable[[Reading], object]
    """Gives the field's value: a pydantic model, anything that JSON can hold, None or a Pending."""
    languages: Collection[str] | None = ENGLISH
    """An article in another language gets null. None stands for any language."""
    version: str = "1"

    def accepts(self, language: str | None) -> bool:
        return self.languages is None or language in self.languages


def by_language(steps: Sequence[Step]) -> Step:
    """Give each article to the first step that knows its language."""

    def run(reading: Reading) -> object:
        return next(step for step in steps if step.accepts(reading.content.language)).run(reading)

    known = [step.languages for step in steps if step.languages is not None]
    languages = set().union(*known) if len(known) == len(steps) else None
    return Step(run, languages, steps[0].version)


Loader = Callable[[Settings], Step | None]
"""Called once at start-up. None leaves the field null, as for a model not yet trained."""


class Pending(ABC):
    """What a step gives when its field depends on earlier articles, as a story's id does.

    It is resolved in the transaction that claims the article, so each article counts once.
    """

    @abstractmethod
    async def resolve(self, article_id: str, transaction: Transaction) -> object:
        """Give the field's value, or raise Suppressed. This may be called several times."""


@dataclass
class Suppressed(Exception):
    """Raised by `Pending.resolve` to reject the article, with this reason."""

    reason: str
    detail: str

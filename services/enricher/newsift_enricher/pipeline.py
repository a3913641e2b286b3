"""Runs the enrichments on an article. One that fails leaves its field null."""

import json
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import entry_points
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic_core import to_jsonable_python

from newsift_enricher.reading import Reading
from newsift_enricher.step import Loader, Pending, Step, Suppressed
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import Content
from newsift_shared.messages.enrichment import Enrichment
from newsift_shared.messages.watches import WatchMatch
from newsift_shared.settings import Settings
from newsift_shared.state import Transaction

if TYPE_CHECKING:
    from newsift_enricher.watches.matching import Watchlist

log = logging.getLogger(__name__)

ENTRY_POINTS = "newsift.enrichments"
# With the longest text, a record then stays under Kafka's default limit.
MAX_FIELD_BYTES = 32_768

# Each field's loader, imported only if the field is switched on.
BUILT_IN = {
    "summary": "summary:load",
    "category": "category:load",
    "sentiment": "tone:load_sentiment",
    "emotion": "tone:load_emotion",
    "bias": "bias:load",
    "entities": "entities:load",
    "keywords": "keywords:load",
    "story": "story:load",
    "topic": "topic:load",
    "likely_author": "author:load",
    "chunks": "chunks:load",
    "embedding": "embedding:load",
}
# Each is off until its own setting asks for it, and its size is seen to with the whole record's.
FOR_RETRIEVAL = {"chunks", "embedding"}
# Settings that would silently do nothing without an enrichment.
NEEDED_BY = {"max_per_story": "story"}


class Enriched(NamedTuple):
    enrichment: Enrichment
    """The fields in `pending` are null until `resolve` gives their values."""
    failed: list[str]
    pending: dict[str, Pending]


class Unwatched(Pending):
    """Has the claim reject the article, unless that finds it to be a copy or a revision."""

    async def resolve(self, article_id: str, transaction: Transaction) -> object:
        raise Suppressed("unwatched", "No watch wants it, and --only-watched is set.")


@dataclass(frozen=True)
class Enricher:
    steps: dict[str, Step | None]
    only_watched: bool = False

    @property
    def versions(self) -> dict[str, str]:
        return {name: step.version for name, step in self.steps.items() if step}

    def enrich(self, content: Content) -> Enriched:
        """The result depends on this article alone. Several threads may call this at once."""
        return self._enrich(Reading(content))

    def enrich_watched(
        self, content: Content, watchlist: "Watchlist"
    ) -> tuple[Enriched, list[WatchMatch]]:
        """Also give the article's watches. Both use one reading, so nothing is encoded twice."""
        matches = watchlist.match(reading := Reading(content))
        if self.only_watched and not matches:
            return Enriched(Enrichment(), [], {"watches": Unwatched()}), []
        return self._enrich(reading), matches

    def _enrich(self, reading: Reading) -> Enriched:
        content = reading.content
        fields: dict[str, Any] = dict.fromkeys(self.steps)
        failed, pending = [], {}
        for name, step in self.steps.items():
            if step and step.accepts(content.language):
                try:
                    if isinstance(value := step.run(reading), Pending):
                        pending[name] = value
                    else:
                        fields[name] = _as_json(value, bounded=name not in FOR_RETRIEVAL)
                except Exception:
                    log.exception("The enrichment %s failed on the article %s", name, content.id)
                    failed.append(name)
        return Enriched(Enrichment(**fields), failed, pending)


async def resolve(
    pending: Mapping[str, Pending], article_id: str, transaction: Transaction
) -> dict[str, Any]:
    """Give the values of an article's pending fields, as JSON holds them."""
    return {
        name: _as_json(await each.resolve(article_id, transaction))
        for name, each in pending.items()
    }


def with_fields(enrichment: Enrichment, fields: Mapping[str, Any]) -> Enrichment:
    return Enrichment(**{**dict(enrichment), **fields})


def _as_json(value: object, bounded: bool = True) -> object:
    """Fail here, for one field, rather than later for the whole record."""
    written = json.dumps(to_jsonable_python(value), ensure_ascii=False, allow_nan=False).encode()
    if bounded and len(written) > MAX_FIELD_BYTES:
        raise ValueError(f"its value is larger than {MAX_FIELD_BYTES} bytes")
    return json.loads(written)


def load_enricher(settings: Settings) -> Enricher:
    plugins = {point.name: point for point in entry_points(group=ENTRY_POINTS)}
    for name in plugins.keys() & BUILT_IN.keys():
        raise NewsiftError(f"The plug-in {plugins[name].value} takes the built-in name {name}.")
    names = [*BUILT_IN, *sorted(plugins)]
    skipped = _skipped(names, settings)
    steps: dict[str, Step | None] = dict.fromkeys(names)
    for name in (name for name in names if name not in skipped):
        if name in BUILT_IN:
            steps[name] = built_in_loader(name)(settings)
            continue
        try:
            steps[name] = plugins[name].load()(settings)
            if not isinstance(steps[name], Step | None):
                raise TypeError("its loader must give a Step or None")
        except Exception as error:
            raise NewsiftError(
                f"The plug-in {name} could not start ({type(error).__name__}: {error}). "
                f"Mend it, or pass --skip-enrichments {name}."
            ) from error
    return Enricher(steps, settings.only_watched)


def built_in_loader(name: str) -> Loader:
    module, function = BUILT_IN[name].split(":")
    loader: Loader = getattr(import_module(f"newsift_enricher.enrichments.{module}"), function)
    return loader


def _skipped(names: list[str], settings: Settings) -> set[str]:
    # `newsift train` calls two of the fields by other names.
    spellings = {"topics": "topic", "author": "likely_author"} | {n.lower(): n for n in names}
    asked = {name.lower() for name in settings.skip_enrichments}
    for name in sorted(asked - spellings.keys() - {"all"}):
        raise NewsiftError(f"There is no enrichment {name!r}. Choose from: {', '.join(names)}.")
    skipped = {spellings[name] for name in asked - {"all"}}
    skipped |= set(names) - FOR_RETRIEVAL if "all" in asked else set()
    for setting, name in NEEDED_BY.items():
        if name in skipped and getattr(settings, setting):
            flag = f"--{setting.replace('_', '-')}"
            raise NewsiftError(f"{flag} needs the {name} enrichment, which is switched off.")
    return skipped

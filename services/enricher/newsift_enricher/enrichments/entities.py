"""The `entities` field: the people, organisations and places of the whole article."""

from functools import partial

from newsift_enricher.nlp import hub_models
from newsift_enricher.nlp.names import TYPES, find_names
from newsift_enricher.nlp.tagging import Tagger, load_tagger
from newsift_enricher.reading import Reading
from newsift_enricher.step import Step, by_language
from newsift_enricher.weights import shipped_model
from newsift_shared.messages.enrichment import Entity
from newsift_shared.settings import Settings

MAX_ENTITIES = 30


def load(settings: Settings) -> Step:
    file, own = shipped_model("entities"), settings.entities_model
    shipped = partial(entities_of, load_tagger(settings))
    steps = [Step(shipped, file.header["languages"], file.version)]
    if own:
        tagger = hub_models.load_tagger(own)
        steps.insert(0, Step(partial(entities_of, tagger), settings.model_languages, own))
    return by_language(steps)


def entities_of(tagger: Tagger, reading: Reading) -> list[Entity]:
    return [
        Entity(text=name.text, type=name.type, count=name.count, salience=round(name.salience, 3))
        for name in reading.once(find_names, tagger)
        if name.type in TYPES.values() and name.is_trusted
    ][:MAX_ENTITIES]

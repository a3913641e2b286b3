"""A newsift plug-in that adds `enrichment.reading_time`."""

from newsift_enricher.reading import Reading
from newsift_enricher.step import Step
from newsift_shared.settings import Settings


def reading_time(reading: Reading) -> dict[str, int]:
    words = sum(len(sentence.text.split()) for sentence in reading.prose)
    return {"seconds": round(words / 230 * 60)}


def load(settings: Settings) -> Step:
    return Step(reading_time, languages=["en", "de"])

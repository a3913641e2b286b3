"""The `chunks` field: parts of the text for a retrieval index, each perhaps with a vector."""

import logging
from itertools import zip_longest

from newsift_enricher.nlp.budgets import split_to_budget
from newsift_enricher.reading import Reading
from newsift_enricher.step import Step
from newsift_shared.limits import MAX_FEED_BYTES
from newsift_shared.messages.enrichment import Chunk
from newsift_shared.settings import Settings

# As in `-0.01234,`.
NUMBER_BYTES = 9

log = logging.getLogger(__name__)


def load(settings: Settings) -> Step | None:
    if not (budget := settings.chunk_tokens):
        return None
    if settings.embedding_model:
        return _with_vectors(budget, settings.embedding_model)

    def chunks_of(reading: Reading) -> list[Chunk]:
        spans = split_to_budget(reading.text, reading.sentences, budget)
        return [Chunk(start=start, end=end) for start, end in spans]

    return Step(chunks_of, None)


def _with_vectors(asked: int, name: str) -> Step:
    from newsift_enricher.nlp.sentence_models import load_sentence_model

    model = load_sentence_model(name)
    if (budget := min(asked, model.max_tokens)) < asked:
        log.warning("%s reads %d tokens of a text, so no chunk will be longer.", name, budget)
    # No record has room for more, so they are not worth computing.
    most = MAX_FEED_BYTES // (model.width * NUMBER_BYTES)

    def chunks_of(reading: Reading) -> list[Chunk]:
        spans = list(split_to_budget(reading.text, reading.sentences, budget, model.count))
        texts = [reading.text[start:end] for start, end in spans[:most]]
        return [
            Chunk(start=start, end=end, embedding=vector)
            for (start, end), vector in zip_longest(spans, model.embed(texts) if texts else [])
        ]

    return Step(chunks_of, None, name)

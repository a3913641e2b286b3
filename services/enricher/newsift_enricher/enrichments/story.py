"""The `story` field: an id that the reports of one event share."""

from dataclasses import dataclass

import numpy as np

from newsift_enricher.dedup.signature import (
    Signature,
    mean_vector,
    named_days,
    report_time,
    term_weights,
)
from newsift_enricher.dedup.stories import Stories
from newsift_enricher.nlp.embedding import E5, load_embedder, normalize
from newsift_enricher.reading import Reading
from newsift_enricher.step import Pending, Step, Suppressed
from newsift_enricher.weights import shipped_model
from newsift_shared.messages.enrichment import Story
from newsift_shared.settings import Settings
from newsift_shared.state import Transaction


@dataclass(frozen=True)
class PendingStory(Pending):
    signature: Signature
    settings: Settings

    async def resolve(self, article_id: str, transaction: Transaction) -> Story:
        placement = await Stories(transaction.state, self.settings).place(
            article_id, self.signature
        )
        if placement.size > (self.settings.max_per_story or placement.size):
            raise Suppressed("same_story", f"Story {placement.story.id}.")
        return placement.add_to(transaction)


def load(settings: Settings) -> Step:
    embedder, file = load_embedder(E5, settings), shipped_model("story")
    centre, axes = file.arrays["centre"], file.arrays["axes"].astype(np.float32)

    def story_of(reading: Reading) -> PendingStory | None:
        if not (words := term_weights(reading)):
            return None
        embedding = normalize((mean_vector(reading, embedder) - centre) @ axes)
        signature = Signature(report_time(reading.content), words, embedding, named_days(reading))
        return PendingStory(signature, settings)

    return Step(story_of, version=file.version)

"""The encoders that users' models are trained on.

They are pretrained checkpoints and never newsift's students, which may change with a release.
"""

from collections.abc import Sequence
from dataclasses import replace

from newsift_enricher.nlp.embedding import EmbeddingSpec
from newsift_shared.ml.encoders.checkpoints import E5, MEANING

ENGLISH = EmbeddingSpec(E5.name, (10, 12), 64, "query: ")
MULTILINGUAL = EmbeddingSpec(MEANING.name, (12,), 128)


def pretrained_for(languages: Sequence[str]) -> EmbeddingSpec:
    """An English encoder is one to two points better, where no other language is needed."""
    return ENGLISH if [*languages] == ["en"] else MULTILINGUAL


def screen_of(view: EmbeddingSpec) -> EmbeddingSpec:
    """Give the first layers of an encoder, which screen sentences for bias."""
    return replace(view, layers=(4,))


def all_pretrained() -> list[EmbeddingSpec]:
    return [ENGLISH, MULTILINGUAL, screen_of(ENGLISH), screen_of(MULTILINGUAL)]

"""The `topic` field: the nearest K-Means centroid, of those fitted on the user's corpus."""

from newsift_enricher.nlp.embedding import EmbeddingSpec, load_embedder, normalize
from newsift_enricher.nlp.text_classifier import Arrays
from newsift_enricher.nlp.words import has_words
from newsift_enricher.reading import Reading
from newsift_enricher.step import ENGLISH, Step
from newsift_enricher.weights import own_model
from newsift_shared.messages.enrichment import TopicCluster
from newsift_shared.ml.encoders import Vectors
from newsift_shared.settings import Settings


def project(vectors: Vectors, arrays: Arrays) -> Vectors:
    return normalize((normalize(vectors) - arrays["centre"]) @ arrays["axes"])


def centroid_scores(points: Vectors, centroids: Vectors) -> Vectors:
    """Rank the centroids as distance does, the nearest highest."""
    scores: Vectors = points @ centroids.T - (centroids**2).sum(axis=1) / 2
    return scores


def load(settings: Settings) -> Step | None:
    if not (file := own_model("topics", settings)):
        return None
    embedder = load_embedder(EmbeddingSpec.from_header(file.header["view"]), settings)

    def topic_of(reading: Reading) -> TopicCluster | None:
        if not has_words(reading.whole):
            return None
        point = project(reading.encoded(embedder, reading.whole).mean, file.arrays)
        nearest = int(centroid_scores(point, file.arrays["centroids"]).argmax())
        return TopicCluster(id=nearest, words=file.header["words"][nearest])

    return Step(topic_of, file.header.get("languages", ENGLISH), file.version)

"""Rebuild the shipped weights: python -m benchmarks.enrichment.build"""

from benchmarks.enrichment.build_bias import build_bias
from benchmarks.enrichment.build_heads import build_labels, build_story
from benchmarks.enrichment.build_reader import build_reader
from benchmarks.enrichment.build_summary import build_idf, build_summary
from benchmarks.enrichment.build_tagger import build_tagger
from benchmarks.enrichment.cache import remember_embeddings
from benchmarks.enrichment.keywords import build_keywords
from newsift_enricher.weights import SHIPPED
from newsift_shared.limits import MEGABYTE


def main() -> None:
    remember_embeddings()
    # The summary uses the rarities; the reader learns from summaries; the rest use the encoders.
    first = build_idf, build_summary, build_reader, build_tagger
    for build in (*first, build_labels, build_story, build_keywords, build_bias):
        build(SHIPPED)
    for path in sorted(SHIPPED.glob("*.safetensors")):
        print(f"{path.name:<24} {path.stat().st_size / MEGABYTE:5.2f} MB")


if __name__ == "__main__":
    main()

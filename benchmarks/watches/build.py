"""Build the model behind `--about`: `python -m benchmarks.watches.build`."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression

from benchmarks.data import read_rows
from benchmarks.enrichment.build_heads import trained_head
from benchmarks.enrichment.corpus import documents
from benchmarks.watches.samples import reading_of, sample, written
from newsift_enricher.enrichments.story import mean_vector
from newsift_enricher.nlp.embedding import READER, load_embedder, normalize
from newsift_enricher.weights import SHIPPED
from newsift_shared.ml.model_files import save_model
from newsift_shared.settings import Settings

KINDS = 400


def main() -> None:
    embedder = load_embedder(READER, Settings())
    pages = sample([row for row in documents("train") if row["relevant"] and row["title"]], 400)
    lines = sample(read_rows("model-labelled/tone.train.jsonl.gz"), 3_000)
    articles = normalize(np.array([mean_vector(reading_of(row), embedder) for row in pages]))
    background = normalize(np.array([embedder(row["text"]) for row in lines]))

    examples = [
        (spelling, breadth)
        for breadth, texts in written("breadths").items()
        for text in texts
        for spelling in (text, text[0].upper() + text[1:])
    ]
    headlines = [row["text"] for row in lines if row["source"] == "uci_aggregator"][:300]
    headlines += [" ".join(row["title"].split()) for row in pages]
    examples += [(headline, "event") for headline in headlines]
    vectors = normalize(np.array([embedder(text) for text, _ in examples]))
    breadths = np.array([breadth for _, breadth in examples])
    model = LogisticRegression(C=10, class_weight="balanced", max_iter=1_000).fit(vectors, breadths)

    # What sets any label apart from any headline says nothing of its subject.
    style = vectors[breadths == "field"].mean(0) - vectors[breadths == "event"].mean(0)
    news, centre = np.vstack([articles, background]), articles.mean(axis=0)
    # The reader's states also hold tone and slant. This head picks out the meaning.
    axes = trained_head("meaning")[0]
    style = normalize(style @ axes)
    axes = axes - np.outer(axes @ style, style)
    kinds = KMeans(KINDS, random_state=0).fit(normalize((news - centre) @ axes))
    arrays = {
        "centre": centre,
        "axes": axes.astype(np.float16),
        "kinds": kinds.cluster_centers_.astype(np.float16),
        "weights": model.coef_.T.astype(np.float32),
        "offsets": model.intercept_.astype(np.float32),
    }
    print(save_model(SHIPPED, "subjects", {"breadths": model.classes_.tolist()}, arrays))


if __name__ == "__main__":
    main()

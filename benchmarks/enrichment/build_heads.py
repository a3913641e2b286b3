"""Build the category, sentiment, emotion and story weights from the reader's heads."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from benchmarks.data import SCRATCH
from benchmarks.enrichment.tone_rows import label_names, labelled_rows, summary_rows
from newsift_enricher.nlp.embedding import READER
from newsift_enricher.nlp.languages import OFFERED
from newsift_enricher.nlp.text_classifier import ngram_scores
from newsift_enricher.training.examples import embed_all, one_hot
from newsift_enricher.training.fitting import Component, fit_linear_svms, principal_axes
from newsift_enricher.training.labels import assemble
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ml.model_files import ModelFile, load_model, model_path, save_model
from newsift_shared.settings import Settings

HEADS = SCRATCH / "heads"
STORY_DIMENSIONS = 256
# How far each model leans to its rarer labels, and to "neutral". Chosen on held-out training rows
# and SemEval's trial set, whose raters name even a faint emotion.
LEANS = {"category": (0.2, 0), "sentiment": (0, 0), "emotion": (0.25, -0.4)}
# Linear SVMs on words add nearly a point here, at this weight.
WORD_WEIGHTS, SVM_COST = {"category": 2}, 0.2


def trained_head(name: str) -> tuple[Vectors, Vectors]:
    arrays = load_model(model_path(HEADS, name)).arrays
    return arrays["linear"], arrays["offsets"]


def build_labels(folder: Path) -> None:
    for kind, (rarer, neutral) in LEANS.items():
        rows, names = [row for row in labelled_rows() if kind in row.labels], label_names(kind)
        _, targets = one_hot([row.labels[kind] for row in rows])
        linear, offsets = trained_head(kind)
        lean = neutral * (np.array(names) == "neutral") - rarer * np.log(targets.mean(axis=0))
        offsets = (offsets + lean).astype(np.float32)
        unseen = np.array([row.held_out for row in rows])
        texts, seen = ([row.text for row in rows if row.held_out == each] for each in (True, False))
        scores = embed_all(READER, texts, Settings()) @ linear + offsets
        parts = [Component({"linear": linear}, offsets, scores)]
        header = {"labels": names, "view": asdict(READER), "terms": [], "languages": OFFERED}
        if weight := WORD_WEIGHTS.get(kind):
            parts.append(svms := fit_linear_svms(seen, targets[~unseen], SVM_COST).scaled(weight))
            header["terms"] = ["words"]
            file = ModelFile(header | {"spaced": True}, svms.arrays, kind)
            scores = scores + svms.offsets + [ngram_scores(file, text) for text in texts]
        trained = assemble(header | {"reads_whole": False}, parts, scores, targets[unseen])
        print(f"{kind}: {trained.note}")
        save_model(folder, kind, trained.header, trained.arrays)


def build_story(folder: Path) -> None:
    """Join both teachers' embeddings, and half-whiten them, as a student blurs the details."""
    vectors = embed_all(READER, (row.text for row in summary_rows()), Settings())
    centre, heads = vectors.mean(axis=0), (trained_head(name)[0] for name in ("meaning", "english"))
    linear = np.hstack([each / np.linalg.norm((vectors - centre) @ each) for each in heads])
    axes = linear @ principal_axes((vectors - centre) @ linear, STORY_DIMENSIONS)
    spread = ((vectors - centre) @ axes).var(axis=0)
    arrays = {"centre": centre, "axes": axes / (spread + spread.mean() / 20) ** 0.25}
    save_model(folder, "story", {"languages": OFFERED}, arrays)

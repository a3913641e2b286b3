"""Build the category, sentiment, emotion and story weights, from model-labelled news."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from benchmarks.data import read_rows
from newsift_enricher.embedding import CLOSE
from newsift_enricher.training.examples import embed_all, one_hot
from newsift_enricher.training.fitting import fit_meaning, principal_axes
from newsift_enricher.training.labels import assemble
from newsift_shared.model_files import save_model
from newsift_shared.settings import Settings

TRAINING = "model-labelled/tone.train.jsonl.gz"
STORY_DIMENSIONS = 384


def build_labels(folder: Path) -> None:
    rows = read_rows(TRAINING)
    vectors = embed_all(CLOSE, (row["text"] for row in rows), Settings())
    for kind in ("category", "sentiment", "emotion"):
        names, targets = one_hot([row[kind] for row in rows])
        part = fit_meaning(vectors, targets)
        lean = -0.5 * part.offsets * (kind == "emotion")
        header = {"labels": names, "view": asdict(CLOSE), "terms": [], "languages": ["en"]}
        part = part._replace(offsets=part.offsets + lean)
        trained = assemble({**header, "reads_whole": False}, [part], part.held_out + lean, targets)
        save_model(folder, kind, trained.header, trained.arrays)


def build_story(folder: Path) -> None:
    """Half-whiten the vectors, so that the broad subject counts for less than the details."""
    vectors = embed_all(CLOSE, (row["text"] for row in read_rows(TRAINING)), Settings())
    centre = vectors.mean(axis=0)
    axes = principal_axes(vectors - centre, STORY_DIMENSIONS)
    axes = axes / np.sqrt(((vectors - centre) @ axes).std(axis=0))
    save_model(folder, "story", {}, {"centre": centre, "axes": axes.astype(np.float16)})

"""Build the category, sentiment, emotion and story weights, from model-labelled news."""

from dataclasses import asdict
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.data import read_rows
from benchmarks.enrichment import own_rows
from benchmarks.enrichment.corpus import languages_of_lines
from newsift_enricher.nlp.embedding import TONE, normalize
from newsift_enricher.nlp.languages import OFFERED
from newsift_enricher.training.examples import embed_all, one_hot
from newsift_enricher.training.fitting import Component, fit_kernel_ridge, principal_axes
from newsift_enricher.training.labels import assemble
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ml.model_files import model_version, save_model
from newsift_shared.settings import Settings

TRAINING = "model-labelled/tone.train.jsonl.gz"
STORY_DIMENSIONS = 256
FAINT = 0.4
# How far each model leans to its rarer labels, and to "neutral". Chosen on held-out training rows
# and SemEval's trial set, whose raters want a strong valence but a faint emotion.
LEANS = {"category": (0, 0), "sentiment": (0, 0.12), "emotion": (0.5, 0)}
# Dimensions, sharpness and penalty.
FIT = 512, 1.5, 0.3
HEAD = "tone"


def with_faint_emotions(rows: list[dict[str, Any]], names: list[str], targets: Vectors) -> Vectors:
    """Good news with no marked emotion is still a little joyful, and bad news a little sad."""
    softened = targets.copy()
    for row, target in zip(rows, softened, strict=True):
        source, share = row["emotion"], FAINT
        if source == "love":
            other, share = "joy", FAINT / 2
        elif source == "neutral" and row["sentiment"] != "neutral":
            other = "joy" if row["sentiment"] == "positive" else "sadness"
        else:
            continue
        target[[names.index(source), names.index(other)]] = 1 - share, share
    return softened


def training_rows() -> list[dict[str, Any]]:
    """Give texts with their `sentiment`, their `emotion` and, for most, their `category`."""
    public = [row["text"] for row in read_rows("category/huffpost.train.jsonl.gz")]
    public += [row["title"] for row in read_rows("stories/uci_aggregator.train.jsonl.gz")]
    summaries = (row["summary"] for row in read_rows("summary/cnndm.train.jsonl.gz"))
    public += [line for summary in summaries for line in summary.splitlines()]
    own = chain(
        own_rows.written("tone"), own_rows.labelled("tone", [*public, *languages_of_lines("train")])
    )
    kinds = ("sentiment", "emotion", "category")
    rows = [{"text": text, **dict(zip(kinds, labels, strict=False))} for text, labels in own]
    return read_rows(TRAINING) + rows


def fill_categories(rows: list[dict[str, Any]], vectors: Vectors) -> None:
    """Give a row without a category that of its nearest row, so that one kernel serves all."""
    known = [place for place, row in enumerate(rows) if "category" in row]
    points = normalize(vectors - vectors.mean(axis=0))
    labelled = points[known]
    for row, point in zip(rows, points, strict=True):
        if "category" not in row:
            row["category"] = rows[known[(labelled @ point).argmax()]]["category"]


def build_labels(folder: Path) -> None:
    rows = training_rows()
    vectors = embed_all(TONE, (row["text"] for row in rows), Settings())
    fill_categories(rows, vectors)
    kinds = {kind: one_hot([row[kind] for row in rows]) for kind in LEANS}
    wanted = [
        with_faint_emotions(rows, names, targets) if kind == "emotion" else targets
        for kind, (names, targets) in kinds.items()
    ]
    head, start = fit_kernel_ridge(vectors, np.hstack(wanted), *FIT), 0
    version = model_version(save_model(folder, HEAD, {}, head.arrays))
    for kind, (names, targets) in kinds.items():
        columns = start, (start := start + len(names))
        offsets, held_out = head.offsets[slice(*columns)], head.held_out[:, slice(*columns)]
        rarer, neutral = LEANS[kind]
        lean = neutral * np.float32(np.array(names) == "neutral") - rarer * offsets
        header: dict[str, Any] = {
            "labels": names,
            "view": asdict(TONE),
            "terms": [],
            "languages": OFFERED,
        }
        # With the head's version here, this model's own changes whenever the head does.
        header |= {"head": HEAD, "head_version": version, "columns": columns, "reads_whole": False}
        own = Component({}, offsets + lean, held_out + lean)
        trained = assemble(header, [own], own.held_out, targets)
        print(f"{kind}: {trained.note}")
        save_model(folder, kind, trained.header, trained.arrays)


def build_story(folder: Path) -> None:
    """Half-whiten the vectors, so that the broad subject counts for less than the details."""
    vectors = embed_all(TONE, (row["text"] for row in training_rows()), Settings())
    centre = vectors.mean(axis=0)
    axes = principal_axes(vectors - centre, STORY_DIMENSIONS)
    axes = axes / np.sqrt(((vectors - centre) @ axes).std(axis=0))
    arrays = {"centre": centre, "axes": axes.astype(np.float32)}
    save_model(folder, "story", {"languages": OFFERED}, arrays)

"""Build the bias weights: the tagger's head as the screen, and the reader's after it."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

from benchmarks.enrichment.bias_rows import TYPES, training_rows
from benchmarks.enrichment.build_heads import trained_head
from newsift_enricher.enrichments.bias import SURE_TYPE, blend
from newsift_enricher.nlp.embedding import READER, TAGGER
from newsift_enricher.training.examples import embed_all
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ml.model_files import load_model, model_path, save_model
from newsift_shared.settings import Settings

# Log-odds. From SUSPECT_AT the screen sends a sentence on to the reader, and a blend of FLAGGED_AT
# is flagged. These were chosen on the training splits of BABE and BASIL, so that three flags in
# five agree with the latter.
SUSPECT_AT, FLAGGED_AT = -1.0, 0.2
MIN_TYPE_PRECISION = 0.6


def type_cut(wanted: Vectors, scores: Vectors) -> float:
    """Give the score with the best F1, of those at which the type is mostly right."""
    precision, recall, cuts = precision_recall_curve(wanted > 0, scores)
    f1 = precision * recall / (precision + recall + 1e-9) * (precision >= MIN_TYPE_PRECISION)
    return float(cuts[f1[:-1].argmax()])


def build_bias(folder: Path) -> None:
    rows = [row for row in training_rows() if row.held_out]
    texts, targets = [row.text for row in rows], np.array([row.targets() for row in rows])
    tagger = load_model(model_path(folder, "entities")).arrays
    screen = {f"glance.{name}": tagger[f"bias.{name}"] for name in ("linear", "offsets")}
    screened = embed_all(TAGGER, texts, Settings()) @ screen["glance.linear"]
    linear, offsets = trained_head("bias")
    full = embed_all(READER, texts, Settings()) @ linear + offsets
    scores = blend((screened + screen["glance.offsets"])[:, 0], full[:, 0])
    curve = LogisticRegression(C=100).fit(scores[:, None], targets[:, 0] > 0)
    slope, flagged = float(curve.coef_[0, 0]), scores >= FLAGGED_AT
    cuts = map(type_cut, targets[flagged, 1:].T, full[flagged, 1:].T)
    shifts = SURE_TYPE - np.array([SURE_TYPE, *cuts], np.float32)
    header = {
        "labels": TYPES,
        "glance": asdict(TAGGER),
        "close": asdict(READER),
        "reach": FLAGGED_AT - SUSPECT_AT,
        "calibration": [slope, -slope * FLAGGED_AT],
        "threshold": 0.5,
        "reads_quotations": True,
    }
    arrays = {"close.linear": linear, "close.offsets": offsets + shifts, "priors": -shifts[1:]}
    save_model(folder, "bias", header, screen | arrays)

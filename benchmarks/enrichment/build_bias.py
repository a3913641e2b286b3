"""Build the bias weights: the tagger's head as the screen, and kernel ridge regression after it."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_curve

from benchmarks.enrichment.bias_rows import TYPES, training_rows
from newsift_enricher.enrichments.bias import SURE_TYPE, blend
from newsift_enricher.nlp.embedding import TAGGER, TONE
from newsift_enricher.training.examples import embed_all
from newsift_enricher.training.fitting import fit_kernel_ridge
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ml.model_files import load_model, model_path, save_model
from newsift_shared.settings import Settings

FIT = 384, 1, 1.0
# The screen's log-odds are scaled to be blended. From SUSPECT_AT a sentence goes on to the full
# model, and a blend of FLAGGED_AT is flagged. These were chosen on the training splits of BABE and
# BASIL, to flag under 2% of neutral sentences.
SCREEN_SCALE, SUSPECT_AT, FLAGGED_AT = 0.08, -0.1, 0.285
MIN_TYPE_PRECISION = 0.6


def type_cut(wanted: Vectors, scores: Vectors) -> float:
    """Give the score with the best F1, of those at which the type is mostly right."""
    precision, recall, cuts = precision_recall_curve(wanted > 0, scores)
    f1 = precision * recall / (precision + recall + 1e-9) * (precision >= MIN_TYPE_PRECISION)
    return float(cuts[f1[:-1].argmax()])


def build_bias(folder: Path) -> None:
    rows, tagger = training_rows(), load_model(model_path(folder, "entities")).arrays
    targets = np.array([row.targets() for row in rows], np.float32)
    full = fit_kernel_ridge(embed_all(TONE, (row.text for row in rows), Settings()), targets, *FIT)
    linear, offset = (
        tagger[f"bias.{name}"][..., :1] * SCREEN_SCALE for name in ("linear", "offsets")
    )

    unseen = [place for place, row in enumerate(rows) if row.held_out]
    states = embed_all(TAGGER, (rows[place].text for place in unseen), Settings())
    screened = (states @ linear + offset)[:, 0]
    scores = blend(screened, full.held_out[unseen, 0])
    slope = float(
        LogisticRegression(C=100).fit(scores[:, None], targets[unseen, 0] > 0).coef_[0, 0]
    )
    suspect = full.held_out[:, 0] >= FLAGGED_AT
    cuts = map(type_cut, targets[suspect, 1:].T, full.held_out[suspect, 1:].T)
    shifts = SURE_TYPE - np.array([SURE_TYPE, *cuts], np.float32)
    header = {
        "labels": TYPES,
        "glance": asdict(TAGGER),
        "close": asdict(TONE),
        "reach": FLAGGED_AT - SUSPECT_AT,
        "calibration": [slope, -slope * FLAGGED_AT],
        "threshold": 0.5,
        "reads_quotations": True,
    }
    arrays = {f"close.{name}": array for name, array in full.arrays.items()}
    arrays |= {"close.offsets": full.offsets + shifts, "priors": (full.offsets - shifts)[1:]}
    save_model(folder, "bias", header, arrays | {"glance.linear": linear, "glance.offsets": offset})

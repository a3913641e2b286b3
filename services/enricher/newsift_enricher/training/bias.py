"""Training of bias, on sentences that each have any number of types."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from newsift_enricher.enrichments.bias import blend
from newsift_enricher.training.examples import Example, embed_all, fair_sample, languages_of
from newsift_enricher.training.fitting import fit_kernel_ridge
from newsift_enricher.training.labels import MAX_ENCODED, Trained
from newsift_enricher.training.pretrained import pretrained_for, screen_of
from newsift_shared.errors import NewsiftError
from newsift_shared.settings import Settings

MAX_TYPES = 50
MIN_OF_EACH = 5
# How far below the threshold a sentence still goes to the full model, in standard deviations of
# what that model adds.
REACH = 1.5


def train_bias(examples: Sequence[Example], settings: Settings) -> Trained:
    rows = fair_sample([",".join(example.labels) for example in examples], MAX_ENCODED)
    chosen = [examples[row] for row in rows]
    types = sorted({label for example in chosen for label in example.labels})
    biased = np.array([bool(example.labels) for example in chosen])
    if min(biased.sum(), (~biased).sum()) < MIN_OF_EACH:
        raise NewsiftError(
            f"Training needs {MIN_OF_EACH} biased sentences and {MIN_OF_EACH} others, labelled "
            f"none or left empty. Found {biased.sum()} and {(~biased).sum()}."
        )
    if len(types) > MAX_TYPES:
        raise NewsiftError(f"There are {len(types):,} types of bias; the limit is {MAX_TYPES}.")
    by_type = [[name in example.labels for name in types] for example in chosen]
    targets = np.column_stack([biased, by_type]).astype(np.float32)
    texts = [example.content.text or example.content.title or "" for example in chosen]

    languages = languages_of(Counter(example.content.language for example in chosen))
    view = pretrained_for(languages)
    shallow = screen_of(view)
    screen = fit_kernel_ridge(embed_all(shallow, texts, settings), targets[:, :1], 256, 1, 1.5)
    full = fit_kernel_ridge(embed_all(view, texts, settings), targets, 384, 2, 1.5)
    scores = blend(screen.held_out[:, 0], full.held_out[:, 0])
    curve = LogisticRegression(C=100).fit(scores[:, None], biased)
    header = {
        "labels": types,
        "languages": languages,
        "glance": asdict(shallow),
        "close": asdict(view),
        "reach": REACH * float(np.std(scores - screen.held_out[:, 0])),
        "calibration": [float(curve.coef_[0, 0]), float(curve.intercept_[0])],
    }
    arrays = {
        f"{name}.{key}": array
        for name, part in {"glance": screen, "close": full}.items()
        for key, array in {**part.arrays, "offsets": part.offsets}.items()
    }
    area = roc_auc_score(biased, scores)
    return Trained(header, arrays, f"{len(types)} types; ROC AUC on held-out rows {area:.3f}.")

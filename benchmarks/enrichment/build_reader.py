"""Fine-tune multilingual MiniLM for category, tone and bias, and distil larger encoders into it.

Beside the labels it learns to give a text the embedding that a multilingual teacher gives it, or
gives its English version. That keeps the languages aligned for stories and watches.
"""

import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch.nn import functional

from benchmarks.enrichment import bias_rows
from benchmarks.enrichment.build_heads import HEADS, STORY_DIMENSIONS
from benchmarks.enrichment.finetune import (
    EncodedRow,
    Network,
    Step,
    Tensor,
    least_squares,
    steps_of,
    tokenizer,
    train,
)
from benchmarks.enrichment.tone_rows import KINDS, ToneRow, labelled_rows, summary_rows
from newsift_enricher.nlp.embedding import READER, EmbeddingSpec, normalize
from newsift_enricher.training.examples import embed_all
from newsift_enricher.training.fitting import principal_axes
from newsift_shared.ml.encoders import Vectors
from newsift_shared.ml.encoders.checkpoints import E5, MEANING
from newsift_shared.ml.model_files import save_model
from newsift_shared.settings import Settings

TEACHERS = {
    "meaning": (EmbeddingSpec(MEANING.name, (12,), 64), STORY_DIMENSIONS),
    "english": (EmbeddingSpec(E5.name, (12,), 64, "query: "), 128),
}
WEIGHTS = {"sentiment": 1, "emotion": 0.7, "category": 1, "bias": 2, "meaning": 6, "english": 3}
# The share of a target that is the teachers' opinion, and not the label.
SOFTENED = 0.3
FROZEN, EPOCHS, RATE = 5, 3, 3e-4
RECASED, STEPS_TO_FIT = 0.3, 80

Targets = dict[str, Any]


def teacher_vectors(name: str, texts: Sequence[str]) -> Vectors:
    """Half-whiten a teacher's embeddings, so that the details count beside the broad subject."""
    spec, dimensions = TEACHERS[name]
    vectors = embed_all(spec, texts, Settings())
    vectors -= vectors.mean(axis=0)
    points = vectors @ principal_axes(vectors, dimensions)
    return normalize(points / np.sqrt(points.std(axis=0)))


def tone_targets(rows: Sequence[ToneRow]) -> list[Targets]:
    meanings = teacher_vectors("meaning", [row.english or row.text for row in rows])
    english = [place for place, row in enumerate(rows) if row.english]
    vectors = np.zeros((len(rows), TEACHERS["english"][1]), np.float32)
    vectors[english] = teacher_vectors("english", [rows[place].english or "" for place in english])
    targets: list[Targets] = [{"meaning": each} for each in meanings]
    for place in english:
        targets[place]["english"] = vectors[place]
    features = np.hstack([meanings, vectors])
    for kind in KINDS:
        known = [place for place, row in enumerate(rows) if kind in row.labels]
        labels = np.array([rows[place].labels[kind] for place in known])
        model = LogisticRegression(C=3, max_iter=300).fit(features[known], labels)
        opinions = model.predict_proba(features)
        for place, label in zip(known, labels, strict=True):
            hard = model.classes_ == label
            targets[place][kind] = hard * (1 - SOFTENED) + opinions[place] * SOFTENED
    return targets


def recased(text: str, rng: random.Random) -> str:
    """Write some headlines in the other case, as most of the English ones are in lower case."""
    if rng.random() > RECASED or not text.isascii() or len(text) > 120:
        return text
    if not text.islower():
        return text.lower() if rng.random() < RECASED else text
    text = re.sub(r" (?=[,.:?!]|'s\b|n't\b)", "", text)
    return re.sub(r"(?<![\w'])[a-z]", lambda first: first[0].upper(), text)


def all_steps() -> Iterator[Step]:
    rng, rows = random.Random(0), [r for r in labelled_rows() + summary_rows() if not r.held_out]
    tone = [(row.text, each) for row, each in zip(rows, tone_targets(rows), strict=True)]
    bias = [(r.text, {"bias": r.targets()}) for r in bias_rows.training_rows() if not r.held_out]

    def row_of(text: str, targets: Targets) -> EncodedRow:
        tensors = {name: torch.tensor(each, dtype=torch.float32) for name, each in targets.items()}
        return EncodedRow(tokenizer().tokenize(text, READER.tokens).ids, tensors)

    for _ in range(EPOCHS):
        texts = [(recased(text, rng), targets) for text, targets in tone] + bias
        yield from steps_of((row_of(*each) for each in texts), rng)


def loss_of(network: Network, rows: list[EncodedRow], states: list[Tensor]) -> Tensor:
    means, loss = torch.stack([each.mean(0) for each in states]), torch.zeros(())
    for name, weight in WEIGHTS.items():
        if not (known := [place for place, row in enumerate(rows) if name in row.targets]):
            continue
        found = network.head(means[known], name)
        wanted = torch.stack([rows[place].targets[name] for place in known])
        if name in TEACHERS:
            losses = 1 - functional.cosine_similarity(found, wanted)
        elif name == "bias":
            each = functional.binary_cross_entropy_with_logits(found, wanted, reduction="none")
            losses = each[:, 0] + each[:, 1:].sum(1) / 2
        else:
            losses = functional.cross_entropy(found, wanted, reduction="none")
        loss += weight * losses.sum() / len(rows)
    return loss


def new_network(steps: Sequence[Step]) -> Network:
    """Start each teacher's head at its best linear fit, so that it does not upset the layers."""
    sample = steps[:STEPS_TO_FIT]
    rows = [row for step in sample for group in step for row in group]
    sizes = {name: len(each) for row in rows for name, each in row.targets.items()}
    network = Network.pretrained(READER.layers[0], sizes, FROZEN)
    with torch.no_grad():
        means = torch.stack([each.mean(0) for step in sample for each in network.states(step)])
        for name in TEACHERS:
            known = [place for place, row in enumerate(rows) if name in row.targets]
            wanted = torch.stack([rows[place].targets[name] for place in known])
            # At ten times the size, a step of the optimiser turns the head only a little.
            weight, bias = least_squares(means[known], wanted * 10, 0.05)
            network.weights[f"{name}.weight"].copy_(weight)
            network.weights[f"{name}.bias"].copy_(bias)
    return network


def build_reader(_: Path) -> None:
    """Ship the layers, and keep the heads for the builds that calibrate them."""
    steps = list(all_steps())
    network = new_network(steps)
    train(READER.encoder, network, steps, loss_of, RATE)
    network.ship(READER.encoder)
    for name in WEIGHTS:
        linear, offsets = network.head_arrays(name)
        save_model(HEADS, name, {}, {"linear": linear, "offsets": offsets})

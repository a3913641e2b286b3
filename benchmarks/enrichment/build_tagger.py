"""Fine-tune the first layers of multilingual MiniLM to tag names and terms, and to spot bias."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import torch
from torch.nn import functional

from benchmarks.enrichment.bias_rows import training_rows
from benchmarks.enrichment.finetune import (
    EncodedRow,
    Network,
    Step,
    Tensor,
    steps_of,
    tokenizer,
    train,
)
from benchmarks.enrichment.tagger_rows import Marked, epoch, marked_sentences, more_english
from newsift_enricher.nlp.embedding import TAGGER
from newsift_enricher.nlp.languages import OFFERED
from newsift_shared.ml.model_files import save_model

TAGS = ["O", *(f"{p}-{kind}" for kind in ("PER", "ORG", "LOC", "MISC", "TERM") for p in "BI")]
# Five layers with half of their neurons cost less than four whole ones, and tag better.
NEURONS, STEPS_TO_PRUNE = 768, 16
EPOCHS, RATE = 7, 3e-4
# English alone has a teacher, so it gets more sentences in some last epochs.
LAST_EPOCHS, LAST_RATE = 2, 1.5e-4
BIAS_SHARE, TAGS_WEIGHT = 0.3, 4


def tagged_row(row: Marked) -> EncodedRow:
    """A token's target is the tags that count as right: several, where a type is left unmarked."""
    ids, offsets = tokenizer().tokenize(row.text, TAGGER.tokens)
    outside = [tag == "O" or tag[2:] in row.unmarked for tag in TAGS]
    allowed, before = [], None
    for start, end in offsets:
        span = next((each for each in row.spans if start < each[1] and each[0] < end), None)
        if span != before and not row.text[start:end].strip():
            span = None
        tag = span and f"{'I' if span == before else 'B'}-{span[2]}"
        allowed.append([each == tag for each in TAGS] if tag else outside)
        before = span
    return EncodedRow(ids, {"tags": torch.tensor(allowed)})


def all_steps(marked: Sequence[Marked], epochs: int) -> Iterator[Step]:
    rng = random.Random(0)
    slanted = [
        EncodedRow(
            tokenizer().tokenize(row.text, TAGGER.tokens).ids, {"bias": torch.tensor(row.targets())}
        )
        for row in training_rows()
        if not row.held_out
    ]
    for _ in range(epochs):
        rows = [*map(tagged_row, epoch(marked, rng))]
        yield from steps_of(rows + rng.sample(slanted, int(len(slanted) * BIAS_SHARE)), rng)


def loss_of(network: Network, rows: list[EncodedRow], states: list[Tensor]) -> Tensor:
    loss = torch.zeros(())
    if tagged := [place for place, row in enumerate(rows) if "tags" in row.targets]:
        allowed = torch.cat([rows[place].targets["tags"] for place in tagged])
        logits = network.head(torch.cat([states[place] for place in tagged]), "tags")
        right = logits.log_softmax(-1).masked_fill(~allowed, -1e4).logsumexp(-1)
        loss -= TAGS_WEIGHT * right.sum() / sum(map(len, states))
    if known := [place for place, row in enumerate(rows) if "bias" in row.targets]:
        logits = network.head(torch.stack([states[place].mean(0) for place in known]), "bias")
        targets = torch.stack([rows[place].targets["bias"][:1] for place in known])
        entropy = functional.binary_cross_entropy_with_logits(logits, targets, reduction="sum")
        loss += entropy / len(rows)
    return loss


def build_tagger(folder: Path) -> None:
    steps = list(all_steps(marked := marked_sentences(), EPOCHS))
    network = Network.pretrained(TAGGER.layers[0], {"tags": len(TAGS), "bias": 1})
    network.prune(NEURONS, [group for step in steps[:STEPS_TO_PRUNE] for group in step])
    train(TAGGER.encoder, network, steps, loss_of, RATE)
    steps = list(all_steps(marked + more_english(), LAST_EPOCHS))
    train(f"{TAGGER.encoder}-last", network, steps, loss_of, LAST_RATE)
    network.ship(TAGGER.encoder)
    names = ("linear", "offsets", "bias.linear", "bias.offsets")
    arrays = (*network.head_arrays("tags"), *network.head_arrays("bias"))
    header = {"view": asdict(TAGGER), "tags": TAGS, "languages": OFFERED}
    save_model(folder, "entities", header, dict(zip(names, arrays, strict=True)))

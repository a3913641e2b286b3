"""Fine-tune the first layers of multilingual MiniLM to tag names and key terms, and to spot bias.

The word vectors stay as they are, so only the layers are shipped. This needs torch.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from benchmarks.data import SCRATCH
from benchmarks.enrichment.bias_rows import TYPES, training_rows
from benchmarks.enrichment.tagger_rows import Marked, epoch, marked_sentences
from newsift_enricher.nlp.embedding import TAGGER
from newsift_enricher.nlp.languages import OFFERED
from newsift_shared.ml.encoders import EncoderSpec, load_encoder
from newsift_shared.ml.encoders.checkpoints import SMALL
from newsift_shared.ml.encoders.quantize import save_layers
from newsift_shared.ml.encoders.store import STUDENTS
from newsift_shared.ml.encoders.tokens import Tokenizer
from newsift_shared.ml.model_files import save_model
from newsift_shared.settings import Settings

TAGS = ["O", *(f"{p}-{kind}" for kind in ("PER", "ORG", "LOC", "MISC", "TERM") for p in "BI")]
EPOCHS, RATE, BATCH_TOKENS = 6, 2.5e-4, 1_536
BIAS_SHARE, TAGS_WEIGHT = 0.35, 4
PAD = 1
CHECKPOINT, STEPS_PER_CHECKPOINT = SCRATCH / "tagger.checkpoint", 200


class TaggerRow(NamedTuple):
    ids: list[int]
    allowed: Any
    """For each token, the tags that count as right: all, where the sentence has no marks."""
    bias: list[float] | None = None


def tagged_row(row: Marked, tokenizer: Tokenizer) -> TaggerRow:
    ids, offsets = tokenizer.tokenize(row.text, TAGGER.tokens)
    outside = [tag == "O" or tag[2:] in row.unmarked for tag in TAGS]
    allowed, before = [], None
    for start, end in offsets:
        span = next((each for each in row.spans if start < each[1] and each[0] < end), None)
        if span != before and not row.text[start:end].strip():
            span = None
        tag = span and f"{'I' if span == before else 'B'}-{span[2]}"
        allowed.append([each == tag for each in TAGS] if tag else outside)
        before = span
    return TaggerRow(ids, torch.tensor(allowed))


def all_batches(tokenizer: Tokenizer) -> Iterator[list[TaggerRow]]:
    rng, marked, slanted = random.Random(0), marked_sentences(), []
    # The rest is left for fitting the blend of this head with the full bias model.
    for row in (row for row in training_rows() if not row.held_out):
        ids = tokenizer.tokenize(row.text, TAGGER.tokens).ids
        slanted.append(TaggerRow(ids, torch.ones(len(ids), len(TAGS), dtype=bool), row.targets()))
    for _ in range(EPOCHS):
        rows = [tagged_row(row, tokenizer) for row in epoch(marked, rng)]
        rows += rng.sample(slanted, int(len(slanted) * BIAS_SHARE))
        batches: list[list[TaggerRow]] = [[]]
        for each in sorted(rows, key=lambda one: len(one.ids) + rng.random()):
            if (len(batches[-1]) + 1) * len(each.ids) > BATCH_TOKENS:
                batches.append([])
            batches[-1].append(each)
        yield from rng.sample(batches, len(batches))


def loss_of(network: Any, rows: Sequence[TaggerRow]) -> Any:
    ids = pad_sequence([torch.tensor(row.ids) for row in rows], True, PAD)
    allowed, inside = pad_sequence([row.allowed for row in rows], True, True), ids != PAD
    with torch.autocast("cpu", torch.bfloat16):
        states = network.encoder(ids, attention_mask=inside).last_hidden_state.float()
    right = network.tags(states).log_softmax(-1).masked_fill(~allowed, -1e4).logsumexp(-1)
    loss = -TAGS_WEIGHT * right.sum() / (~allowed.all(-1)).sum().clamp(min=1)
    if known := [place for place, row in enumerate(rows) if row.bias]:
        means = (states * inside[..., None]).sum(1) / inside.sum(1, keepdim=True)
        targets = torch.tensor([rows[place].bias for place in known])
        entropy = torch.nn.functional.binary_cross_entropy_with_logits
        loss += entropy(network.bias(means[known]), targets, reduction="sum") / len(rows)
    return loss


def trained_network() -> Any:
    torch.manual_seed(0)
    encoder = transformers.AutoModel.from_pretrained(
        SMALL.name,
        revision=SMALL.revision,
        num_hidden_layers=TAGGER.layers[0],
        add_pooling_layer=False,
        hidden_dropout_prob=0.0,
        attention_probs_dropout_prob=0.0,
    )
    encoder.embeddings.word_embeddings.requires_grad_(False)
    width, linear = encoder.config.hidden_size, torch.nn.Linear
    network = torch.nn.ModuleDict(
        {
            "encoder": encoder,
            "tags": linear(width, len(TAGS)),
            "bias": linear(width, 1 + len(TYPES)),
        }
    )
    batches = list(all_batches(load_encoder(EncoderSpec(SMALL.name, (1,)), Settings()).tokenizer))
    trained = {name: each for name, each in network.named_parameters() if each.requires_grad}
    optimiser = torch.optim.AdamW(trained.values(), RATE, betas=(0.9, 0.98), fused=True)
    steps = len(batches)
    schedule = transformers.get_linear_schedule_with_warmup(optimiser, steps // 20, steps)
    if CHECKPOINT.exists():
        weights, *states = torch.load(CHECKPOINT, weights_only=True)
        network.load_state_dict(weights, strict=False)
        optimiser.load_state_dict(states[0])
        schedule.load_state_dict(states[1])
    losses = []
    for step in range(schedule.last_epoch + 1, steps + 1):
        (loss := loss_of(network, batches[step - 1])).backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 1)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if step % STEPS_PER_CHECKPOINT == 0 or step == steps:
            torch.save([trained, optimiser.state_dict(), schedule.state_dict()], CHECKPOINT)
            print(f"Step {step} of {steps}: loss {np.mean(losses[-100:]):.3f}", flush=True)
    return network


def build_tagger(folder: Path) -> None:
    network = trained_network().requires_grad_(False)
    weights = {name: each.numpy() for name, each in network.encoder.state_dict().items()}
    config = network.encoder.config.to_dict()
    save_layers(STUDENTS, TAGGER.encoder, weights, weights.__getitem__, config, {})
    heads = {"": network.tags, "bias.": network.bias}
    arrays = {f"{name}linear": head.weight.numpy().T for name, head in heads.items()}
    arrays |= {f"{name}offsets": head.bias.numpy() for name, head in heads.items()}
    header = {"view": asdict(TAGGER), "tags": TAGS, "languages": OFFERED}
    save_model(folder, "entities", header, arrays)

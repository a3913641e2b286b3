"""Fine-tuning the layers of multilingual MiniLM on a CPU, in bfloat16. This needs torch.

The word vectors stay as they are, so only the layers are shipped. Texts are grouped by length, so
nothing is padded, and a step takes several groups.
"""

import json
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch.nn import functional

from benchmarks.data import SCRATCH
from newsift_shared.ml.encoders import EncoderSpec, load_encoder
from newsift_shared.ml.encoders.checkpoints import CONFIG, SMALL, WEIGHTS
from newsift_shared.ml.encoders.quantize import WORDS, positions, save_layers
from newsift_shared.ml.encoders.store import STUDENTS
from newsift_shared.ml.encoders.tokens import Tokenizer
from newsift_shared.settings import Settings

GROUP_TOKENS, STEP_TOKENS = 200, 1_024
WARM_UP, STEPS_PER_CHECKPOINT = 0.05, 200

Tensor = Any


class EncodedRow(NamedTuple):
    ids: list[int]
    targets: dict[str, Tensor]
    """By the name of the head that they teach."""


Step = list[list[EncodedRow]]
"""Groups of rows. Those of one group have the same length."""


@cache
def tokenizer() -> Tokenizer:
    return load_encoder(EncoderSpec(SMALL.name, (1,)), Settings()).tokenizer


@dataclass
class Network:
    weights: dict[str, Tensor]
    """Under the names that transformers uses, and the heads under their own."""
    config: dict[str, Any]
    layers: int

    @classmethod
    def pretrained(cls, layers: int, heads: dict[str, int], frozen: int = 0) -> "Network":
        """Start from the first layers of MiniLM, of which the first `frozen` stay as they are."""
        fetch = partial(hf_hub_download, SMALL.name, revision=SMALL.revision)
        config, source = json.loads(Path(fetch(CONFIG)).read_bytes()), load_file(fetch(WEIGHTS))
        weights = {name: each for name, each in source.items() if name.startswith("embeddings.")}
        for name, each in source.items():
            if name.startswith("encoder.layer.") and (number := int(name.split(".")[2])) < layers:
                weights[name] = each.clone().requires_grad_(number >= frozen)
        for name, size in heads.items():
            weights[f"{name}.weight"] = torch.zeros(size, config["hidden_size"], requires_grad=True)
            weights[f"{name}.bias"] = torch.zeros(size, requires_grad=True)
        return cls(weights, config, layers)

    def states(self, step: Step, neurons: list[Tensor] | None = None) -> list[Tensor]:
        """Give each row's last hidden states. `neurons` gains each feed-forward layer's values."""
        rows = [row for group in step for row in group]
        ids = torch.tensor([each for row in rows for each in row.ids])
        places = torch.cat([torch.arange(len(row.ids)) for row in rows])
        added = torch.from_numpy(positions(lambda name: self.weights[name].numpy(), self.config))
        states = self._norm(self.weights[WORDS][ids] + added[places], "embeddings")
        for number in range(self.layers):
            name = f"encoder.layer.{number}"
            mixed = self._attend(states.bfloat16(), f"{name}.attention.self", step)
            mixed = self._linear(mixed, f"{name}.attention.output.dense")
            states = self._norm(states + mixed, f"{name}.attention.output")
            wide = functional.gelu(self._linear(states, f"{name}.intermediate.dense"))
            if neurons is not None:
                neurons.append(wide.float())
            narrow = self._linear(wide, f"{name}.output.dense")
            states = self._norm(states + narrow, f"{name}.output")
        return list(states.split([len(row.ids) for row in rows]))

    def prune(self, width: int, sample: Step) -> None:
        """Keep the feed-forward neurons that matter most, refitted to stand for the others too."""
        for number in range(self.layers):
            wide, narrow = (f"encoder.layer.{number}.{n}.dense" for n in ("intermediate", "output"))
            neurons: list[Tensor] = []
            with torch.no_grad():
                self.states(sample, neurons)
            weight, bias = (each.detach() for each in self._pair(narrow))
            values = neurons[number]
            kept = (values.std(0) * weight.norm(dim=0)).topk(width).indices
            fitted, offsets = least_squares(values[:, kept], values @ weight.T + bias, 0.01)
            pruned = {wide: [each[kept] for each in self._pair(wide)], narrow: [fitted, offsets]}
            for name, pair in pruned.items():
                for part, each in zip(("weight", "bias"), pair, strict=True):
                    self.weights[f"{name}.{part}"] = each.detach().contiguous().requires_grad_()

    def head(self, states: Tensor, name: str) -> Tensor:
        return functional.linear(states, *self._pair(name))

    def head_arrays(self, name: str) -> tuple[Any, Any]:
        """Give a head's matrix, with a column for each output, and its offsets."""
        weight, bias = (each.detach().numpy() for each in self._pair(name))
        return np.ascontiguousarray(weight.T), bias

    def ship(self, student: str) -> None:
        arrays = {name: each.detach().numpy() for name, each in self.weights.items()}
        save_layers(STUDENTS, student, arrays, arrays.__getitem__, self.config, {})

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def _linear(self, states: Tensor, name: str) -> Tensor:
        return functional.linear(*(each.bfloat16() for each in (states, *self._pair(name))))

    def _norm(self, states: Tensor, name: str) -> Tensor:
        weights, epsilon = self._pair(f"{name}.LayerNorm"), self.config["layer_norm_eps"]
        return functional.layer_norm(states, states.shape[-1:], *weights, epsilon)

    def _attend(self, states: Tensor, name: str, step: Step) -> Tensor:
        sizes = [len(group) * len(group[0].ids) for group in step]
        # Attention's gradient is five times as slow in bfloat16.
        parts = (
            self._linear(states, f"{name}.{each}").float().split(sizes)
            for each in ("query", "key", "value")
        )
        mixed = []
        for group, *own in zip(step, *parts, strict=True):
            shape = len(group), len(group[0].ids), self.config["num_attention_heads"], -1
            heads = (each.view(shape).transpose(1, 2) for each in own)
            result = functional.scaled_dot_product_attention(*heads)
            mixed.append(result.transpose(1, 2).reshape(own[0].shape))
        return torch.cat(mixed)


def least_squares(inputs: Tensor, outputs: Tensor, penalty: float) -> tuple[Tensor, Tensor]:
    """Give the weight and bias of a ridge regression."""
    centred = inputs - (centre := inputs.mean(0))
    gram = centred.T @ centred
    gram += torch.eye(len(gram)) * gram.diag().mean() * penalty
    weight = torch.linalg.solve(gram, centred.T @ outputs).T
    return weight, outputs.mean(0) - weight @ centre


def steps_of(rows: Iterable[EncodedRow], rng: random.Random) -> Iterator[Step]:
    by_length = defaultdict(list)
    for row in rows:
        by_length[len(row.ids)].append(row)
    groups = []
    for length, same in by_length.items():
        rng.shuffle(same)
        size = max(1, GROUP_TOKENS // length)
        groups += [same[start : start + size] for start in range(0, len(same), size)]
    step: Step = []
    for group in rng.sample(groups, len(groups)):
        step.append(group)
        if sum(len(each) * len(each[0].ids) for each in step) >= STEP_TOKENS:
            yield step
            step = []
    if step:
        yield step


def train(
    name: str,
    network: Network,
    steps: Sequence[Step],
    loss_of: Callable[[Network, list[EncodedRow], list[Tensor]], Tensor],
    rate: float,
) -> None:
    """Train, going on from the checkpoint of this name if there is one."""
    trained = {key: each for key, each in network.weights.items() if each.requires_grad}
    layers = [each for key, each in trained.items() if key.startswith("encoder.")]
    heads = [each for key, each in trained.items() if not key.startswith("encoder.")]
    # The heads start from nothing.
    groups = [{"params": layers, "lr": rate}, {"params": heads, "lr": 2e-3}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda done: min((done + 1) / WARM_UP, len(steps) - done) / len(steps)
    )
    if (checkpoint := SCRATCH / f"{name}.checkpoint").exists():
        weights, *states = torch.load(checkpoint, weights_only=True)
        for key, each in trained.items():
            each.data = weights[key].data
        optimiser.load_state_dict(states[0])
        schedule.load_state_dict(states[1])
    losses = []
    for number, step in enumerate(steps[schedule.last_epoch :], schedule.last_epoch + 1):
        rows = [row for group in step for row in group]
        (loss := loss_of(network, rows, network.states(step))).backward()
        torch.nn.utils.clip_grad_norm_(trained.values(), 1)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if number % STEPS_PER_CHECKPOINT == 0 or number == len(steps):
            draft = checkpoint.with_suffix(".part")
            torch.save([trained, optimiser.state_dict(), schedule.state_dict()], draft)
            draft.replace(checkpoint)
            print(f"Step {number} of {len(steps)}: loss {np.mean(losses[-100:]):.3f}", flush=True)

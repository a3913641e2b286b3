"""Sentences with types of bias: model-labelled news, and model-written examples."""

import zlib
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from benchmarks.data import read_rows
from benchmarks.enrichment import own_rows
from benchmarks.enrichment.corpus import languages_of_lines

TYPES = (
    "content",
    "corporate",
    "demographic",
    "false_balance",
    "partisan",
    "undue_weight",
    "ventriloquism",
)
FAINT, FAINT_TARGET = "faint", 0.55


class BiasRow(NamedTuple):
    text: str
    labels: list[str]
    written: bool = False

    @property
    def held_out(self) -> bool:
        """Whether the encoders are kept from this row, so that it can calibrate them."""
        return zlib.crc32(self.text.encode()) % 12 == 0

    def targets(self) -> list[float]:
        """Give "biased at all", and then each type."""
        strength = FAINT_TARGET if FAINT in self.labels else 1.0
        return [strength * bool(self.labels), *(strength * (name in self.labels) for name in TYPES)]


@cache
def training_rows() -> list[BiasRow]:
    given = read_rows("model-labelled/bias.train.jsonl.gz")
    rows = [BiasRow(row["text"], row["labels"]) for row in given]
    rows += [BiasRow(*row) for row in own_rows.labelled("bias", languages_of_lines("train"))]
    rows += _written("bias")
    return list({row.text: row for row in rows}.values())


def held_out_rows() -> list[BiasRow]:
    """Give the test set of types. Its real sentences are from the test splits' sites."""
    real = own_rows.labelled("held_out_bias", languages_of_lines("test"))
    return [*(BiasRow(*row) for row in real), *_written("held_out_bias")]


def _written(kind: str) -> Iterator[BiasRow]:
    """A slanted sentence may have a plain twin, so that its subject teaches nothing."""
    for (text, *twins), labels in own_rows.written(kind):
        yield BiasRow(text, labels, written=True)
        yield from (BiasRow(twin, [], written=True) for twin in twins)

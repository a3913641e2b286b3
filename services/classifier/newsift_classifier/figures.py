"""How well verdicts agree with labels."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

Z_95 = 1.959964


@dataclass(frozen=True)
class Marked:
    """A verdict beside its label. A page that the extractor refused has the score 0."""

    relevant: bool | None
    """None where either verdict is acceptable."""
    forwarded: bool
    score: float
    kind: str
    language: str
    title: str | None = None
    url: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Share:
    hits: int
    total: int

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None

    def interval(self) -> tuple[float, float]:
        """Give the 95% Wilson interval, which stays sound near 0 and for few examples."""
        spread = Z_95**2
        centre = self.hits + spread / 2
        reach = Z_95 * math.sqrt(self.hits * (1 - (self.value or 0)) + spread / 4)
        return max(0, centre - reach) / (self.total + spread), min(
            1, (centre + reach) / (self.total + spread)
        )

    def __str__(self) -> str:
        return f"{self.value:.1%} ({self.hits}/{self.total})" if self.total else "-"

    def with_interval(self) -> str:
        low, high = self.interval()
        return (
            f"{self.value:.1%} ({self.hits}/{self.total}; {low:.1%} to {high:.1%})"
            if self.total
            else "-"
        )


def share(flags: Iterable[bool]) -> Share:
    listed = list(flags)
    return Share(sum(map(bool, listed)), len(listed))


@dataclass(frozen=True)
class Figures:
    recall: Share
    false_positive_rate: Share
    either_forwarded: Share

    @property
    def precision(self) -> Share:
        return Share(self.recall.hits, self.recall.hits + self.false_positive_rate.hits)


def measure(marked: Sequence[Marked]) -> Figures:
    return Figures(
        recall=share(each.forwarded for each in marked if each.relevant),
        false_positive_rate=share(each.forwarded for each in marked if each.relevant is False),
        either_forwarded=share(each.forwarded for each in marked if each.relevant is None),
    )


def measure_by(marked: Sequence[Marked], key: Callable[[Marked], str]) -> dict[str, Figures]:
    """Measure each group apart, the largest first."""
    groups = defaultdict(list)
    for each in marked:
        groups[key(each)].append(each)
    return {name: measure(groups[name]) for name in sorted(groups, key=lambda n: -len(groups[n]))}


def sweep(marked: Sequence[Marked]) -> list[tuple[float, Figures]]:
    """Give the figures at every threshold that makes a difference, the strictest first."""
    totals = measure(marked)
    passed: dict[bool | None, int] = {True: 0, False: 0, None: 0}
    points = []
    for score, tied in groupby(sorted(marked, key=lambda m: -m.score), key=lambda m: m.score):
        for each in tied:
            passed[each.relevant] += 1
        figures = Figures(
            Share(passed[True], totals.recall.total),
            Share(passed[False], totals.false_positive_rate.total),
            Share(passed[None], totals.either_forwarded.total),
        )
        points.append((score, figures))
    return points


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


def tables(marked: Sequence[Marked]) -> list[Table]:
    """Lay out the figures once, for the terminal and for the HTML report."""
    whole = measure(marked)
    labels = {"news": whole.recall, "not news": whole.false_positive_rate}
    if whole.either_forwarded.total:
        labels["either"] = whole.either_forwarded
    rates = {
        "precision": whole.precision,
        "recall": whole.recall,
        "false-positive rate": whole.false_positive_rate,
    }
    return [
        Table(
            "Confusion matrix",
            ("labelled", "forwarded", "rejected"),
            [(name, str(s.hits), str(s.total - s.hits)) for name, s in labels.items()],
        ),
        Table(
            "Overall",
            ("figure", "value (count; 95% interval)"),
            [(name, value.with_interval()) for name, value in rates.items()],
        ),
        _breakdown("kind", measure_by(marked, lambda each: each.kind)),
        _breakdown("language", measure_by(marked, lambda each: each.language)),
    ]


def _breakdown(name: str, groups: dict[str, Figures]) -> Table:
    return Table(
        f"By {name}",
        (name, "precision", "recall", "false-positive rate", "either, forwarded"),
        [
            (
                group,
                *map(Share.with_interval, (f.precision, f.recall, f.false_positive_rate)),
                str(f.either_forwarded),
            )
            for group, f in groups.items()
        ],
    )

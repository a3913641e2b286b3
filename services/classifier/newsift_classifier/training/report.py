"""The evaluation as one HTML file that loads nothing else."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined

from newsift_classifier.training.metrics import (
    Metrics,
    Prediction,
    ReportTable,
    measure,
    sweep,
    tables,
)
from newsift_shared.urls import is_web_url

WORST_SHOWN = 25
THRESHOLDS = (0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)

Point = tuple[float | None, float | None]


@dataclass(frozen=True)
class Chart:
    title: str
    across: str
    up: str
    lines: dict[str, list[tuple[int, int]]]
    """Points in thousandths of each axis."""
    marks: list[tuple[int, int]]


def _line(points: Iterable[Point]) -> list[tuple[int, int]]:
    known = ((x, y) for x, y in points if x is not None and y is not None)
    return list(dict.fromkeys((round(x * 1000), round(y * 1000)) for x, y in known))


def _charts(swept: Sequence[tuple[float, Metrics]], now: Metrics) -> list[Chart]:
    def roc(metrics: Metrics) -> Point:
        return metrics.false_positive_rate.value, metrics.recall.value

    def precision(metrics: Metrics) -> Point:
        return metrics.recall.value, metrics.precision.value

    return [
        Chart(
            "ROC curve",
            "false-positive rate",
            "recall",
            {"": _line([(0, 0), *(roc(metrics) for _, metrics in swept)])},
            _line([roc(now)]),
        ),
        Chart(
            "Precision against recall",
            "recall",
            "precision",
            {"": _line(precision(metrics) for _, metrics in swept)},
            _line([precision(now)]),
        ),
        Chart(
            "Threshold trade-off",
            "threshold",
            "share forwarded",
            {
                "news": _line((score, f.recall.value) for score, f in swept),
                "not news": _line((score, f.false_positive_rate.value) for score, f in swept),
            },
            [],
        ),
    ]


def _trade_off(swept: Sequence[tuple[float, Metrics]]) -> ReportTable:
    rows = []
    for threshold in THRESHOLDS:
        if reached := bisect_right(swept, -threshold, key=lambda point: -point[0]):
            at = swept[reached - 1][1]
            rows.append([*map(str, (threshold, at.precision, at.recall, at.false_positive_rate))])
    columns = ("threshold", "precision", "recall", "false-positive rate")
    return ReportTable("At other thresholds", columns, rows)


def render_report(predictions: Sequence[Prediction], model: str, budget: float) -> str:
    swept = sweep(predictions)
    ranked = sorted(predictions, key=lambda each: each.score)
    passed = [each for each in reversed(ranked) if each.forwarded and each.relevant is False]
    missed = [each for each in ranked if each.relevant and not each.forwarded]
    templates = Environment(
        loader=PackageLoader("newsift_classifier", "training"),
        autoescape=True,
        undefined=StrictUndefined,
    )
    return templates.get_template("report.html").render(
        model=model,
        budget=budget,
        count=len(predictions),
        tables=[*tables(predictions), _trade_off(swept)],
        charts=_charts(swept, measure(predictions)),
        mistakes={
            "Worst false positives": passed[:WORST_SHOWN],
            "Worst misses": missed[:WORST_SHOWN],
        },
        is_web_url=is_web_url,
    )

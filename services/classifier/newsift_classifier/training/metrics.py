"""Recall, false-positive rate and curves: how well verdicts agree with labels."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from sklearn.metrics import confusion_matrix_at_thresholds

from newsift_classifier.model import Verdict
from newsift_classifier.training.examples import RelevanceLabel
from newsift_shared.messages import Article, Rejected

Z_95 = 1.959964


@dataclass(frozen=True)
class Prediction:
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
    news_site: bool = False


def to_prediction(label: RelevanceLabel, result: tuple[Article, Verdict] | Rejected) -> Prediction:
    """Give the label's own kind where it has one, and else the model's."""
    if isinstance(result, Rejected):
        forwarded, score, kind, language = False, 0.0, "unread", "unread"
        title, url, reason = result.title, result.url, result.reason
    else:
        article, verdict = result
        forwarded, score, kind = verdict.relevant, verdict.relevance.score, verdict.relevance.kind
        title, url, language = (
            article.title or article.text[:80],
            article.url,
            article.language or "unknown",
        )
        reason = verdict.reason or ""
    return Prediction(
        label.relevant,
        forwarded,
        score,
        label.kind or kind,
        language,
        title,
        url,
        reason,
        bool(label.news_site),
    )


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
        whole = self.total + spread
        return max(0, (centre - reach) / whole), min(1, (centre + reach) / whole)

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
class Metrics:
    recall: Share
    false_positive_rate: Share
    either_forwarded: Share

    @property
    def precision(self) -> Share:
        return Share(self.recall.hits, self.recall.hits + self.false_positive_rate.hits)


def measure(predictions: Sequence[Prediction]) -> Metrics:
    return Metrics(
        recall=share(each.forwarded for each in predictions if each.relevant),
        false_positive_rate=share(each.forwarded for each in predictions if each.relevant is False),
        either_forwarded=share(each.forwarded for each in predictions if each.relevant is None),
    )


def measure_by(
    predictions: Sequence[Prediction], key: Callable[[Prediction], str]
) -> dict[str, Metrics]:
    """Measure each group apart, the largest first."""
    groups = defaultdict(list)
    for each in predictions:
        groups[key(each)].append(each)
    return {name: measure(groups[name]) for name in sorted(groups, key=lambda n: -len(groups[n]))}


def sweep(predictions: Sequence[Prediction]) -> list[tuple[float, Metrics]]:
    """Give the points of the ROC and precision-recall curves, the strictest threshold first."""
    sure = [(each.relevant, each.score) for each in predictions if each.relevant is not None]
    if not sure:
        return []
    counts = confusion_matrix_at_thresholds(*zip(*sure, strict=True), pos_label=True)
    return [
        (
            threshold,
            Metrics(Share(int(tp), int(tp + fn)), Share(int(fp), int(fp + tn)), Share(0, 0)),
        )
        for tn, fp, fn, tp, threshold in zip(*counts, strict=True)
    ]


@dataclass(frozen=True)
class ReportTable:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]


def tables(predictions: Sequence[Prediction]) -> list[ReportTable]:
    """Lay out the figures once, for the terminal and for the HTML report."""
    whole = measure(predictions)
    labels = {"news": whole.recall, "not news": whole.false_positive_rate}
    if whole.either_forwarded.total:
        labels["either"] = whole.either_forwarded
    rates = {
        "precision": whole.precision,
        "recall": whole.recall,
        "false-positive rate": whole.false_positive_rate,
    }
    if on_news_sites := [each for each in predictions if each.news_site]:
        rates["false-positive rate on news sites"] = measure(on_news_sites).false_positive_rate
    return [
        ReportTable(
            "Confusion matrix",
            ("labelled", "forwarded", "rejected"),
            [(name, str(s.hits), str(s.total - s.hits)) for name, s in labels.items()],
        ),
        ReportTable(
            "Overall",
            ("figure", "value (count; 95% interval)"),
            [(name, value.with_interval()) for name, value in rates.items()],
        ),
        _breakdown("kind", measure_by(predictions, lambda each: each.kind)),
        _breakdown("language", measure_by(predictions, lambda each: each.language)),
    ]


def comparison(
    title: str, labels: Sequence[bool | None], verdicts: Mapping[str, Sequence[bool]]
) -> ReportTable:
    """Set several models' verdicts on the same pages side by side."""
    rows = []
    for name, passed in verdicts.items():
        pairs = [
            (label, each) for label, each in zip(labels, passed, strict=True) if label is not None
        ]
        recall, false = (share(p for label, p in pairs if label is side) for side in (True, False))
        right = share(label == each for label, each in pairs)
        rows.append((name, str(right), recall.with_interval(), false.with_interval()))
    return ReportTable(title, ("", "right", "recall", "false-positive rate"), rows)


def _breakdown(name: str, groups: dict[str, Metrics]) -> ReportTable:
    return ReportTable(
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

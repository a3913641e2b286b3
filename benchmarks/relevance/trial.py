"""One way to fit, set a threshold and measure, so that every row of the table is comparable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import expit

from benchmarks.relevance.corpus import LabelledRow
from newsift_classifier.features.vectors import Array
from newsift_classifier.thresholds import DECIMALS, DEFAULT_RATE, pick_threshold
from newsift_classifier.training.from_scratch import number_rivals, training_weight
from newsift_classifier.training.metrics import share
from newsift_classifier.training.svm import NEWS, deal_folds, fit_rivals, out_of_fold

Verdicts = Sequence[tuple[LabelledRow, bool]]

GROUPS: dict[str, Callable[[LabelledRow], bool]] = {
    "news pages": lambda row: row.relevant is True and row.part == "pages",
    "news articles": lambda row: row.relevant is True and row.part == "articles",
    "news not in English": lambda row: row.relevant is True and row.lang != "en",
    "non-news pages": lambda row: row.relevant is False and row.part == "pages",
    "news-site negatives": lambda row: row.relevant is False and row.news_site,
}
CV_COLUMNS = ("CV: news pages", "CV: news articles", "CV: news pages at 1% of all pages")


@dataclass(frozen=True)
class TrialResult:
    name: str
    test: Verdicts
    cross_validated: Sequence[str] = ("-",) * len(CV_COLUMNS)

    def cells(self) -> list[str]:
        return [self.name, *self.cross_validated, *(passing(self.test, name) for name in GROUPS)]


def passing(verdicts: Verdicts, group: str) -> str:
    return str(share(passed for row, passed in verdicts if GROUPS[group](row)))


def threshold_on(rows: Sequence[LabelledRow], scores: Array, *groups: str) -> float:
    return pick_threshold([scores[list(map(GROUPS[name], rows))] for name in groups], DEFAULT_RATE)


def cross_validated(rows: Sequence[LabelledRow], scores: Array) -> tuple[float, list[str]]:
    """Give the threshold of the default budget, and the figures of CV_COLUMNS."""
    strict = threshold_on(rows, scores, "non-news pages", "news-site negatives")
    loose = threshold_on(rows, scores, "non-news pages")
    wanted = (strict, "news pages"), (strict, "news articles"), (loose, "news pages")
    return strict, [passing(list(zip(rows, scores >= t, strict=True)), g) for t, g in wanted]


@dataclass
class Trial:
    train: list[LabelledRow]
    test: list[LabelledRow]
    rows: list[LabelledRow] = field(init=False)
    """Those that a kernel covers: the train rows with an article, then such test rows."""

    def __post_init__(self) -> None:
        self.rows = [row for row in self.train + self.test if row.article]
        self.articles = [row.article for row in self.rows if row.article]
        self.training = sum(row.article is not None for row in self.train)

    def run(self, name: str, kernel: Array, plain: bool = False) -> TrialResult:
        """Measure SVMs on a kernel. `plain` is one SVM, on the sure labels alone."""
        count = self.training
        labels = [row.example().label for row in self.rows[:count]]
        weight = np.array(list(map(training_weight, labels, self.articles)))
        rivals = number_rivals(labels)
        left_out = deal_folds([each.site for each in labels], classes=rivals == NEWS)
        if plain:
            rivals, weight = rivals.clip(max=0), np.floor(weight)
        fits = fit_rivals(kernel[:count, :count], rivals, weight, left_out)
        # The test rows are scored by the last fit, which has every train row.
        judged_by = np.pad(left_out, ((0, 0), (0, len(self.rows) - count)))
        judged_by[-1, count:] = True
        odds = out_of_fold(fits, kernel[:, :count], judged_by)
        scores = np.zeros(len(self.train) + len(self.test))
        scores[[bool(row.article) for row in self.train + self.test]] = expit(odds).round(DECIMALS)
        held_out, tested = np.split(scores, [len(self.train)])
        threshold, figures = cross_validated(self.train, held_out)
        return TrialResult(name, list(zip(self.test, tested >= threshold, strict=True)), figures)

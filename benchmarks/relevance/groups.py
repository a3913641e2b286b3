"""The groups of labelled rows that figures are given for."""

from collections.abc import Callable, Sequence

from benchmarks.relevance.corpus import LabelledRow
from newsift_classifier.languages import MAIN_LANGUAGES
from newsift_classifier.training.metrics import Share, share

Verdicts = Sequence[tuple[LabelledRow, bool]]


def _abroad(row: LabelledRow) -> bool:
    return row.part == "world" and row.lang not in MAIN_LANGUAGES


def _at_home(row: LabelledRow) -> bool:
    return row.part == "world" and row.lang in MAIN_LANGUAGES


GROUPS: dict[str, Callable[[LabelledRow], bool]] = {
    "world news": lambda row: row.relevant is True and _abroad(row),
    "world non-news": lambda row: row.relevant is False and _abroad(row),
    "world news, en and de": lambda row: row.relevant is True and _at_home(row),
    "world non-news, en and de": lambda row: row.relevant is False and _at_home(row),
    "news pages": lambda row: row.relevant is True and row.part == "pages",
    "news articles": lambda row: row.relevant is True and row.part == "articles",
    "non-news pages": lambda row: row.relevant is False and row.part == "pages",
    "news-site negatives": lambda row: (
        row.relevant is False and row.news_site and row.part != "world"
    ),
}


def group_cells(verdicts: Verdicts) -> list[Share]:
    return [share(passed for row, passed in verdicts if has(row)) for has in GROUPS.values()]


def recall_and_passed(verdicts: Verdicts) -> list[Share]:
    return [share(p for row, p in verdicts if row.relevant is side) for side in (True, False)]

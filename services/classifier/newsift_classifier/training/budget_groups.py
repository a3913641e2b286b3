"""The sets of non-news pages on each of which the false-positive budget must hold."""

from collections.abc import Sequence

import numpy as np

from newsift_classifier.features.measures import has_markup
from newsift_classifier.features.vectors import Array
from newsift_classifier.languages import MAIN_LANGUAGES
from newsift_classifier.thresholds import (
    DEFAULT_RATE,
    OTHER_LANGUAGES,
    UNSEEN_LANGUAGES,
    needed_negatives,
)
from newsift_classifier.training.examples import RelevanceExample, on_news_site


def budget_groups(examples: Sequence[RelevanceExample]) -> dict[str, Array]:
    """Give a mask for each set that is large enough to measure the budget."""
    labels = [each.label for each in examples]
    negative = np.array([label.relevant is False for label in labels])
    is_page = np.array([each.article is None or has_markup(each.article) for each in examples])
    main = np.array([each.language in MAIN_LANGUAGES for each in examples])
    groups = {
        "pages": negative & main & is_page,
        "news sites": negative & main & on_news_site(labels),
        OTHER_LANGUAGES: negative & ~main,
        UNSEEN_LANGUAGES: negative & ~main,
    }
    large = {name: g for name, g in groups.items() if g.sum() >= needed_negatives(DEFAULT_RATE)}
    covered = np.logical_or.reduce([~negative, *large.values()]).all()
    return large if covered else {**large, "all": negative}

"""The scores that `newsift evaluate` and the benchmark report."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from statistics import fmean

from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer


def f1_by_label(
    wanted: Sequence[Collection[str]], found: Sequence[Collection[str]]
) -> dict[str, float]:
    """Score each label that occurs in the truth. A row may have any number of them."""
    labels = sorted({label for truth in wanted for label in truth})
    # scikit-learn takes a single column for no multi-label problem, so two empty ones are added.
    binarizer = MultiLabelBinarizer(classes=[*labels, 0, 1], sparse_output=True)
    known = set(labels)
    truths, guesses = (
        binarizer.fit_transform([known.intersection(row) for row in rows])
        for rows in (wanted, found)
    )
    scores = f1_score(truths, guesses, average=None, zero_division=0).tolist()
    return dict(zip(labels, scores, strict=False))


def pooled_f1(
    wanted: Sequence[Collection[Hashable]], found: Sequence[Collection[Hashable]]
) -> float:
    """Give the micro-averaged F1 over all rows' items."""
    pairs = [
        (item in truth, item in guess)
        for truth, guess in zip(wanted, found, strict=True)
        for item in {*truth, *guess}
    ]
    return float(f1_score(*zip(*pairs, strict=True), zero_division=0)) if pairs else 0.0


def share(flags: Sequence[bool]) -> float:
    return fmean(flags) if flags else 0.0


def b_cubed(truths: Sequence[str], groups: Sequence[str]) -> tuple[float, float, float]:
    """Give precision, recall and F1, averaged over the articles."""
    both = Counter(zip(truths, groups, strict=True))
    truth_sizes, group_sizes = Counter(truths), Counter(groups)
    precision = sum(n * n / group_sizes[group] for (_, group), n in both.items()) / len(truths)
    recall = sum(n * n / truth_sizes[truth] for (truth, _), n in both.items()) / len(truths)
    return precision, recall, 2 * precision * recall / (precision + recall)


def suppression(truths: Sequence[str], groups: Sequence[str], most: int) -> dict[str, float]:
    """Replay --max-per-story over reports in their order of arrival."""
    passed: dict[str, list[str]] = {}
    wrong = []
    for truth, group in zip(truths, groups, strict=True):
        if len(passed.setdefault(group, [])) < most:
            passed[group].append(truth)
        else:
            wrong.append(truth not in passed[group])
    told = {truth for each in passed.values() for truth in each}
    return {
        "reports suppressed": len(wrong) / len(truths),
        "of those, another event": share(wrong),
        "events lost": 1 - len(told) / len(set(truths)),
    }

"""The scores that `newsift evaluate` and the benchmark report."""

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from statistics import fmean


def f1(right: float, found: float, wanted: float) -> float:
    return 2 * right / (found + wanted) if right else 0.0


def f1_by_label(
    wanted: Sequence[Collection[str]], found: Sequence[Collection[str]]
) -> dict[str, float]:
    """Score each label that occurs in the truth. A row may have any number of them."""
    pairs = zip(wanted, found, strict=True)
    right = Counter(label for truth, guess in pairs for label in truth if label in guess)
    truths = Counter(label for truth in wanted for label in truth)
    guesses = Counter(label for guess in found for label in guess)
    return {label: f1(right[label], guesses[label], truths[label]) for label in sorted(truths)}


def pooled_f1(
    wanted: Sequence[Collection[Hashable]], found: Sequence[Collection[Hashable]]
) -> float:
    right = sum(len(set(truth) & set(guess)) for truth, guess in zip(wanted, found, strict=True))
    return f1(right, sum(map(len, found)), sum(map(len, wanted)))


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

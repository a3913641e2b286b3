"""Train on the train splits alone, and print the tables of docs/relevance.md.

It also shows what each group of features adds. With --quick, leave that out, and the other methods
and the other folds.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from benchmarks.relevance.ablation import feature_groups
from benchmarks.relevance.build import TRAIN_ONLY, build
from benchmarks.relevance.corpus import LabelledRow, load_split, shown
from benchmarks.relevance.rivals import rules, sentence_embeddings
from benchmarks.relevance.trial import (
    CV_COLUMNS,
    GROUPS,
    Trial,
    TrialResult,
    cross_validated,
    passing,
)
from benchmarks.relevance.vectors import embed_openings
from newsift_classifier.features.forms import BLURBS, FORMS, PAGE, form_of, reduced
from newsift_classifier.model import RelevanceModel, Verdict, load_relevance
from newsift_classifier.thresholds import pick_thresholds
from newsift_classifier.training.from_scratch import train
from newsift_classifier.training.metrics import share
from newsift_shared.settings import Settings

BUDGETS = (0.002, 0.005, 0.01, 0.02, 0.05)

Judged = list[tuple[LabelledRow, Verdict | None]]


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n")
    for cells in chain([columns, ["---"] * len(columns)], rows):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


def judge(model: RelevanceModel, rows: list[LabelledRow], form: str) -> Judged:
    return [
        (row, model.judge(reduced(row.article, form)) if row.article else None)
        for row in shown(rows, f"Judging as {form}")
    ]


def verdicts(judged: Judged) -> list[tuple[LabelledRow, bool]]:
    return [(row, bool(verdict and verdict.relevant)) for row, verdict in judged]


def at_budget(model: RelevanceModel, judged: Judged, rate: float) -> list[object]:
    bars = pick_thresholds(model.weights.negatives, rate)
    passed = [
        (row, bool(v and row.article and v.relevance.score >= bars[form_of(row.article)]))
        for row, v in judged
    ]
    return [rate, bars[PAGE], *(passing(passed, name) for name in GROUPS)]


def by_kind(judged: Judged) -> Iterator[list[object]]:
    for kind, _ in Counter(row.kind for row, _ in judged).most_common():
        members = [(row, verdict) for row, verdict in judged if row.kind == kind]
        forwarded = [
            share(passed for row, passed in verdicts(members) if row.part == part)
            for part in ("pages", "articles")
        ]
        yield [kind, *forwarded, share(v.relevance.kind == kind for _, v in members if v)]


def by_field(judged: Judged, name: str) -> Iterator[list[object]]:
    for value, _ in Counter(getattr(row, name) for row, _ in judged).most_common(9):
        members = [pair for pair in verdicts(judged) if getattr(pair[0], name) == value]
        yield [value, *(share(p for r, p in members if r.relevant is s) for s in (True, False))]


def other_folds(rows: list[LabelledRow]) -> Iterator[list[object]]:
    """The threshold rests on ten pages, so it moves with the way that sites fall into folds."""
    for seed in (1, 2):
        trained = train([row.example() for row in rows], embed_openings, seed)
        threshold, figures = cross_validated(rows, trained.scores[PAGE])
        yield [seed, threshold, *figures]


def main() -> None:
    trial = Trial(load_split("train"), load_split("test"))
    trained = build(trial.train, TRAIN_ONLY)
    model = load_relevance(Settings(models=TRAIN_ONLY))
    judged = judge(model, trial.test, PAGE)
    ours = TrialResult(
        "newsift", verdicts(judged), cross_validated(trial.train, trained.scores[PAGE])[1]
    )
    others = (rules(trial), sentence_embeddings(trial), feature_groups(trial))
    results = chain([ours], *([] if "--quick" in sys.argv else others))
    table("Share forwarded", ["", *CV_COLUMNS, *GROUPS], map(TrialResult.cells, results))
    table(
        "Budgets", ["budget", "threshold", *GROUPS], (at_budget(model, judged, r) for r in BUDGETS)
    )
    table("Kinds", ["kind", "pages forwarded", "articles forwarded", "kind named"], by_kind(judged))
    for name in ("source", "lang"):
        table(f"By {name}", [name, "recall", "false positives"], by_field(judged, name))

    sure = [row for row in trial.test if row.relevant is not None]
    poorer = ((form, verdicts(judge(model, sure, form))) for form in FORMS[1:])
    rows = ([f, model.thresholds[f], *(passing(each, g) for g in GROUPS)] for f, each in poorer)
    table("With less to go on", ["form", "threshold", *GROUPS], rows)
    held_out = trained.scores[BLURBS[0]] >= model.thresholds[BLURBS[0]]
    blurbs = list(zip(trial.train, held_out, strict=True))
    table("CV: the train splits as blurbs", list(GROUPS), [[passing(blurbs, g) for g in GROUPS]])
    encoded = share(bool(v and v.encoded) for row, v in judged if row.part == "pages")
    print(f"\nTest pages encoded: {encoded}")
    if "--quick" not in sys.argv:
        table("Other folds", ["seed", "threshold", *CV_COLUMNS], other_folds(trial.train))


if __name__ == "__main__":
    main()

"""Print the tables of docs/relevance.md: python -m benchmarks.relevance [SECTION...]

The model is trained on the train splits alone. Delete build/benchmarks/train-only to train it anew.
"""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

from benchmarks.data import SCRATCH
from benchmarks.relevance.build import TRAIN_ONLY, build
from benchmarks.relevance.corpus import LabelledRow, load_genre, load_split, shown
from benchmarks.relevance.groups import GROUPS, Verdicts, group_cells, recall_and_passed
from benchmarks.relevance.rivals import rules
from benchmarks.relevance.vectors import embed_openings
from newsift_classifier.features.forms import FORMS, PAGE, reduced
from newsift_classifier.model import RelevanceModel, Verdict, load_relevance
from newsift_classifier.thresholds import pick_thresholds
from newsift_classifier.training.metrics import share
from newsift_shared.settings import Settings

BUDGETS = (0.002, 0.005, 0.01, 0.02, 0.05)
LEFT_OUT = ("ru", "ja", "ar")
GENRE_SETS = ("saudinewsnet", "lawtimes", "gilets_jaunes", "guardian", "inshorts_briefs")
TWO = ["recall", "false positives"]


def table(title: str, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n")
    for cells in chain([columns, ["---"] * len(columns)], rows):
        print(f"| {' | '.join(map(str, cells))} |", flush=True)


@cache
def trained(folder: Path = TRAIN_ONLY, without: tuple[str, ...] = ()) -> RelevanceModel:
    if not folder.exists():
        build([row for row in load_split("train") if row.lang not in without], folder)
    model = load_relevance(Settings(models=folder))
    return replace(model, embed=lambda article: embed_openings([article])[0])


@cache
def tested() -> list[LabelledRow]:
    return load_split("test")


def judge(
    model: RelevanceModel, rows: Sequence[LabelledRow], form: str = PAGE
) -> list[tuple[LabelledRow, Verdict | None]]:
    return [
        (row, model.judge(reduced(row.article, form)) if row.article else None)
        for row in shown(rows, f"Judging as {form}")
    ]


def verdicts(model: RelevanceModel, rows: Sequence[LabelledRow], form: str = PAGE) -> Verdicts:
    return [(row, bool(each and each.relevant)) for row, each in judge(model, rows, form)]


def default_budget() -> None:
    judged = judge(trained(), tested())
    passed = [(row, bool(each and each.relevant)) for row, each in judged]
    table("The default budget", list(GROUPS), [group_cells(passed)])
    world = [pair for pair in passed if pair[0].part == "world"]
    for name in ("lang", "source"):
        values = Counter(getattr(row, name) for row, _ in world).most_common(16)
        parts = ((value, [p for p in world if getattr(p[0], name) == value]) for value, _ in values)
        table(f"world by {name}", [name, *TWO], ([v, *recall_and_passed(p)] for v, p in parts))
    kinds = [
        [
            kind,
            share(each for row, each in passed if row.kind == kind and row.part == "world"),
            share(each for row, each in passed if row.kind == kind and row.part != "world"),
            share(each.relevance.kind == kind for row, each in judged if each and row.kind == kind),
        ]
        for kind, _ in Counter(row.kind for row in tested()).most_common()
    ]
    table("By kind", ["kind", "world forwarded", "others forwarded", "kind named"], kinds)
    for part in ("pages", "world"):
        encoded = share(bool(each and each.encoded) for row, each in judged if row.part == part)
        print(f"\nEncoded, of {part}: {encoded}")


def budgets() -> None:
    def at(rate: float) -> list[object]:
        thresholds = pick_thresholds(trained().weights.negatives, rate)
        return [rate, *group_cells(verdicts(replace(trained(), thresholds=thresholds), tested()))]

    table("Budgets", ["budget", *GROUPS], map(at, BUDGETS))


def unseen_languages() -> None:
    model = trained(SCRATCH / "languages-left-out", LEFT_OUT)
    rows = [row for row in tested() if row.part == "world" and row.lang in LEFT_OUT]
    table(f"Trained without {', '.join(LEFT_OUT)}", TWO, [recall_and_passed(verdicts(model, rows))])


def genre() -> None:
    passed = {name: verdicts(trained(), load_genre(name)) for name in GENRE_SETS}
    abroad = [pair for each in passed.values() for pair in each if pair[0].lang != "en"]
    parts = {**passed, "all but English": abroad}.items()
    table("Publishers' labels", ["set", *TWO], ([n, *recall_and_passed(p)] for n, p in parts))


def forms() -> None:
    sure = [row for row in tested() if row.relevant is not None]
    rows = ([form, *group_cells(verdicts(trained(), sure, form))] for form in FORMS[1:])
    table("With less to go on", ["form", *GROUPS], rows)


def other_methods() -> None:
    pages = [row for row in tested() if row.part != "articles"]
    rows = ([n, *group_cells([(r, r.url in urls) for r in pages])] for n, urls in rules().items())
    table("Rules, on pages alone", ["rule", *GROUPS], rows)


SECTIONS: dict[str, Callable[[], None]] = {
    "default": default_budget,
    "unseen": unseen_languages,
    "genre": genre,
    "forms": forms,
    "budgets": budgets,
    "rules": other_methods,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - SECTIONS.keys():
        sys.exit(f"No section {', '.join(unknown)}. Choose from: {', '.join(SECTIONS)}.")
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()

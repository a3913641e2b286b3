"""Each enrichment on its test sets, read and scored as `newsift evaluate` does, with a baseline."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks.data import data_path, read_rows
from benchmarks.enrichment import baselines, world
from benchmarks.enrichment.bias_rows import FAINT, BiasRow, held_out_rows, training_rows
from benchmarks.enrichment.keywords import keyword_figures
from benchmarks.enrichment.world import Results
from newsift.inputs.enrichment_labels import read_examples
from newsift_enricher.training.authors import train_authors
from newsift_enricher.training.evaluation import Measurements, evaluate, rouge
from newsift_enricher.training.examples import Example, without_repeats
from newsift_enricher.training.labels import Trained, train_labels
from newsift_enricher.training.topics import train_topics
from newsift_shared.messages import Content
from newsift_shared.ml.model_files import save_model
from newsift_shared.settings import Settings


def examples(kind: str, name: str) -> list[Example]:
    return read_examples(kind, [str(data_path(f"{name}.jsonl.gz"))], {})


def measure_own(kind: str, trained: Trained, test: Sequence[Example]) -> Measurements:
    with TemporaryDirectory() as folder:
        save_model(Path(folder), kind, trained.header, trained.arrays)
        return evaluate(kind, test, Settings(models=Path(folder)))


def summary() -> Results:
    test = examples("summary", "summary/cnndm.test")
    yield "CNN", evaluate("summary", test, Settings())
    yield "CNN, baseline", rouge(test, [baselines.first_two(each.content.text) for each in test])


def labels(kind: str, *others: str) -> Results:
    train = examples(kind, "model-labelled/tone.train")
    for name in ("model-labelled/tone.test", *others):
        test = examples(kind, name)
        yield name, evaluate(kind, test, Settings())
        yield f"{name}, baseline", baselines.word_svm(train, test)


def own_categories() -> Results:
    for name, without in (("agnews", None), ("agnews", "business"), ("bbc", None)):
        train, test = (
            [e for e in examples("category", f"category/{name}.{split}") if without not in e.labels]
            for split in ("train", "test")
        )
        title = f"{name} without {without}" if without else name
        trained = train_labels("category", without_repeats(train), Settings())
        yield title, measure_own("category", trained, test)
        yield f"{title}, baseline", baselines.word_svm(train, test)


def bias() -> Results:
    def example(row: BiasRow) -> Example:
        types = tuple(name for name in row.labels if name != FAINT)
        return Example(Content(id="", text=row.text, language="en"), types)

    for name in ("babe", "basil"):
        yield name, evaluate("bias", examples("bias", f"bias/{name}.test"), Settings())
    typed = list(map(example, held_out_rows()))
    yield "held-out types", evaluate("bias", typed, Settings())
    yield "held-out types, baseline", baselines.every_type(typed)
    train, test = (
        [each._replace(labels=(str(bool(each.labels)),)) for each in rows]
        for rows in (map(example, training_rows()), examples("bias", "bias/babe.test"))
    )
    yield "babe, baseline", baselines.word_svm(train, test, balanced=True)


def entities() -> Results:
    name = "entities/conllpp.test"
    rows, test = read_rows(f"{name}.jsonl.gz"), examples("entities", name)
    english = [e._replace(content=e.content.replace(language="en")) for e in test]
    yield "the field", evaluate("entities", english, Settings())
    yield "every mention, four types", {"F1": world.mention_f1(rows, ("PER", "ORG", "LOC", "MISC"))}


def story() -> Results:
    for name in ("ecbplus", "allsides2021", "basil"):
        test = examples("story", f"stories/{name}.test")
        yield name, evaluate("story", test, Settings())
        yield f"{name}, baseline", baselines.batch_stories(test)


def topics() -> Results:
    train, test = (examples("topics", f"category/bbc.{split}") for split in ("train", "test"))
    trained, _ = train_topics((each.content for each in train), Settings())
    yield "bbc", measure_own("topics", trained, test)
    yield "bbc, baseline", baselines.word_clusters(train, test)


def author() -> Results:
    train, test = (examples("author", f"authorship/reuters50.{each}") for each in ("train", "test"))
    yield "all 50", measure_own("author", train_authors(without_repeats(train)), test)
    yield "all 50, baseline", baselines.word_svm(train, test)
    writers = sorted({each.labels for each in train})
    runs = []
    for start in range(0, 50, 10):
        group = writers[start : start + 10]
        known, asked = ([e for e in rows if e.labels in group] for rows in (train, test))
        strangers = random.Random(0).sample([e for e in test if e.labels not in group], 200)
        figures = measure_own("author", train_authors(without_repeats(known)), asked + strangers)
        runs.append(figures | {"baseline": baselines.word_svm(known, asked)["accuracy"]})
    yield "five groups of ten", {name: fmean(run[name] for run in runs) for name in runs[0]}


SECTIONS: dict[str, Callable[[], Results]] = {
    "summary": summary,
    "category": lambda: labels("category"),
    "own-categories": own_categories,
    "sentiment": lambda: labels("sentiment", "sentiment/semeval2007.test"),
    "emotion": lambda: labels("emotion", "emotion/semeval2007.test"),
    "bias": bias,
    "entities": entities,
    "keywords": keyword_figures,
    "story": story,
    "world-category": world.category,
    "world-tone": world.tone,
    "world-entities": world.entities,
    "world-story": world.story,
    "topics": topics,
    "author": author,
}

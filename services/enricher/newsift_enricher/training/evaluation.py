"""Measure an enrichment on labelled articles, through the same code that fills the feed."""

import asyncio
import random
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from sklearn.metrics import normalized_mutual_info_score

from newsift_enricher.dedup.signature import Signature
from newsift_enricher.dedup.stories import Stories
from newsift_enricher.enrichments.author import load_authors
from newsift_enricher.enrichments.bias import open_bias_model
from newsift_enricher.pipeline import built_in_loader
from newsift_enricher.reading import Reading
from newsift_enricher.training import metrics
from newsift_enricher.training.examples import UNTYPED, Example
from newsift_enricher.training.metrics import f1_by_label, share
from newsift_enricher.weights import models_of
from newsift_shared.errors import NewsiftError
from newsift_shared.ops.concurrency import parallel_map
from newsift_shared.settings import Settings
from newsift_shared.state.sqlite import temporary_state

Measurements = dict[str, float]
Examples = Sequence[Example]

SHUFFLES = 5


def evaluate(kind: str, examples: Examples, settings: Settings) -> Measurements:
    if kind in ("category", "sentiment", "emotion"):
        figures = _labels(kind, examples, settings)
    else:
        figures = MEASURES[kind](examples, settings)
    return {"rows": len(examples), **figures}


def values_of(field: str, examples: Examples, settings: Settings) -> list[Any]:
    step = built_in_loader(field)(settings)
    if step is None:
        raise NewsiftError(
            "There are no topics yet. Train them, and pass their folder as --models."
        )

    def value(example: Example) -> Any:
        known = step.accepts(example.content.language)
        return step.run(Reading(example.content)) if known else None

    return list(parallel_map(value, examples))


def _labels(kind: str, examples: Examples, settings: Settings) -> Measurements:
    values = values_of(kind, examples, settings)
    if kind != "category":
        values = [tone and (tone.summary or tone.headline) for tone in values]
    found = [[value.label.casefold()] if value else [] for value in values]
    wanted = [[example.labels[0].casefold()] for example in examples]
    given, asked = ({label for row in rows for label in row} for rows in (found, wanted))
    if len(given) > 1 and not given & asked:
        raise NewsiftError(
            f"The table's labels ({', '.join(sorted(asked)[:5])}) are not the model's "
            f"({', '.join(sorted(given)[:5])}). For a model of your own, pass --models."
        )
    by_label = f1_by_label(wanted, found)
    return {
        "no answer": found.count([]),
        "accuracy": share([a == b for a, b in zip(wanted, found, strict=True)]),
        "macro F1": fmean(by_label.values()),
        **{f"F1 {label}": score for label, score in by_label.items()},
    }


def _bias(examples: Examples, settings: Settings) -> Measurements:
    values = values_of("bias", examples, settings)
    found = [{name for span in spans or () for name in span.types} for spans in values]
    wanted = [set(example.labels) for example in examples]
    binary = ([[str(bool(types))] for types in rows] for rows in (wanted, found))
    pairs = [(bool(truth), bool(guess)) for truth, guess in zip(wanted, found, strict=True)]
    figures = {
        "macro F1, biased or not": fmean(f1_by_label(*binary).values()),
        "precision": share([truth for truth, guess in pairs if guess]),
        "recall": share([guess for truth, guess in pairs if truth]),
        "unbiased rows flagged": share([guess for truth, guess in pairs if not truth]),
    }
    if by_type := f1_by_label([types - {UNTYPED} for types in wanted], found):
        figures["macro F1 over types"] = fmean(by_type.values())
        figures["macro F1 over types, bias given"] = _naming_of_types(examples, settings)
    for name, score in by_type.items():
        named = [name in truth for truth, guess in zip(wanted, found, strict=True) if name in guess]
        figures |= {f"F1 {name}": score, f"precision {name}": share(named)}
    return figures


def _naming_of_types(examples: Examples, settings: Settings) -> float:
    """Ask for the types of every row that has some, which leaves out the errors of flagging."""
    model = open_bias_model(models_of("bias", settings)[0], settings)
    typed = [example for example in examples if set(example.labels) - {UNTYPED}]
    readings = (Reading(example.content) for example in typed)
    found = list(
        parallel_map(lambda each: model.types(model.full(each, [each.whole])[0]), readings)
    )
    return fmean(f1_by_label([set(each.labels) - {UNTYPED} for each in typed], found).values())


def _author(examples: Examples, settings: Settings) -> Measurements:
    if not (authors := load_authors(settings)):
        raise NewsiftError("There is no author model. Train one, and pass its folder as --models.")
    known = {name.casefold() for name in authors.model.labels}
    forced, named, strangers = [], [], []
    for content, (writer, *_) in examples:
        reading = Reading(content)
        likely = authors.likely(reading) if content.language in authors.model.languages else None
        if writer.casefold() not in known:
            strangers.append(likely is not None)
            continue
        best = likely.label if likely else authors.best(reading)
        forced.append(best.casefold() == writer.casefold())
        if likely:
            named.append(forced[-1])
    figures: Measurements = {"rows by other writers": len(strangers)}
    if strangers:
        figures["other writers given a name"] = share(strangers)
    if forced:
        figures["accuracy, forced to choose"] = share(forced)
        figures["share named"] = len(named) / len(forced)
        figures["accuracy when named"] = share(named)
    return figures


def _topics(examples: Examples, settings: Settings) -> Measurements:
    found = [topic.id if topic else -1 for topic in values_of("topic", examples, settings)]
    wanted = [example.labels[0] for example in examples]
    return {
        "no answer": found.count(-1),
        "topics used": len(set(found) - {-1}),
        "NMI": float(normalized_mutual_info_score(wanted, found)),
    }


def _summary(examples: Examples, settings: Settings) -> Measurements:
    return rouge(examples, values_of("summary", examples, settings))


def rouge(examples: Examples, summaries: Sequence[str | None]) -> Measurements:
    try:
        from rouge_score.rouge_scorer import RougeScorer
    except ImportError:
        raise NewsiftError("Scoring summaries needs: pip install rouge-score") from None
    scorer = RougeScorer(["rouge1", "rouge2"], use_stemmer=True)
    pairs = zip(examples, summaries, strict=True)
    scores = [scorer.score(example.labels[0], summary or "") for example, summary in pairs]
    return {f"ROUGE-{n}": fmean(each[f"rouge{n}"].fmeasure for each in scores) for n in (1, 2)}


def _entities(examples: Examples, settings: Settings) -> Measurements:
    values = values_of("entities", examples, settings)
    found = [{f"{each.type}:{each.text}".casefold() for each in row or ()} for row in values]
    wanted = [{label.casefold() for label in example.labels} for example in examples]
    return {"F1": metrics.pooled_f1(wanted, found)}


def _story(examples: Examples, settings: Settings) -> Measurements:
    """Place the reports one by one, in several orders. Dates would give the answer away."""
    undated = [
        example._replace(content=example.content.model_copy(update={"published_at": None}))
        for example in examples
    ]
    signatures = story_signatures(undated, settings)
    runs = []
    for seed in range(SHUFFLES):
        order = random.Random(seed).sample(range(len(examples)), len(examples))
        truths = [examples[row].labels[0] for row in order]
        groups = asyncio.run(group([signatures[row] for row in order], settings))
        names = ("B-cubed precision", "B-cubed recall", "B-cubed F1")
        run = dict(zip(names, metrics.b_cubed(truths, groups), strict=True))
        for most in [settings.max_per_story] if settings.max_per_story else (1, 3):
            for name, figure in metrics.suppression(truths, groups, most).items():
                run[f"at most {most}: {name}"] = figure
        runs.append(run)
    return {name: fmean(run[name] for run in runs) for name in runs[0]}


def story_signatures(examples: Examples, settings: Settings) -> list[Any]:
    return [each and each.signature for each in values_of("story", examples, settings)]


async def group(signatures: Sequence[Signature | None], settings: Settings) -> list[str]:
    with temporary_state() as state:
        stories = Stories(state, settings)
        return [
            (await stories.add(str(row), signature)).id if signature else f"alone {row}"
            for row, signature in enumerate(signatures)
        ]


MEASURES: dict[str, Callable[[Examples, Settings], Measurements]] = {
    "bias": _bias,
    "author": _author,
    "topics": _topics,
    "summary": _summary,
    "entities": _entities,
    "story": _story,
}

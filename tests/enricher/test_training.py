"""Training on a user's table, and using and measuring what comes of it."""

import json
import random

import numpy as np
import pytest
from lxml import html
from typer.testing import CliRunner

import newsift.cli.train_enrichments  # noqa: F401
from newsift.cli.app import app
from newsift.inputs.enrichment_labels import read_examples
from newsift_enricher.enrichments.author import Anonymiser
from newsift_enricher.enrichments.bias import open_bias_model
from newsift_enricher.nlp.embedding import normalize
from newsift_enricher.pipeline import built_in_loader
from newsift_enricher.training.topics import choose_count, split_oversized
from newsift_shared.errors import NewsiftError
from newsift_shared.ml.encoders.checkpoints import E5, GENRE, MEANING, SMALL
from newsift_shared.ml.encoders.store import prepared_checkpoint
from newsift_shared.ml.model_files import load_model
from newsift_shared.settings import Settings
from tests.enricher.samples import FLOOD, FLOOD_AGAIN, SUBJECTS, reading, subject_rows, write_rows
from tests.support import newsift as run_newsift

STYLES = {
    "Ann Lee": "The {} was, however, a {}; the {} was not.",
    "Bo Chan": "Wow! A {} and a {} and a {}!",
    "Cy Roe": "Is it the {}? Or is it that {} (or some {})?",
    "Di Fox": "We think -- as they do -- that {} of {} beats {}...",
}


@pytest.fixture
def command(tmp_path):
    def run(verb, kind, rows):
        table = write_rows(tmp_path / f"{verb}.jsonl", rows)
        more = ["--json"] if verb == "evaluate" else []
        arguments = [verb, kind, table, "--models", str(tmp_path), *more]
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if more else None

    return run


def field(name, folder, text):
    return built_in_loader(name)(Settings(models=folder)).run(reading(text))


def essay(style, seed):
    choose, words = random.Random(seed), " ".join(SUBJECTS.values()).split()
    return " ".join(style.format(*choose.sample(words, 3)) for _ in range(9))


@pytest.mark.parametrize("kind", ["category", "sentiment", "emotion"])
def test_own_labels_replace_the_shipped_ones(command, kind):
    command("train", kind, subject_rows(6))
    assert command("evaluate", kind, subject_rows(3, seed=1))["accuracy"] == 1


def test_a_table_of_other_labels_is_named_as_the_cause(command):
    with pytest.raises(NewsiftError, match="are not the model's"):
        command("evaluate", "category", subject_rows(1))


@pytest.mark.parametrize("kind", ["category", "bias", "author", "topics"])
def test_too_little_to_learn_from_is_a_clear_error(command, kind):
    with pytest.raises(NewsiftError, match=r"Training needs|Topics need"):
        command("train", kind, [{"text": FLOOD[1], "label": "one"}] * 20)


def test_one_label_in_several_spellings_is_one_label(tmp_path):
    spellings = ["Café", "Café", "CAFÉ", "cafe\u0301", "Café.", "\uff23afé"]
    table = write_rows(tmp_path / "t.jsonl", [{"text": "A text", "label": s} for s in spellings])
    assert {each.labels for each in read_examples("category", [table], {})} == {("Café",)}


def test_own_bias_types(command):
    def rows(seed):
        each = subject_rows(8, seed)
        return [{**row, "label": "Ad copy" if row["label"] == "money" else ""} for row in each]

    command("train", "bias", rows(0))
    figures = command("evaluate", "bias", rows(1))
    assert figures["F1 ad_copy"] > 0.9
    assert figures["macro F1 over types, bias given"] == 1


def test_after_download_for_training_no_training_needs_another_encoder(tmp_path):
    # A cache with the converted checkpoints, but none of the graphs that are built on them.
    (encoders := tmp_path / "cache/encoders").mkdir(parents=True)
    for checkpoint in (GENRE, SMALL, E5, MEANING):
        source = prepared_checkpoint(checkpoint, Settings())
        (encoders / source.name).mkdir()
        for file in (each for each in source.iterdir() if ".onnx" not in each.name):
            (encoders / source.name / file.name).symlink_to(file)
    cache = ["--cache-dir", encoders.parent]
    run_newsift("download", "--training", *cache)
    before, used = set(encoders.rglob("*")), {}
    for language in ("en", "de"):
        rows = [row | {"language": language} for row in subject_rows(8)]
        rows = [row | {"label": "ad" if row["label"] == "money" else ""} for row in rows]
        table = write_rows(tmp_path / "rows.jsonl", rows)
        run_newsift("train", "bias", table, "--models", tmp_path, *cache)
        model = load_model(tmp_path / "bias.safetensors")
        used[language] = model.header["close"]["encoder"]
        open_bias_model(model, Settings(cache_dir=encoders.parent))
    assert used == {"en": E5.name, "de": MEANING.name}
    assert set(encoders.rglob("*")) == before


def test_an_author_is_known_by_style_and_not_by_byline(command, tmp_path):
    rows = [
        {"text": f"By {name}\n{essay(style, f'{name}{seed}')}", "author": name}
        for name, style in STYLES.items()
        for seed in range(8)
    ]
    command("train", "author", rows)
    bo = essay(STYLES["Bo Chan"], 99)
    named = field("likely_author", tmp_path, bo)
    assert named.label == "Bo Chan"
    assert field("likely_author", tmp_path, f"By Ann Lee\n{bo}\nann.lee@example.org") == named
    assert field("likely_author", tmp_path, FLOOD[1]) is None
    assert field("likely_author", tmp_path, "Wow! A goal!") is None
    test = [{"text": bo, "author": "bo chan"}, {"text": FLOOD[1], "author": "Someone Else"}]
    figures = command("evaluate", "author", test)
    assert (figures["accuracy, forced to choose"], figures["other writers given a name"]) == (1, 0)


@pytest.mark.parametrize(
    "credit",
    [
        "By Someone Unknown",
        "ANN LEE, staff writer",
        "(Reporting by Jo Park; editing by Al Diaz)",
        "Write to alee@example.org",
        "--London Newsroom +44 171 555 0100",
    ],
)
def test_credits_are_no_evidence(credit):
    anonymise, text = Anonymiser.of(["AnnLee"]), "The bank cut its rate.\nShares rose."
    assert anonymise(f"{credit}\n{text}\n{credit}") == text


def test_topics_are_found_named_mapped_and_assigned(command, tmp_path):
    rows = [{**row, "title": "<script>"} for row in subject_rows(12)]
    command("train", "topics", rows)
    assert command("evaluate", "topics", subject_rows(4, seed=1))["NMI"] == pytest.approx(1)
    topic = field("topic", tmp_path, "Surgeons at the hospital treated forty patients.")
    assert set(topic.words[:4]) <= set(SUBJECTS["medicine"].split())
    page = html.parse(tmp_path / "topics.html")
    assert (len(page.xpath("//circle")), page.xpath("//script")) == (len(rows), [])


def test_a_small_corpus_is_not_cut_into_crumbs():
    generator = np.random.default_rng(0)
    stories = np.repeat(generator.normal(size=(30, 24)), 5, axis=0)
    assert choose_count(normalize(stories + generator.normal(0, 0.3, stories.shape))) <= 7


def test_an_oversized_cluster_is_split():
    corners = np.eye(3, dtype=np.float32)
    points = normalize(
        np.repeat(corners, 30, axis=0) + np.random.default_rng(0).normal(0, 0.05, (90, 3))
    )
    centroids = split_oversized(points, np.stack([corners[:2].mean(axis=0), corners[2]]))
    assert sorted(centroids.round().tolist()) == sorted(corners.tolist())


def test_the_fields_that_cannot_be_trained_can_be_measured(command):
    reports = [{"title": title, "text": text, "story": 7} for title, text in (FLOOD, FLOOD_AGAIN)]
    assert command("evaluate", "story", reports)["B-cubed F1"] == 1
    summary = {"text": "The bank cut its rate.", "summary": "The bank cut jobs today."}
    assert command("evaluate", "summary", [summary])["ROUGE-1"] == pytest.approx(0.6)
    names = [{"text": "Spain", "type": "LOC"}, {"text": "Italy", "type": "place"}]
    row = {"text": "It rained all day in Spain.", "entities": names}
    assert command("evaluate", "entities", [row])["F1"] == pytest.approx(2 / 3)


def test_labels_are_read_as_people_write_them(tmp_path, caplog):
    table = tmp_path / "labels.csv"
    table.write_text("Body;Category\na;Sport\nb; sport \nc;Sport\nd;1.0\ne;1\nf;\ng;NaN\n")
    labels = [each.labels for each in read_examples("category", [str(table)], {})]
    assert labels == [("Sport",)] * 3 + [("1",)] * 2
    assert "line 7 has no label" in caplog.text

"""`newsift enrich`, and the plug-in that the manual shows."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from newsift.inputs.enrichment_rows import content_of, read_enrichment_rows
from newsift.pipeline.enrich_table import enrich_table
from newsift_enricher.pipeline import BUILT_IN, load_enricher
from newsift_shared.errors import NewsiftError
from newsift_shared.settings import Settings
from tests.enricher.samples import FLOOD, FLOOD_AGAIN, GERMAN, subject_rows, write_rows
from tests.support import json_lines, newsift

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "examples" / "reading_time"


def install(folder, points):
    """Leave what pip would leave of a package with these entry points."""
    about = folder / "sample-1.0.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: sample\nVersion: 1.0\n")
    lines = "".join(f"{name} = {target}\n" for name, target in points.items())
    (about / "entry_points.txt").write_text(f"[newsift.enrichments]\n{lines}")


async def enriched(path, **settings):
    lines = []
    await enrich_table(str(path), {}, Settings(**settings), lines.append)
    return [json.loads(line, parse_constant=pytest.fail) for line in lines]


def test_rows_come_back_in_order_with_the_plug_ins_field_and_without_torch(tmp_path):
    project = tomllib.loads((SAMPLE / "pyproject.toml").read_text())["project"]
    install(tmp_path, project["entry-points"]["newsift.enrichments"])
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    rows = [{"title": t, "text": text, "mine": [1]} for t, text in (FLOOD, GERMAN, FLOOD_AGAIN)]
    table = write_rows(tmp_path / "news.jsonl", rows)
    out = json_lines(newsift("enrich", table, env={"PYTHONPATH": f"{tmp_path}:{SAMPLE}"}).stdout)
    flood, german, again = (row.pop("enrichment") for row in out)
    assert out == rows
    assert list(flood) == [*BUILT_IN, "reading_time"]
    assert again["story"] == {"id": flood["story"]["id"], "first": False}
    assert (german["bias"], german["reading_time"]) == (None, {"seconds": 7})


def test_the_manual_shows_the_sample_as_it_is():
    manual = (ROOT / "docs" / "enrichment.md").read_text(encoding="utf-8")
    assert (SAMPLE / "reading_time.py").read_text() in manual
    assert (SAMPLE / "pyproject.toml").read_text().split("\n\n")[-1] in manual


def test_a_broken_plug_in_is_named_and_can_be_skipped(tmp_path, monkeypatch):
    install(tmp_path, {"odd": "no_such_module:load"})
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(NewsiftError, match="plug-in odd could not start"):
        load_enricher(Settings(skip_enrichments=list(BUILT_IN)))
    assert load_enricher(Settings(skip_enrichments=[*BUILT_IN, "odd"])).versions == {}


async def test_an_odd_row_keeps_its_place(tmp_path):
    table = tmp_path / "odd.jsonl"
    table.write_text(
        '{"text":"Stocks fall","n":NaN}\n{"text":\n{"text":null}\n{"text":"\\ud83d a"}\n'
    )
    short, broken, empty, half = await enriched(table)
    assert (short["n"], short["enrichment"]["category"]["label"]) == (None, "economy")
    assert broken["enrichment"] is None and "line 2" in broken["error"]
    assert set(empty["enrichment"].values()) == {None}
    assert half["text"] == "\ud83d a"


async def test_a_stated_language_is_believed(tmp_path):
    rows = [{"text": FLOOD[1], "language": tag} for tag in ("en-GB", "fr", "English", "")]
    out = await enriched(write_rows(tmp_path / "news.jsonl", rows))
    assert [row["enrichment"]["bias"] for row in out] == [[], None, [], []]


def test_a_headline_of_english_words_is_english_despite_its_names(tmp_path):
    titles = ["Gabriel Marquez, Nobel laureate, dies in Mexico", GERMAN[0], "Le maire va partir"]
    table = write_rows(tmp_path / "news.jsonl", [{"title": each} for each in titles])
    languages = [content_of(row).language for row in read_enrichment_rows(table, {})]
    assert languages == ["en", "de", None]


def test_the_manuals_commands_work_as_shown(tmp_path):
    for seed, name in enumerate(["labelled.csv", "held-out.csv", "articles.csv"]):
        lines = [f'"{row["text"]}",{row["label"]}\n' for row in subject_rows(4, seed)]
        (tmp_path / name).write_text("".join(["text,label\n", *lines]))
    manual = (ROOT / "docs" / "enrichment.md").read_text(encoding="utf-8")
    commands = re.findall(r"(?m)^newsift ([^>\n]*)", manual)
    shipped, _, measured, own = (newsift(*each.split(), cwd=tmp_path).stdout for each in commands)
    assert json_lines(shipped)[0]["enrichment"]["category"]["label"] == "sport"
    assert re.search(r"accuracy +1.000", measured)
    assert all(row["enrichment"]["category"]["label"] == row["label"] for row in json_lines(own))

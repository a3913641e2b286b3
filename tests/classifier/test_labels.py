import json

import pytest

from newsift.inputs.relevance_labels import read_labels
from newsift_shared.errors import NewsiftError
from tests.classifier.samples import written


def meanings(path, **overrides):
    return [each.label.relevant for each in read_labels([str(path)], overrides).by_id.values()]


def correction(article, relevant, version=1):
    record = {"schema_version": version, "id": article.id, "relevant": relevant}
    return json.dumps({**record, "corrected_at": "2026-03-25", "article": article.model_dump()})


@pytest.mark.parametrize(
    "spellings",
    [
        ("TRUE", "False", ""),
        ("1", "0", "NaN"),
        ("1,0", "0,0", "N/A"),
        ("1.00E+00", "-1", "None"),
        ("Yes", "no", "either"),
        ("News", "Not news", "unsure"),
        ("relevant", "not_relevant", "null"),
        ("WAHR", "FALSCH", " "),
        ("news", "opinion", "release"),
    ],
)
def test_labels_as_people_spell_them(tmp_path, spellings):
    rows = "".join(f"https://a.example/{n};{label}\n" for n, label in enumerate(spellings))
    (tmp_path / "labels.csv").write_text(f"Link;Relevant\n{rows}")
    assert meanings(tmp_path / "labels.csv") == [True, False, None]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("url,label\nhttps://a.example/1,maybe\n", "line 2 has the label 'maybe'"),
        ("url,verdict\nhttps://a.example/1,yes\n", "--column label=NAME"),
        ("url,label\nhttps://a.example/1,\n", "No page is labelled"),
    ],
)
def test_unusable_tables_name_the_cause(tmp_path, table, message):
    (tmp_path / "labels.csv").write_text(table)
    with pytest.raises(NewsiftError, match=message):
        meanings(tmp_path / "labels.csv")


def test_the_last_correction_wins_and_a_torn_line_is_skipped(tmp_path, caplog):
    a, b, c = written("news", 3)
    lines = [correction(a, True), correction(b, True), correction(c, True)[:90]]
    lines += [correction(a, False), correction(b, None)]
    path = tmp_path / "corrections.jsonl"
    path.write_text("\n".join(lines))
    [only] = read_labels([str(path)], {}).by_id.values()
    assert (only.source, only.label.relevant, only.label.corrected) == (a, False, True)
    assert "line 3" in caplog.text

    path.write_text(correction(a, True, version=2))
    with pytest.raises(NewsiftError, match="another version"):
        meanings(path)

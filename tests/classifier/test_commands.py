import csv
import json
import re
import shlex
import subprocess

import pytest

from newsift.demo.site import FEED_PATH, PAGES, render_site, serve_site
from tests.classifier.samples import written
from tests.classifier.test_labels import correction
from tests.inputs.test_archives import record
from tests.support import json_lines, newsift
from tools.cluster import NEWSIFT, clean_environment

LOOPBACK = {"NEWSIFT_ALLOW_NETWORK": "127.0.0.1/32", "NEWSIFT_HOST_DELAY": "0"}
FIELDS = {"url", "relevant", "score", "reason", "title", "text", "authors", "published_at"}


@pytest.fixture
def documented(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/relevance.md").read_text()
    return [shlex.split(command) for command in re.findall(r"(?m)^newsift (.*)", manual)]


def write_table(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def test_classify_gives_every_page_a_line_in_order(documented, tmp_path):
    [report] = written("news")
    rows = [json.dumps({"title": report.title, "text": report.text}), "{torn", '{"text": "Hi."}']
    (tmp_path / "rows.jsonl").write_text("\n".join(rows))
    with serve_site() as base:
        command = [base + FEED_PATH if "://" in word else word for word in documented[0]]
        done = newsift(*command, "rows.jsonl", env=LOOPBACK, cwd=tmp_path)
    *pages, row, torn, short = lines = json_lines(done.stdout)

    expected = {base + page.path: page.kind in ("news", "syndicated copy") for page in PAGES}
    assert {page["url"]: page["relevant"] for page in pages} == expected
    assert all(line.keys() == row.keys() >= FIELDS for line in lines)
    assert (row["relevant"], row["reason"], row["text"]) == (True, None, report.text)
    assert row["weighed_for"][0]["weight"] > 0
    assert (torn["reason"], short["reason"], short["score"]) == ("bad_row", "empty", None)
    assert "7 relevant, 7 not" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["rows.jsonl"]


def test_classify_answers_a_pipe_that_stays_open():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*NEWSIFT, "classify", "-"], env=clean_environment(), **pipes) as process:
        for kind in ("news", "opinion"):
            [each] = written(kind)
            print(
                json.dumps({"title": each.title, "text": each.text}), file=process.stdin, flush=True
            )
            assert json.loads(process.stdout.readline())["kind"] == kind
    assert process.returncode == 0


def test_train_and_evaluate_as_documented(documented, tmp_path):
    wanted = {"news": "yes", "sport": "no", "opinion": "no"}
    for name, seed in (("labels.csv", 0), ("held-out.csv", 50)):
        rows = [(a.title, a.text, v) for k, v in wanted.items() for a in written(k, 5, seed)]
        # A cell's markup is dropped, so this is how a title comes to hold a tag.
        hostile = (
            "&lt;script&gt;alert(1)&lt;/script&gt;\x1b[31m",
            written("evergreen")[0].text,
            "yes",
        )
        write_table(tmp_path / name, ("title", "text", "label"), rows + [hostile] * bool(seed))
    body = render_site("https://news.example")[PAGES[0].path][1].encode()
    (tmp_path / "pages.warc.gz").write_bytes(record("storm", body, [("Content-Type", "text/html")]))
    urls = [("https://news.example/storm", 1), ("https://news.example/gone", 0)]
    write_table(tmp_path / "urls.csv", ("url", "label"), urls)

    trained, evaluated = (newsift(*command, cwd=tmp_path) for command in documented[1:3])
    assert re.search(r"before +68.8% \(11/16\).*\n *after +100.0% \(16/16\)", trained.stdout)
    assert "Too few labels to measure" in trained.stderr
    assert "1 not in the archives" in trained.stderr
    assert re.search(r"news +5 +1 *\n *not news +0 +10", evaluated.stdout)
    assert re.search(r"recall +83.3% \(5/6; 43.6% to 97.0%\)", evaluated.stdout)
    report = (tmp_path / "report.html").read_text()
    assert report.count("<svg") == 3
    assert "&lt;script&gt;alert(1)" in report
    assert "<script" not in report


def test_training_on_corrections_shows_before_and_after(documented, tmp_path):
    (tmp_path / ".newsift").mkdir()
    lines = [correction(each, False) for each in written("sport", 6)]
    (tmp_path / ".newsift/corrections.jsonl").write_text("\n".join(lines))
    done = newsift(*documented[3], cwd=tmp_path)
    assert re.search(r"before +0.0% \(0/6\).*\n *after +100.0% \(6/6\)", done.stdout)
    assert (tmp_path / "models/relevance.safetensors").exists()

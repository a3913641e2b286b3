import gzip
import re
import shlex

from newsift.demo.site import PAGES, render_site
from newsift.inputs import article_columns
from tests.inputs.test_archives import record
from tests.support import json_lines, newsift


def test_the_documented_commands_account_for_every_page(pytestconfig, tmp_path):
    site = render_site("https://news.example")
    storm, rescue = (site[page.path][1].encode() for page in PAGES[:2])
    archive = record("storm", storm, [("Content-Type", "text/html")]) + record("x", status="404 No")
    (tmp_path / "CC-NEWS.warc.gz").write_bytes(archive)
    (tmp_path / "saved-pages").mkdir()
    (tmp_path / "saved-pages/rescue.html").write_bytes(rescue)
    (tmp_path / "artikel.csv").write_text("titel;inhalt\nBöen;Der Hafen bleibt zu.\n", "cp1252")

    manual = (pytestconfig.rootpath / "docs/inputs.md").read_text()
    commands = re.findall(r"(?m)^newsift (.*)", manual)
    quick = {"NEWSIFT_SKIP_ENRICHMENTS": "all", "NEWSIFT_EXTRACT_WORKERS": "1"}
    _, classified = (newsift(*shlex.split(each), cwd=tmp_path, env=quick) for each in commands)

    feed = json_lines(gzip.decompress((tmp_path / "feed.jsonl.gz").read_bytes()).decode())
    assert {each["title"] for each in feed} == {page.title for page in PAGES[:2]}
    (rejected,) = json_lines((tmp_path / "rejected.jsonl").read_text())
    assert rejected["reason"] == "http_404"
    assert [each["title"] for each in json_lines(classified.stdout)] == ["Böen"]


def test_the_documented_column_names_are_found(pytestconfig):
    manual = (pytestconfig.rootpath / "docs/inputs.md").read_text()
    roles = manual.partition("| Role |")[2].partition("\n\n")[0]
    rows = re.findall(r"(?m)^\| `(\w+)` \| (.*?) \|", roles)
    assert len(rows) == 9
    for role, names in rows:
        for name in re.findall(r"`(\w+)`", names):
            assert article_columns().matches((name,))[role] == [name]

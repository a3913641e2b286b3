"""An exception that a command goes on after is shown and counted."""

import logging

from newsift.cli.progress import PlainLog
from newsift.demo.site import PAGES, render_site
from newsift_enricher.pipeline import BUILT_IN
from tests.enricher.test_enrich_command import install
from tests.support import json_lines, newsift

PLUG_IN = """
from newsift_enricher.step import Step

def look_up(reading):
    raise KeyError("no such ticker")

def load(settings):
    return Step(look_up)
"""


def test_a_run_shows_and_counts_a_plug_ins_exception(tmp_path):
    install(tmp_path, {"odd": "odd:load"})
    (tmp_path / "odd.py").write_text(PLUG_IN)
    page = tmp_path / "storm.html"
    page.write_text(render_site("https://news.example")[PAGES[0].path][1], "utf-8")
    folder, skipped = ("--data-dir", tmp_path / "data"), ",".join(BUILT_IN)
    run = newsift(
        "run", page, *folder, "--skip-enrichments", skipped, env={"PYTHONPATH": str(tmp_path)}
    )
    assert [record["enrichment"]["odd"] for record in json_lines(run.stdout)] == [None]
    assert "KeyError: 'no such ticker'" in run.stderr
    assert 'odd.py", line 5, in look_up' in run.stderr
    assert "0 already seen, 1 failed enrichment (1 odd)." in run.stderr


def test_a_traceback_comes_once_and_holds_no_secret_or_escape_code(capsys):
    log = logging.Logger("test")
    log.addHandler(PlainLog())
    for secret in ("first-secret", "second-secret"):
        try:
            raise OSError(f"\x1b[2J https://bob:{secret}@api.example/")
        except OSError:
            log.exception("The crawler failed")
    shown = capsys.readouterr().err
    assert (shown.count("The crawler failed: OSError:"), shown.count("Traceback")) == (2, 1)
    assert "-secret" not in shown and "\x1b[2J" not in shown

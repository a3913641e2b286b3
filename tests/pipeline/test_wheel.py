"""The default install: the wheel alone, with no torch, outside the checkout."""

import json

import pytest

from tests.enricher.samples import subject_rows, write_rows
from tests.support import newsift
from tools.wheel import install_alone


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return [install_alone(tmp_path_factory.mktemp("wheel"))]


def test_the_demo_runs_without_torch(program, tmp_path):
    packages = {path.name for path in program[0].parents[1].glob("lib/*/site-packages/*")}
    assert "newsift_shared" in packages
    assert packages.isdisjoint({"torch", "transformers", "tools", "benchmarks", "tests"})
    done = newsift("demo", program=program, cwd=tmp_path)
    assert "Storm closes Port Alder harbour" in done.stdout.partition("Not forwarded")[0]
    assert "Warning" not in done.stderr


def test_it_trains_on_a_users_labels(program, tmp_path):
    table = write_rows(tmp_path / "rows.jsonl", subject_rows(4))
    newsift("train", "category", table, "--models", tmp_path, program=program)
    done = newsift("evaluate", "category", table, "--models", tmp_path, "--json", program=program)
    assert json.loads(done.stdout)["accuracy"] == 1


def test_a_named_model_says_what_to_install(program, tmp_path):
    done = newsift("download", "--sentiment-model", "any/name", program=program, check=False)
    assert done.returncode == 1
    assert "[torch]" in done.stderr

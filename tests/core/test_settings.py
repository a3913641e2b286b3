import subprocess
import sys

import pytest

from newsift_shared.errors import NewsiftError
from newsift_shared.settings import load_settings
from tools.generated_docs import generated_pages


@pytest.fixture
def toml(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "newsift.toml"


def test_a_flag_wins_over_the_environment_which_wins_over_the_file(toml, monkeypatch):
    toml.write_text("host_delay = 3\nremember = 3\nretention = 3\n")
    monkeypatch.setenv("NEWSIFT_HOST_DELAY", "2")
    monkeypatch.setenv("NEWSIFT_REMEMBER", "2")
    settings = load_settings(host_delay="1")
    assert (settings.host_delay, settings.remember, settings.retention) == (1, 2, 3)


def test_a_file_saved_by_notepad_reads_the_same(toml):
    toml.write_bytes(b"\xef\xbb\xbfHost-Delay = 3\r\n")
    assert load_settings().host_delay == 3


@pytest.mark.parametrize(
    ("text", "named"),
    [("host_dealy = 1", "host_dealy: no such"), ("remember = -1", "remember"), ("[", "TOML")],
)
def test_a_bad_setting_is_named(toml, text, named):
    toml.write_text(text)
    with pytest.raises(NewsiftError, match=named):
        load_settings()


def test_secrets_are_not_shown():
    settings = load_settings(redis="redis://:horse@host", kafka_password="horse")
    assert "horse" not in repr(settings) + settings.model_dump_json()


def test_generated_docs_are_current():
    stale = [path.name for path, text in generated_pages().items() if path.read_text() != text]
    assert not stale, "Run `make docs`."


def test_help_imports_no_model_library():
    command = [sys.executable, "-X", "importtime", "-m", "newsift", "--help"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in imported
    assert not imported & {"torch", "sklearn", "onnxruntime", "transformers", "trafilatura"}

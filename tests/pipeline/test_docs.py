"""The samples in the manual run as they stand, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from newsift.cli import load_commands
from newsift.demo.site import FEED_PATH, PAGES
from tests.support import newsift
from tools.cluster import clean_environment

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def shown_commands(page):
    lines = "".join(blocks(page, "(?:sh|bash|console)")).replace("\\\n", " ").splitlines()
    found = (
        re.search(r"(?:^|(?<!-n)[ /])newsift ([^|>&;]+)", line.split(" #")[0]) for line in lines
    )
    return [shlex.split(each[1]) for each in found if each]


@pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_take_their_flags(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
    for words in shown_commands(page):
        command = typer.main.get_command(load_commands())
        while hasattr(command, "commands") and words[0] != "--help":
            command = command.commands[words.pop(0)]
        known = {"--help", *(flag for option in command.params for flag in option.opts)}
        assert {word.split("=")[0] for word in words if word.startswith("--")} <= known


def test_the_readme_then_the_feed_and_operations_samples(site, tmp_path):
    env = {"NEWSIFT_ALLOW_NETWORK": "127.0.0.0/8", "NEWSIFT_HOST_DELAY": "0"}
    first = shown_commands(ROOT / "README.md")[0]
    newsift(*(site + FEED_PATH if "://" in word else word for word in first), cwd=tmp_path, env=env)
    (sample,) = blocks(ROOT / "docs/feed.md", "python")
    command = [sys.executable, "-c", sample]
    printed = subprocess.check_output(command, cwd=tmp_path, env=clean_environment(), text=True)
    assert PAGES[0].title in printed
    for words in shown_commands(ROOT / "docs/operations.md"):
        if words[0] not in ("serve", "submit"):
            newsift(*words, cwd=tmp_path, env=env)

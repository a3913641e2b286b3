"""`newsift sources`, and what docs/sources.md shows."""

import re
import shlex
from pathlib import Path

from newsift_crawler.requests import parse_request
from tests.support import json_lines, newsift

DOC = (Path(__file__).parents[2] / "docs" / "sources.md").read_text()
OPML = """<opml><body><outline text="[red]Sport&#27;[2J">
<outline xmlUrl="https://sport.example/rss"/><outline xmlUrl="https://news.example/feed.xml"/>
</outline></body></opml>"""


def test_the_documented_commands(tmp_path):
    (tmp_path / "subscriptions.opml").write_text(OPML)
    commands = re.search(r"```sh\n(.*?)```", DOC, re.DOTALL)[1].splitlines()
    _, imported, listed, _ = (newsift(*shlex.split(line)[1:], cwd=tmp_path) for line in commands)
    assert "Added 1 source; 1 already there" in imported.stderr
    assert re.search(r"new +0 +0 +never +https://daily.example/ #europe", listed.stdout)
    assert "#[red]Sport" in listed.stdout and "\x1b" not in listed.stdout
    news, sport = json_lines(newsift("sources", "list", "--json", cwd=tmp_path).stdout)
    assert (news["tags"][0], len(news["tags"])) == ("europe", 2)
    assert (sport["url"], sport["state"]) == ("https://sport.example/rss", "new")
    assert all(f"`{field}`" in DOC for field in sport)


def test_mistakes_are_named_and_good_lines_are_kept(tmp_path):
    (tmp_path / "feeds.txt").write_text("https://news.example/feed\nftp://old.example/feed\n")
    added = newsift("sources", "add", "feeds.txt", cwd=tmp_path, check=False)
    assert added.returncode == 1 and "line 2" in added.stderr and "Added 1 source" in added.stderr
    removed = newsift("sources", "remove", "https://other.example/", cwd=tmp_path, check=False)
    assert removed.returncode == 1 and "https://other.example/" in removed.stderr


def test_the_documented_message():
    request = parse_request(re.search(r"```json\n(.*?)```", DOC, re.DOTALL)[1].encode())
    assert request.backfill and request.origin.metadata == {"row": 7}

"""Corrections and further sources, from the site to the `updates` topic."""

import asyncio
import json

from newsift.api import updates
from newsift.demo.server import serve_pages
from newsift.demo.site import CORRECTED, FEED_PATH, SPANISH_FEED_PATH, render_site
from tests.pipeline.test_run import LOOPBACK, records
from tests.support import json_lines, newsift
from tests.texts import BRIDGE

QUICK = (*LOOPBACK, "--skip-enrichments", "all", "--updates", "updates.jsonl")


def test_a_correction_and_a_second_source_each_give_one_update(tmp_path):
    def find(path):
        return (found := site.get(path)) and (found[0], found[1].encode())

    def run(*paths):
        done = newsift("run", *(base + each for each in paths), *QUICK, cwd=tmp_path)
        return json_lines(done.stdout)

    async def read():
        found = updates(data_dir=tmp_path / ".newsift", group="desk", follow=False)
        return [json.loads(each.encode()) async for each in found]

    with serve_pages(find) as base:
        site = render_site(base)
        feed = {each["url"]: each for each in run(FEED_PATH)}
        site = render_site(base, corrected=True)
        assert not feed.keys() & {each["url"] for each in run(FEED_PATH, SPANISH_FEED_PATH)}
        site = {path: (kind, f"{text} ") for path, (kind, text) in site.items()}
        assert run(*(url.removeprefix(base) for url in feed)) == []

    written = records(tmp_path / "updates.jsonl")
    listed, revised = sorted(written, key=lambda each: each["kind"])
    old, new = feed[base + CORRECTED.path], revised["article"]
    assert revised.keys() == {"schema_version", "kind", "id", "revision", "article"}
    assert (revised["id"], revised["revision"], new["id"]) == (old["id"], 2, old["id"])
    assert new.keys() == old.keys() and new["title"] == CORRECTED.title != old["title"]
    assert listed.keys() == {"schema_version", "kind", "id", "origin"}
    assert listed["origin"]["source"] == base + SPANISH_FEED_PATH
    assert listed["id"] == feed[listed["origin"]["submitted_url"]]["id"]
    assert json_lines(newsift("tail", "updates", cwd=tmp_path).stdout) == written
    assert [asyncio.run(read()) for _ in "12"] == [written, []]


def test_a_saved_page_and_a_row_are_revised_when_given_again(tmp_path):
    url, title = "https://sample.example/news/bridge", "Council closes Mill Street bridge"

    def run(vehicles, name):
        text = BRIDGE.replace("14,000", vehicles)
        body = "".join(f"<p>{line}</p>" for line in text.split("\n"))
        head = f"<html lang=en><link rel=canonical href={url}><h1>{title}</h1>"
        row = json.dumps({"url": url, "title": title, "text": text})
        (tmp_path / name).write_text(head + body if name.endswith("html") else row)
        return json_lines(newsift("run", name, *QUICK, cwd=tmp_path).stdout)

    (first,) = run("14,000", "page.html")
    assert run("15,000", "page.html") == run("16,000", "rows.jsonl") == []
    revised = [each for each in records(tmp_path / "updates.jsonl") if each["kind"] == "revised"]
    assert [(each["id"], each["revision"]) for each in revised] == [
        (first["id"], n) for n in (2, 3)
    ]
    assert "16,000" in revised[-1]["article"]["text"]

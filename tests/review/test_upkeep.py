"""Sources, dead letters, watches and revisions, and a page that stays open while things change."""

import shutil

import pytest
from selenium.webdriver import Keys

from newsift_crawler.http.errors import FetchError
from newsift_crawler.sources.polling import note_failure
from newsift_crawler.sources.registry import source_reports
from newsift_enricher.watches.store import list_watches
from newsift_shared.bus import Record
from newsift_shared.messages import DeadLetter, Topic, UrlRequest
from newsift_shared.urls import url_id
from tests.review.browsing import click, every, reload_until, said, texts, until
from tests.review.support import MARKUP, PLAIN, forwarded, publish, review

FEEDS = [f"https://{name}.example/feed.xml" for name in "abc"]


def fill_in(browser, **fields):
    for name, value in fields.items():
        every(browser, f"details [name={name}]")[0].send_keys(str(value))
    click(browser, "Add")


def remove(browser, name):
    click(browser, "Remove", name)
    browser.switch_to.alert.accept()
    until(browser, lambda: "Removed" in said(browser, ".notice"))


@pytest.fixture
def page(backend, backend_settings, tmp_path):
    given = backend_settings.model_dump(exclude_unset=True)
    given["redis"] = backend_settings.redis.get_secret_value()
    env = {f"NEWSIFT_{name.upper()}": str(value) for name, value in given.items()}
    with review(tmp_path / "data", **env) as page:
        yield page


async def test_looking_after_sources_dead_letters_and_watches(browser, page, backend, tmp_path):
    opml = tmp_path / "mine.opml"
    opml.write_text(f'<opml><body><outline xmlUrl="{FEEDS[2]}"/></body></opml>')
    browser.get(f"{page.url}/sources")
    typed = f"{FEEDS[0]}?api_key=hunter2hunter2\n{opml}\n{FEEDS[1]}"
    fill_in(browser, urls=typed, file=opml, tags="daily, <b>")
    until(browser, lambda: "Added 3 sources" in said(browser, ".notice"))
    assert "line 2" in said(browser, ".notice.bad")
    assert "hunter2" not in browser.page_source
    assert texts(browser, ".source bdi") == ["daily", "<b>"] * 3

    await note_failure(backend.state, url_id(FEEDS[1]), FEEDS[1], FetchError("http_500", MARKUP))
    payload = UrlRequest(url=FEEDS[1]).encode()
    letter = DeadLetter(
        id="b", url=FEEDS[1], stage="crawler", topic=Topic.URLS, error=MARKUP, payload=payload
    )
    await backend.bus.publish([Record(Topic.DEAD_LETTER, "b", letter.encode())])
    reload_until(browser, lambda: texts(browser, ".badge") == ["1", "1"])
    assert texts(browser, ".source .facts :first-child") == ["failing", "new", "new"]
    assert texts(browser, ".source p.bad") == [MARKUP]
    remove(browser, "a.example")
    assert {each.source.url async for each in source_reports(backend.state)} == {*FEEDS[1:]}

    browser.get(page.url)
    assert "1 of 2 sources" in said(browser, ".notice a")
    click(browser, "failed")
    until(browser, lambda: MARKUP in said(browser, ".failure"))
    click(browser, "Replay it")
    until(browser, lambda: "1 queued again" in said(browser) and not every(browser, ".failure"))
    page.client.post("/dead-letters/replay")
    (again,) = [each.value async for each in backend.bus.read(Topic.URLS)]
    assert UrlRequest.model_validate_json(again).url == FEEDS[1]

    await backend.bus.publish([forwarded("a", watches=[{"name": "Port"}]), forwarded("b")])
    browser.get(f"{page.url}/watches")
    fill_in(browser, name="port")
    until(browser, lambda: "needs a term" in said(browser, ".notice"))
    fill_in(browser, terms=f"Port Averly\n{MARKUP}", without="wine")
    until(browser, lambda: texts(browser, ".watch bdi") == ["Port Averly", MARKUP, "wine"])
    assert [watch.name for watch in await list_watches(backend.state)] == ["port"]
    reload_until(browser, lambda: "1 in the feed" in said(browser))
    click(browser, "port")
    until(browser, lambda: texts(browser, "article h3") == ["a"])
    browser.get(f"{page.url}/watches")
    remove(browser, "port")
    assert await list_watches(backend.state) == []


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.txt", "", "No URL of a source"),
        ("../../rows.jsonl", f'{{"text": "{PLAIN}"}}', "rows.jsonl holds articles"),
        ("paper.pdf", "%PDF-1.7", "paper.pdf is a PDF"),
        ("many.txt", "https://a.example/\n" * 10_001, "more than 10,000"),
    ],
    ids=["empty", "articles", "pdf", "many"],
)
def test_an_import_that_cannot_be_used_says_why(site, name, content, cause):
    answer = site.client.post("/sources", files={"file": (name, content.encode())})
    assert (answer.status_code, cause in answer.text) == (400, True)
    assert "No source is polled" in answer.text


def test_an_article_shows_its_revisions(browser, site):
    browser.get(site.url)
    assert texts(browser, ".revised") == ["Revision 2: derby replayed"]
    click(browser, "Revision 2")
    until(browser, lambda: texts(browser, "h1") == ["derby replayed"])
    assert texts(browser, "del") == ["derby"]
    assert texts(browser, "ins") == ["derby replayed", MARKUP]
    assert "Also listed by https://second.example/feed" in said(browser, ".updates")
    every(browser, ".updates .chips a")[0].click()
    until(browser, lambda: texts(browser, "h1") == ["derby"])


async def test_signing_in_then_new_articles_then_another_folder(browser, tmp_path):
    token = "correct-horse-battery"
    with review(tmp_path / "data", NEWSIFT_REVIEW_TOKEN=token) as page:
        browser.get(f"{page.url}/?q=harbour")
        every(browser, "[name=token]")[0].send_keys(token, Keys.ENTER)
        until(browser, lambda: texts(browser, ".empty") == ["No article matches."])
        await publish(page.data_dir, [forwarded("fresh"), forwarded("other", text="Zebras.")])
        click(browser, "Show 1 new article")
        until(browser, lambda: texts(browser, ".item h3") == ["fresh"])

        shutil.rmtree(page.data_dir)
        browser.refresh()
        assert "removed or replaced" in said(browser, ".notice")
        await publish(tmp_path / "next", [forwarded("moved")])
        (tmp_path / "next").rename(page.data_dir)
        reload_until(browser, lambda: texts(browser, ".item h3") == ["moved"])

        every(browser, "header button")[0].click()
        until(browser, lambda: texts(browser, "h1") == ["Sign in"])
        browser.get(f"{page.url}/rejected")
        assert texts(browser, "h1") == ["Sign in"]


def test_a_text_that_is_too_long_stays_in_its_field(browser, site):
    browser.get(f"{site.url}/try")
    browser.execute_script("document.querySelector('textarea').value = '字'.repeat(120_000)")
    click(browser, "Judge")
    until(browser, lambda: "more than 1 MB" in said(browser, "#status"))
    assert browser.execute_script("return document.querySelector('textarea').value.length")

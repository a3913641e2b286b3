"""Only the label that was meant is saved, and the page shows what was."""

import asyncio

import pytest
from selenium.webdriver import ActionChains, Keys

from tests.review.browsing import click, every, press, said, texts, try_out, until
from tests.review.support import publish, rejected, review

NAMES = [f"r{number:02}" for number in range(20)]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("marking") / "data"
    asyncio.run(publish(data_dir, [rejected(name, 0.79 - i / 100) for i, name in enumerate(NAMES)]))
    with review(data_dir, "--skip-enrichments", "all") as page:
        page.shows(NAMES[-1], "/rejected")
        yield page


@pytest.fixture
def page(running, browser):
    (running.data_dir / "corrections.jsonl").unlink(missing_ok=True)
    browser.get(f"{running.url}/correct")
    return running


def pressed(browser):
    return texts(browser, ".item:has([aria-pressed=true]) :is(h3, [aria-pressed=true])")


def test_undo_takes_back_the_last_mark_and_restores_the_one_before(browser, page):
    click(browser, "Not news", "r01")
    until(browser, lambda: pressed(browser) == ["r01", "Not news"])
    press(browser, "k", "y", "u")
    until(browser, lambda: len(page.corrections()) == 3)
    press(browser, "j", "y", "u")
    expected = [("r01", False), ("r00", True), ("r00", None), ("r01", True), ("r01", False)]
    until(browser, lambda: page.corrections() == expected)
    until(browser, lambda: pressed(browser) == ["r01", "Not news"])
    assert "at least 5 marks, so 4 more" in said(browser, "#marked")


def test_the_second_click_of_two_hits_the_same_button(browser, page):
    places = [button.rect for button in every(browser, ".choices button")[:3]]
    ActionChains(browser).click(every(browser, "[value=news]")[0]).perform()
    until(browser, lambda: every(browser, ".forward"))
    assert [button.rect for button in every(browser, ".choices button")[:3]] == places
    ActionChains(browser).click().perform()
    until(browser, lambda: page.corrections() == [("r00", True)] * 2)


def test_a_failed_save_stays_in_sight_until_it_is_made_good(browser, page):
    (lock := page.data_dir / "corrections.jsonl.lock").unlink(missing_ok=True)
    lock.mkdir()
    try:
        press(browser, "j", "y")
        until(browser, lambda: "directory" in said(browser, ".unsaved"))
    finally:
        lock.rmdir()
    press(browser, "y")
    until(browser, lambda: pressed(browser) == ["r01", "News"])
    assert texts(browser, ".item:has(.unsaved) h3") == ["r00"]
    assert "Not saved" in said(browser, "#unsaved")
    click(browser, "News", "r00")
    until(browser, lambda: said(browser, "#unsaved") == "" and len(pressed(browser)) == 4)


@pytest.mark.parametrize("kept_alive", [True, False])
def test_back_shows_the_marks_and_keeps_the_place(browser, page, kept_alive):
    if not kept_alive:
        # Browsers load such a page anew from their cache.
        browser.execute_script("navigator.locks.request('held', () => new Promise(() => {}))")
    press(browser, "j" * 15, "n", Keys.ENTER)
    until(browser, lambda: texts(browser, "h1") == ["r15"])
    click(browser, "News")
    until(browser, lambda: texts(browser, "[aria-pressed=true]") == ["News"])
    browser.back()
    until(browser, lambda: pressed(browser) == ["r14", "Not news", "r15", "News"])
    assert browser.switch_to.active_element.text == "r15"
    assert browser.execute_script("return scrollY") > 0


def test_a_tried_text_can_be_marked_again_after_undo(browser, page):
    try_out(browser, page, "I think that you and I should bake more bread, my friends. " * 5)
    press(browser, "n")
    until(browser, page.corrections)
    browser.get(f"{page.url}/correct")
    click(browser, "Your marks")
    click(browser, "Undo")
    click(browser, "News")
    until(browser, lambda: [label for _, label in page.corrections()] == [False, None, True])
    until(browser, lambda: texts(browser, "[aria-pressed=true]") == ["News"])
    assert not every(browser, ".forward")

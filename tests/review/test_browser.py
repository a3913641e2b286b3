"""The page in headless Chromium, with the real command and the shipped models behind it."""

import pytest
from selenium.common.exceptions import WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

from newsift.demo.site import PAGES, serve_site
from tests.review.support import MARKUP, SLANTED, TEXT, forwarded, publish, review


def every(browser, selector):
    return browser.find_elements("css selector", selector)


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
    return [text.strip() for text in browser.execute_script(script, selector)]


def until(browser, condition):
    return WebDriverWait(browser, 90, 0.05, [WebDriverException]).until(lambda _: condition())


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def test_feed_shows_the_funnel_and_groups_by_story(browser, site):
    browser.get(site.url)
    assert texts(browser, ".funnel strong") == ["12", "9", "8", "4", "4"]
    assert texts(browser, ".item h3") == ["derby", "bridge-again", "bridge", MARKUP]
    assert texts(browser, ".same") == ["2 articles on this story"]
    every(browser, ".same a")[0].click()
    until(browser, lambda: texts(browser, ".item h3") == ["bridge-again", "bridge"])


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("category", "sport"),
        ("sentiment", "positive"),
        ("language", "de"),
        ("site", "WWW.sport.example"),
        ("q", "mowen gewin"),
    ],
)
def test_feed_filters(browser, site, name, value):
    browser.get(site.url)
    (field,) = every(browser, f"[name={name}]")
    if field.tag_name == "select":
        Select(field).select_by_value(value)
    else:
        field.send_keys(value)
    every(browser, ".filters button")[0].click()
    until(browser, lambda: texts(browser, ".item h3") == ["derby"])


def test_rejected_has_the_closest_calls_first_with_their_reasons(browser, site):
    browser.get(f"{site.url}/rejected")
    assert texts(browser, ".item h3") == ["near", "middle", "far", MARKUP, "walled"]
    until(browser, lambda: len(every(browser, ".item .why")) == 4)
    assert every(browser, ".item .why .factor")
    browser.find_element("partial link text", "paywall").click()
    until(browser, lambda: texts(browser, ".item h3") == ["walled"])
    assert not every(browser, ".mark")


def test_article_has_highlights_a_legend_and_every_enrichment(browser, site):
    browser.get(f"{site.url}/article?id=bridge")
    assert texts(browser, ".text") == [TEXT]
    assert texts(browser, ".text mark[data-type=partisan]") == [SLANTED]
    assert texts(browser, ".legend mark") == ["partisan"]
    (shown,) = texts(browser, "aside")
    for value in (
        "politics",
        "negative",
        "fear",
        "Port Averly",
        "girder",
        "roadworks",
        "Ada Marsh",
        "reading_minutes",
    ):
        assert value in shown


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/rejected",
        "/correct",
        "/article?id=markup",
        "/article?id=markup-reject",
        f"/?q={MARKUP}",
    ],
)
def test_markup_stays_text(browser, site, path):
    browser.get(site.url + path)
    until(browser, lambda: not every(browser, "[data-fill]:not(:has(.why))"))
    assert (
        MARKUP in texts(browser, "h1, h3")
        or every(browser, "[name=q]")[0].get_property("value") == MARKUP
    )
    assert not every(browser, "main img, main script")
    assert browser.execute_script("return window.hit") is None
    schemes = browser.execute_script("return [...document.links].map(link => link.protocol)")
    assert set(schemes) <= {"http:", "https:"}
    loaded = browser.execute_script("return performance.getEntriesByType('resource')")
    assert loaded
    assert all(each["name"].startswith(site.url) for each in loaded)


def try_out(browser, site, given):
    browser.get(f"{site.url}/try")
    browser.execute_script("document.querySelector('textarea').value = arguments[0]", given)
    press(browser, "/")
    ActionChains(browser).key_down(Keys.CONTROL).send_keys(Keys.ENTER).key_up(
        Keys.CONTROL
    ).perform()
    return until(browser, lambda: texts(browser, ".verdict h2"))[0]


def test_try_a_url(browser, site):
    with serve_site() as base:
        assert "Would be forwarded" in try_out(browser, site, base + PAGES[0].path)
        assert texts(browser, "h1") == [PAGES[0].title]
        assert "robots" in try_out(browser, site, base + PAGES[-1].path)


def test_try_a_text_and_mark_it(browser, site):
    rant = (
        "I think the corrupt and cowardly Democrats have launched a disgraceful, insane witch hunt "
        "to destroy our country.\n\nYou and I should throw these shameless liars out, my friends."
    )
    assert "Would be rejected" in try_out(browser, site, rant)
    assert texts(browser, ".text") == [rant]
    assert every(browser, ".text mark")
    before = len(site.corrections())
    press(browser, "n")
    until(browser, lambda: [label for _, label in site.corrections()[before:]] == [False])


def test_the_correction_loop_by_keyboard(browser, site):
    before = len(site.corrections())
    browser.get(site.url)
    press(browser, "2")
    until(browser, lambda: texts(browser, "h1") == ["Rejected"] and every(browser, "#status"))
    browser.refresh()
    press(browser, "j", "y", "n", "u")
    expected = [("near", True), ("middle", False), ("middle", None)]
    until(browser, lambda: site.corrections()[before:] == expected)
    until(browser, lambda: texts(browser, "[aria-pressed=true]") == ["News"])
    press(browser, "k", Keys.ENTER)
    until(browser, lambda: texts(browser, "h1") == ["near"])
    assert texts(browser, "[aria-pressed=true]") == ["News"]
    browser.get(f"{site.url}/correct")
    assert texts(browser, ".item:has([value=news][aria-pressed=true]) h3") == ["near"]
    assert texts(browser, ".item h3").count("near") == 1
    (counted,) = texts(browser, "#marked")
    press(browser, "j", "n")
    until(browser, lambda: texts(browser, "#marked") != [counted])
    assert "newsift train relevance" in texts(browser, "pre")[0]


def test_typing_in_a_field_marks_nothing(browser, site):
    before = site.corrections()
    browser.get(site.url)
    press(browser, "j", "/", "sunny", Keys.ENTER)
    until(browser, lambda: texts(browser, ".empty") == ["No article matches."])
    assert site.corrections() == before


@pytest.mark.parametrize("path", ["/", "/rejected", "/article?id=markup", "/try", "/correct"])
def test_nothing_overflows_a_phone(browser, site, path):
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        browser.get(site.url + path)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


async def test_signing_in_to_an_empty_folder_that_then_fills(browser, tmp_path):
    token = "correct-horse-battery"
    with review(tmp_path / "data", NEWSIFT_REVIEW_TOKEN=token) as site:
        browser.get(site.url)
        every(browser, "[name=token]")[0].send_keys(token, Keys.ENTER)
        until(browser, lambda: "newsift run" in "".join(texts(browser, ".empty")))
        await publish(site.data_dir, [forwarded("fresh")])
        until(browser, lambda: browser.refresh() or texts(browser, ".item h3") == ["fresh"])

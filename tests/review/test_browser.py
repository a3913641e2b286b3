"""The page in headless Chromium, with the real command and the shipped models behind it."""

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.ui import Select

from newsift.demo.site import PAGES, serve_site
from tests.review.browsing import click, every, press, said, texts, try_out, until
from tests.review.support import MARKUP, SLANTED, TEXT


def test_feed_shows_the_funnel_and_groups_by_story(browser, site):
    browser.get(site.url)
    assert texts(browser, ".funnel strong") == ["9", "9", "8", "4", "4"]
    assert texts(browser, ".funnel li li") == [
        "3 repeats not counted",
        "−1 paywall",
        "−4 not_news",
    ]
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
    assert every(browser, ".text")[0].get_property("textContent") == TEXT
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
        f"/?watch={MARKUP}",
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


def test_try_a_url(browser, site):
    with serve_site() as base:
        # A try leaves no trace, so the second is judged like the first.
        for _ in range(2):
            assert "Would be forwarded" in try_out(browser, site, base + PAGES[0].path)
        assert texts(browser, "h1") == [PAGES[0].title]
        assert "robots" in try_out(browser, site, base + PAGES[-1].path)


def test_try_a_text_and_mark_it(browser, site):
    rant = (
        "I think the corrupt and cowardly Democrats have launched a disgraceful, insane witch hunt "
        "to destroy our country.\n\nYou and I should throw these shameless liars out, my friends."
    )
    assert "Would be rejected" in try_out(browser, site, rant)
    assert said(browser, ".text").split() == rant.split()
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
    assert "near" not in texts(browser, ".item h3")
    (counted,) = texts(browser, "#marked")
    press(browser, "j", "n")
    until(browser, lambda: texts(browser, "#marked") != [counted])
    click(browser, "Your marks")
    until(browser, lambda: texts(browser, ".item:has(.forward) h3") == ["near"])
    for step in ("train relevance", "rejected replay", "run --models models"):
        assert f"newsift {step}" in said(browser, "pre")


def test_typing_in_a_field_marks_nothing(browser, site):
    before = site.corrections()
    browser.get(site.url)
    press(browser, "j", "/", "sunny", Keys.ENTER)
    until(browser, lambda: texts(browser, ".empty") == ["No article matches."])
    assert site.corrections() == before


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/rejected",
        "/article?id=markup",
        "/article?id=derby",
        "/try",
        "/correct",
        "/sources",
        "/watches",
    ],
)
def test_nothing_overflows_a_phone(browser, site, path):
    phone = {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        browser.get(site.url + path)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    finally:
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})

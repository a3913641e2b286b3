"""Articles on several pages."""

import pytest

from newsift_crawler.later_pages import MAX_PAGES
from newsift_crawler.pagination import may_have_pages, next_page
from tests.crawler.support import fetch_once, gaps, in_turn, quick, redirect, until
from tools.fixtures.sites import Answer

SITE = "https://news.example"


def page(number, pager="", title="Storm closes the harbour"):
    text = f"<p>Part {number} of the report, which tells how the storm came to close the quay.</p>"
    return (
        f"<html><title>{title} | Courier</title><h1>{title}</h1><div>{text * 3}</div>{pager}</html>"
    )


def link(href, label="2", rel=""):
    return f'<a rel="{rel}" href="{href}">{label}</a>'


def found(path, body):
    url, body = SITE + path, body.encode()
    target = may_have_pages(url, body) and next_page(url, url, body, None, 1)
    return target.url.removeprefix(SITE) if target else None


def story(count):
    """Give the routes of a story, each of whose pages links to all."""
    paths = ["/story", *(f"/story?page={n}" for n in range(2, count + 1))]
    pager = "".join(link(path, n) for n, path in enumerate(paths, 1))
    return {path: Answer(page(n, pager)) for n, path in enumerate(paths, 1)}


@pytest.mark.parametrize(
    ("first", "pager", "second"),
    [
        ("/storm", link("?page=2", "Weiter"), "/storm?page=2"),
        ("/news.php?id=7&utm_source=x", link("news.php?p=2&amp;id=7"), "/news.php?p=2&id=7"),
        ("/storm/", '<link rel="next" href="/storm/2/">', "/storm/2/"),
        ("/storm/", link("2/"), "/storm/2/"),
        ("/sturm", link("/sturm/seite-2#top", "Die Folgen"), "/sturm/seite-2"),
        ("/a/123.html", link("http://news.example/a/123_2.html", "下一页"), "/a/123_2.html"),
        ("/a/123_0.html", link("123_1.html", "[2]"), "/a/123_1.html"),
        ("/storm?page=1", link("/storm?page=2"), "/storm?page=2"),
        ("/storm", link("/storm?page=1"), "/storm?page=1"),
        ("/storm", link("/storm-continued", "Next page", "next"), "/storm-continued"),
        ("/мост", link("/мост?page=2"), "/мост?page=2"),
    ],
)
def test_the_next_page_is_found(first, pager, second):
    assert found(first, page(1, pager)) == second


@pytest.mark.parametrize(
    ("first", "pager"),
    [
        ("/storm", link("/flood", "Next article", "next")),
        ("/storm", '<link rel="next" href="/flood">'),
        ("/storm/", link("/storm-2/", "Storm closes the harbour", "next")),
        ("/news/1", link("/news/2", "Next", "next")),
        ("/news.php?p=1", link("/news.php?p=2", "Next story", "next")),
        ("/storm", link("/world?page=2")),
        ("/storm", link("/2026/03/2")),
        ("/storm", link("https://other.example/storm?page=2")),
        ("/storm/", link("/storm/comment-page-2/")),
        ("/storm", f'<div id="comments"><nav>{link("?page=2")}</nav></div>'),
        ("/", link("/?page=2")),
    ],
)
def test_other_links_are_not_taken_for_it(first, pager):
    assert found(first, page(1, pager)) is None


def test_a_listings_pager_is_not_followed_but_that_of_an_article_beside_teasers_is():
    teaser = "<h2><a href='/{0}'>Council approves the new tram line {0}</a></h2><p>{1}</p>"
    teasers = "".join(teaser.format(n, "The vote came after a long debate. " * 4) for n in range(5))
    pager = link("?page=2", rel="next")
    assert found("/world", f"<html><h1>World</h1>{teasers}{pager}</html>") is None
    long = page(1, pager).replace("<div>", "<div>" + f"<p>{'The quay is shut. ' * 60}</p>")
    assert found("/world", long.replace("</html>", teasers)) == "/world?page=2"


async def test_later_pages_are_fetched_in_order_and_politely(crawl_on_each_state, serve):
    site = await serve(story(3))
    async with crawl_on_each_state(host_delay=0.05) as one, crawl_on_each_state(host_delay=0.05):
        await one.submit(f"{site.url}/story", f"{site.url}/other")
        await until(lambda: "/other" in site.paths)
        whole = (await one.pages())[0]
    assert [whole.body, *whole.later_pages] == [each.body.encode() for each in story(3).values()]
    assert (whole.url, whole.truncated) == (f"{site.url}/story", False)
    assert min(gaps(site)) >= 0.05


@pytest.mark.parametrize(("count", "truncated"), [(MAX_PAGES, False), (MAX_PAGES + 1, True)])
async def test_the_limit(serve, count, truncated):
    site = await serve(story(count))
    joined = await fetch_once(f"{site.url}/story")
    assert (len(joined.later_pages), joined.truncated) == (MAX_PAGES - 1, truncated)


@pytest.mark.parametrize(
    "routes",
    [
        {"/story?page=3": Answer(status=404)},
        {"/story?page=3": Answer(status=503)},
        {"/story?page=3": redirect("/story")},
        {"/story?page=3": redirect("/")},
        {"/story?page=3": redirect("http://inner.test/")},
        {"/robots.txt": Answer("User-agent: *\nDisallow: /*page=3")},
    ],
)
async def test_an_article_that_lacks_a_page_says_so(crawl, serve, network, routes):
    site = await serve(story(3) | routes)
    async with crawl() as crawler:
        await crawler.drain(f"{site.url}/story")
        (part,) = await crawler.pages()
    assert (len(part.later_pages), part.truncated) == (1, True)
    assert ("/story?page=3" in site.paths) == ("/robots.txt" not in routes)
    assert set(network[1]) == {"127.0.0.1"}


async def test_a_later_page_that_fails_once_is_tried_again(crawl, serve):
    routes = story(2)
    site = await serve(
        routes | {"/story?page=2": in_turn(Answer(status=503), routes["/story?page=2"])}
    )
    async with crawl() as crawler:
        await crawler.drain(f"{site.url}/story")
        assert [(len(p.later_pages), p.truncated) for p in await crawler.pages()] == [(1, False)]


@pytest.mark.parametrize(
    ("second", "joined"),
    [
        (page(2, title="Storm closes the harbour (2)"), 1),
        (page(2, title="Council approves the tram"), 0),
        (page(1, "<div class='comments'><p>More comments</p></div>"), 0),
    ],
)
async def test_a_page_is_joined_only_if_it_goes_on_with_the_same_article(serve, second, joined):
    site = await serve({"/story": Answer(page(1, link("/story/2"))), "/story/2": Answer(second)})
    result = await fetch_once(f"{site.url}/story", quick())
    assert (len(result.later_pages), result.truncated) == (joined, False)

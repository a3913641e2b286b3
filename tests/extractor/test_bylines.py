"""Only the story's own authors and date."""

import pytest

from newsift_shared.messages import Hints
from tests.extractor.pages import STORY, TITLE, document, json_ld, paragraphs, read, story

TEASER = (
    '<div><h3><a href="/zoo">Zoo opens its new house</a></h3><span '
    'class="byline">By Tom Reed</span>'
    '<time datetime="2026-03-01T10:00:00Z">1 March</time></div>'
)
OTHER_ITEM = json_ld(headline="Zoo opens", author="Tom Reed", datePublished="2026-03-01")
COMMENT = '<div class="comments"><b class="author">Tom Reed</b><time>2 March 2026</time></div>'


def meta(name, content):
    return f'<meta name="{name}" content="{content}">'


@pytest.mark.parametrize(
    ("parts", "authors"),
    [
        ({"head": json_ld(author={"givenName": "Ada", "familyName": "Marsh"})}, ["Ada Marsh"]),
        ({"head": json_ld(author=[{"name": "Ada Marsh"}, "Li Wen"])}, ["Ada Marsh", "Li Wen"]),
        (
            {
                "head": json_ld(author={"@id": "#a"})
                + json_ld(**{"@type": "Person", "@id": "#a", "name": "Li Wen"})
            },
            ["Li Wen"],
        ),
        ({"head": OTHER_ITEM + json_ld(author="Ada Marsh")}, ["Ada Marsh"]),
        ({"head": meta("author", "April Marsh")}, ["April Marsh"]),
        ({"head": meta("author", "Gazette"), "top": "<p>By Ada Marsh</p>"}, ["Ada Marsh"]),
        ({"top": "<p>By Ada Marsh and Li Wen March 25, 2026</p>"}, ["Ada Marsh", "Li Wen"]),
        ({"top": "<p>Von Jörg Müller | 25.03.2026</p>", "language": "de"}, ["Jörg Müller"]),
        ({"head": meta("article:author", "https://social.example/ada")}, []),
        ({"top": "<h2>By the numbers</h2>"}, []),
        ({"end": TEASER + COMMENT}, []),
    ],
)
def test_authors(parts, authors):
    assert read(story(**parts)).authors == authors


@pytest.mark.parametrize(
    ("parts", "published_at", "source"),
    [
        (
            {"head": json_ld(datePublished="2026-03-25T09:00:00+01:00")},
            "2026-03-25T08:00:00Z",
            "json-ld",
        ),
        ({"head": json_ld(datePublished="2026-03-25T09:00:00")}, "2026-03-25", "json-ld"),
        ({"head": OTHER_ITEM + json_ld(datePublished="2026-03-25")}, "2026-03-25", "json-ld"),
        (
            {"head": meta("dc.date", "2026-01-12"), "end": "<p>Work ends on 9 May 2026.</p>"},
            "2026-01-12",
            "meta",
        ),
        ({"top": "<p>By Ada Marsh, 25 March 2026</p>"}, "2026-03-25", "byline"),
        ({"top": "<p>Published 24 March 2026, updated 25 March 2026</p>"}, "2026-03-24", "byline"),
        (
            {"top": "<p>Updated 25 March 2026</p><p>Published 24 March 2026</p>"},
            "2026-03-24",
            "byline",
        ),
        (
            {"top": '<time itemprop="datePublished" datetime="2026-03-25">Wed</time>'},
            "2026-03-25",
            "microdata",
        ),
        ({"head": meta("site:published_on", "2026-03-25")}, "2026-03-25", "meta"),
        ({"end": "<footer>Posted <time>25 March 2026</time></footer>"}, "2026-03-25", "byline"),
        ({"top": f"<p>Wire{' ' * 300}25 March 2026</p>"}, "2026-03-25", "byline"),
        ({"beside": "<div>14:30 25.03.2026</div>"}, "2026-03-25", "byline"),
        ({"head": '<script>a = {"pubDate": "2026-03-25"}</script>'}, "2026-03-25", "embedded-json"),
        ({"top": "<p>03.02.26</p>", "language": "de"}, "2026-02-03", "byline"),
        ({"head": meta("og:title", "Bridge shut | Gazette | 25.03.2026")}, "2026-03-25", "byline"),
        ({"end": '<div class="sidebar"><time>25 March 2026</time></div>'}, "2026-03-25", "byline"),
        ({"top": "<p>03/02/2026</p>", "language": "es"}, "2026-02-03", "byline"),
    ],
)
def test_dates_and_their_sources(parts, published_at, source):
    article = read(story(**parts))
    assert (article.published_at, article.page.date_source) == (published_at, source)


@pytest.mark.parametrize(
    "parts",
    [
        {"beside": "<p>© 2021 Averly Gazette</p>"},
        {"end": TEASER + COMMENT},
        {"head": OTHER_ITEM + OTHER_ITEM.replace("Zoo", "Pool")},
        {"beside": '<aside><time datetime="2026-03-01">1 March 2026</time></aside>'},
        {"end": '<aside><a href="/z">Zoo opens its new house</a><time>1 March 2026</time></aside>'},
        {"top": "<p>Updated 25 March 2026</p>"},
        {"end": "<p>It opened on 4 May 1968.</p>"},
        {"end": "<h2>What changes on 1 March 2026</h2>"},
        {"end": '<a href="/files/2024/05/06/report.pdf">Report</a>'},
        {"head": json_ld(datePublished="2026-09-01T08:00:00Z")},
        {"head": json_ld(datePublished="1970-01-01T00:00:00Z")},
        {"top": "<p>03/02/2026</p>"},
        {"top": "<p>03.02.26</p>"},
        {"title": "Bridge to open again on 25.03.2026"},
    ],
)
def test_no_date_is_invented_and_the_article_is_kept(parts):
    article = read(story(**parts))
    assert (article.published_at, article.page.weekday) == (None, None)
    assert article.text.startswith(STORY[0])


@pytest.mark.parametrize("holder", ["article", "main", "div"])
@pytest.mark.parametrize(
    ("before", "within", "after"),
    [
        ("<header><a href='/'>Gazette</a> {}</header>", "", ""),
        ("<div class='topbar'>{}</div>", "", ""),
        ("<aside>{}</aside>", "", ""),
        ("", "", "<aside><ul><li><a href='/tram'>Tram vote</a> {}</li></ul></aside>"),
        ("", "", "<div class='sidebar'>{}</div>"),
        ("", "", "<footer>Page made {}</footer>"),
        ("", "<p>The bridge was last closed on {}, the council said.</p>", ""),
    ],
)
def test_a_time_elsewhere_on_the_page_is_not_the_storys(holder, before, within, after):
    body = f"{before}<{holder}><h1>{TITLE}</h1>{paragraphs(STORY)}{within}</{holder}>{after}"
    html = document(body.format('<time datetime="2026-03-20">20 March 2026</time>'))
    assert read(html).published_at is None


@pytest.mark.parametrize(
    ("path", "top", "published_at"),
    [
        ("2022/03/71234", "<p>25 March 2022</p>", "2022-03-25"),
        ("2022/03/71234", "", None),
        ("2022/03/07/bridge", "<p>25 March 2022</p>", "2022-03-25"),
        ("2022/03/07/bridge", "<p>25 January 2022</p>", "2022-03-07"),
        ("2022/03/07/bridge", "", "2022-03-07"),
    ],
)
def test_a_path_is_the_last_resort(path, top, published_at):
    assert read(story(top=top), url=f"https://gazette.example/{path}").published_at == published_at


def test_the_feed_dates_a_page_that_does_not():
    article = read(story(), hints=Hints(published_at="2026-03-25T08:00:00Z"))
    assert (article.published_at, article.page.date_source) == ("2026-03-25T08:00:00Z", "input")


@pytest.mark.parametrize(
    "author",
    [{"name": {"@value": "Jo Lind"}}, [[{"name": "Jo Lind"}]], {"@list": [{"name": "Jo Lind"}]}],
)
def test_an_author_is_found_however_json_ld_wraps_it(author):
    assert read(story(head=json_ld(author=author))).authors == ["Jo Lind"]

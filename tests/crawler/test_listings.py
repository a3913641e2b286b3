"""Feeds, sitemaps, OPML and home pages, as pure functions of their bytes."""

import gzip
import json
import tracemalloc
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsift_crawler.http.bodies import MAX_GZIP_MEMBERS
from newsift_crawler.listings import MAX_SITEMAP_BYTES, Link, Listing, ListingError, parse_listing
from newsift_crawler.listings.home_page import MAX_FEEDS, read_home_page
from newsift_crawler.listings.links import MAX_CONTENT_BYTES, MAX_LINKS
from newsift_crawler.listings.selection import MAX_UNDATED, choose
from newsift_crawler.requests import parse_request
from newsift_shared.dates import DAY
from newsift_shared.limits import MEGABYTE
from newsift_shared.messages import Origin
from newsift_shared.urls import is_web_url
from tests.crawler.support import ago, sitemap

SITE = "https://news.example"
A, B = f"{SITE}/a", f"{SITE}/b?x=1&id=2"
STORY = Link(A, "Harbour closed", "A storm.", ("Ann Lee",), "2026-03-25T06:00:00Z")
FORMATS = {
    "rss": f"""<rss xmlns:media="http://search.yahoo.com/mrss/"><channel><link>{SITE}</link>
        <image><title>Logo</title><link>{SITE}/logo</link></image>
        <item><media:title>A photo</media:title><title><![CDATA[Harbour <b>closed</b>]]></title>
        <link> /a </link><description>&lt;p&gt;A storm.&lt;/p&gt;</description>
        <author>ann@news.example (Ann Lee)</author>
        <pubDate>Wed, 25 Mar 2026 08:00:00 CEST</pubDate></item></channel></rss>""",
    "atom": f"""<a:feed xmlns:a="http://www.w3.org/2005/Atom" xml:base="{SITE}/x/"><a:entry>
        <a:link rel="enclosure" href="a.mp3"/><a:link href="../a"/><a:id>{SITE}/id</a:id>
        <a:title type="xhtml"><div>Harbour closed</div></a:title>
        <a:summary>A storm.</a:summary><a:author><a:name>Ann Lee</a:name></a:author>
        <a:updated>2026-04-01T00:00:00Z</a:updated>
        <a:published>2026-03-25T11:30:00+05:30</a:published></a:entry></a:feed>""",
    "rdf, prefixes undeclared": f"""<rdf:RDF><channel><items/></channel><item rdf:about="{A}">
        <title>Harbour closed</title><description>A storm.</description>
        <dc:creator>Ann Lee</dc:creator><dc:date>2026-03-25T06:00:00Z</dc:date></item></rdf:RDF>""",
    "json": json.dumps(
        {
            "items": [
                {
                    "url": A,
                    "title": "Harbour closed",
                    "summary": "A storm.",
                    "authors": [{"name": "Ann Lee"}],
                    "date_published": "2026-03-25T06:00:00Z",
                }
            ],
            "version": "https://jsonfeed.org/version/1.1",
        }
    ),
}


def feed(first_item, before=""):
    second = f"<item><link>{B}</link></item>"
    return f"{before}<rss><channel><item>{first_item}</item>{second}</channel></rss>"


def links(document, **options):
    return parse_listing(
        document.encode() if isinstance(document, str) else document, **options
    ).links


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", FORMATS)
def test_each_feed_format_gives_the_same_link(name, encoding):
    modified_at = "2026-04-01T00:00:00Z" if name == "atom" else None
    assert links(FORMATS[name].encode(encoding)) == [STORY._replace(modified_at=modified_at)]


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("2016/6/29 15:07:41", "2016-06-29"),
        ("Mi, 25 Mrz 2026 08:00:00", "2026-03-25"),
        ("Di, 06 Okt 2026 08:00:00 +0200", "2026-10-06T06:00:00Z"),
        ("03/04/2026", None),
        ("Thu, 01 Jan 1970 00:00:00 +0000", None),
        ("yesterday", None),
    ],
)
def test_a_feed_date_is_the_stated_day_or_none(written, read):
    first, _ = links(feed(f"<link>{A}</link><pubDate>{written}</pubDate>"))
    assert first.published_at == read


@pytest.mark.parametrize(
    "flaw",
    [
        "<georss:point></georss:point>",
        "<title>Fish & chips &nbsp;&bogus; 1 < 2</title>",
        "<title>Bell\x07 and null\x00 &#0; &#xD800;</title>",
        f"<description>{'<br><p><img src=x.png>' * 200}</description>",
        "<description><![CDATA[<item><link>https://other.example</link></item>]]></description>",
        "<!-- -- <link>https://other.example</link> -->",
        "<enclosure url=x.mp3 length/>",
        "<category>open</Category></stray>",
        "<x:y:z a='1' a='2' b='\"' c=\"a > b\">]]> \uffff <?php ?></x:y:z>",
        "<description><figure><video>open</description>",
    ],
)
@pytest.mark.parametrize("first", [True, False])
def test_a_flaw_in_one_item_costs_no_link(flaw, first):
    item = f"{flaw}<link>{A}</link>" if first else f"<link>{A}</link>{flaw}"
    assert [link.url for link in links(feed(item))] == [A, B]


@pytest.mark.parametrize(
    "filler", ["<a ", '<a b="', "<a b='", '="<a "', "<!--", "<![CDATA[", "&", "<x>", "a"]
)
def test_markup_that_never_closes_is_read_in_one_pass(filler):
    assert links(feed(f"<link>{A}</link></item><item><z {filler * 20_000}"))[0].url == A


def test_bare_ampersands_stay_in_links_and_html_entities_become_text():
    url = f"{A}?x=1&id=2&copy=3"
    first, _ = links(feed(f"<title>Caf&eacute;&nbsp;shut</title><link>{url}</link>"))
    assert (first.url, first.title) == (url, "Café shut")


@pytest.mark.parametrize(
    ("title", "encoding"), [("It’s over", "UTF-8"), ("It’s over", "ISO-8859-1"), ("新闻", "gb2312")]
)
def test_the_declared_encoding_holds_without_a_header(title, encoding):
    text = feed(
        f"<title>{title}</title><link>{A}</link>", f'<?xml version="1.0" encoding="{encoding}"?>'
    )
    body = text.encode("cp1252" if encoding == "ISO-8859-1" else encoding)
    assert links(body)[0].title == title
    assert links(body, content_type="text/xml")[0].title == title


def test_noise_before_the_root_is_passed_over():
    before = "\n<br /><b>Warning</b>: line 3\n<?xml version='1.0'?><!-- <html> -->"
    assert len(links(feed(f"<link>{A}</link>", before))) == 2


def test_a_guid_stands_in_only_if_it_is_a_permalink():
    assert links(feed(f"<guid>{A}</guid>"))[0].url == A
    assert links(feed(f'<guid isPermaLink="false">{A}</guid>'))[0].url == B
    assert links(feed("<guid>12345</guid>"), url=SITE)[0].url == B


@pytest.mark.parametrize("link", ["file:///notes.txt", "javascript:x()", "ftp://a.example/", "//["])
def test_only_web_links_are_given(link):
    listing = parse_listing(feed(f"<link>{link}</link>").encode(), SITE)
    assert [each.url for each in listing.links] == [B]
    assert "no http" in listing.problem


@pytest.mark.parametrize("body", [b"", b"<!DOCTYPE html><p><rss></rss>", b'{"items": []}', b"%PDF"])
def test_other_documents_are_no_listing(body):
    assert parse_listing(body) is None


def test_no_file_is_ever_read(tmp_path):
    (path := tmp_path / "feed.xml").write_text(feed(f"<link>{A}</link>"))
    assert parse_listing(bytes(path)) is None
    doctype = f'<!DOCTYPE rss [<!ENTITY x SYSTEM "{path.as_uri()}">]>'
    assert links(feed(f"<link>{A}</link><title>&x;</title>", doctype))[0].title == "&x;"


def test_entities_are_never_expanded():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    doctype = f'<!DOCTYPE rss [<!ENTITY e0 "laugh">{levels}]>'
    assert links(feed(f"<link>{A}</link><title>&e9;</title>", doctype))[0].title == "&e9;"


def test_a_cut_off_listing_says_so():
    with pytest.raises(ListingError, match="cut off"):
        links(FORMATS["json"][:-2])
    document = feed(f"<link>{A}</link>").encode()
    with pytest.raises(ListingError, match="cut off"):
        links(document[:40])
    listing = parse_listing(document[: document.index(B.encode()) + len(SITE)])
    assert ([link.url for link in listing.links], "cut off" in listing.problem) == ([A], True)


def test_a_news_sitemap_gives_titles_and_dates_but_no_pictures():
    document = f"""<urlset xmlns:n="http://www.google.com/schemas/sitemap-news/0.9"
        xmlns:i="http://www.google.com/schemas/sitemap-image/1.1">
        <url><i:image><i:loc>{SITE}/p.jpg</i:loc></i:image><loc>{A}</loc><n:news>
        <n:publication_date>2026-03-25</n:publication_date><n:title>Shut</n:title></n:news></url>
        <url><loc>{B}</loc><lastmod>2026-03-26</lastmod></url></urlset>"""
    assert links(document) == [
        Link(A, "Shut", published_at="2026-03-25"),
        Link(B, modified_at="2026-03-26"),
    ]
    assert links(f"{A}\r\n\r\n{B}\r\n") == [Link(A), Link(B)]


@pytest.mark.parametrize("junk", [b"", b"\n<!-- Cached at 12:00 -->", b"\0" * 9])
def test_gzip_is_read_with_junk_after_it_in_members_and_twice_over(junk):
    body = sitemap(A, B).body.encode()
    members = gzip.compress(body[:50]) + gzip.compress(body[50:])
    for packed in (gzip.compress(body), members, gzip.compress(members + junk)):
        assert links(packed + junk) == [Link(A), Link(B)]


def test_limits_refuse_quickly():
    bomb = gzip.compress(b"<urlset>") + gzip.compress(b" " * MEGABYTE) * 5_000
    tracemalloc.start()
    with pytest.raises(ListingError, match="50 MB"):
        parse_listing(bomb)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * MAX_SITEMAP_BYTES
    with pytest.raises(ListingError, match="tags"):
        links(f"<urlset>{'<x/>' * 1_000_000}</urlset>")
    with pytest.raises(ListingError, match="links"):
        links(f"{A}\n" + "no link\n" * MAX_LINKS)


def test_opml_gives_its_feeds_with_their_folders_as_tags():
    document = f"""<opml><body><outline text="World & more"><outline text="Asia">
        <outline text="A" xmlUrl="{A}?x=1&y=2" htmlUrl="{SITE}"/></outline>
        <outline xmlurl="feed://news.example/b"/></outline>
        <outline xmlUrl="feed:{SITE}/c"/><outline htmlUrl="{SITE}"/></body></opml>"""
    assert parse_listing(document.encode()).children == [
        Link(f"{A}?x=1&y=2", tags=("World & more", "Asia")),
        Link("http://news.example/b", tags=("World & more",)),
        Link(f"{SITE}/c"),
        Link(SITE),
    ]


@given(st.lists(st.text(st.characters(categories=["L", "N", "P"]), min_size=1), max_size=5))
def test_any_well_formed_link_comes_back_as_written(paths):
    urls = [f"{SITE}/{path}" for path in paths]
    assert [link.url for link in links(sitemap(*map(escape, urls)).body)] == urls


@given(
    st.sampled_from(sorted(FORMATS.values())), st.integers(0, 700), st.integers(0, 40), st.binary()
)
def test_damage_gives_web_links_or_a_clear_error(document, start, length, noise):
    body = document.encode()
    try:
        listing = parse_listing(body[:start] + noise + body[start + length :])
    except ListingError:
        return
    assert listing is None or all(is_web_url(link.url) for link in listing.links)


def test_a_home_page_gives_feeds_news_sitemaps_and_its_own_stories():
    page = """<html><head><base href="/en/">
        <link rel="Alternate" type="application/rss+xml" href="feed">
        <link rel="alternate" type="application/rss+xml" href="/comments/feed">
        <link rel="alternate" type="application/json" href="/wp-json/wp/v2/pages/2">
        <link rel="alternate" hreflang="de" href="/de/"></head><body>
        <a href="/sport">Sport</a><a href="/tag/port-alder-city-council">Council</a>
        <a href="/privacy-policy">How we use your data</a><a href="mailto:a@news.example">x</a>
        <a href="https://ads.example/buy-this-thing-right-now">Buy</a>
        <a href="/2026/03/storm"><img></a><a href="/2026/03/storm#comments">12</a>
        <a href="/s/a">Storm closes the harbour</a><a href="/story?id=123456">More</a>"""
    home = read_home_page(page.encode(), SITE, sitemaps=["/all.xml", "/sitemap-news.xml"])
    assert [link.url for link in home.children] == [f"{SITE}/en/feed", f"{SITE}/sitemap-news.xml"]
    paths = [link.url.removeprefix(SITE) for link in home.links]
    assert paths == ["/2026/03/storm", "/s/a", "/story?id=123456"]


def test_new_links_come_first_and_old_ones_are_stale():
    today = str(ago(0).date())
    undated, older, newer = (
        Link(A),
        Link(B, published_at=str(ago(3).date())),
        Link(f"{A}2", modified_at=today),
    )
    old = [Link(f"{A}3", modified_at="2019-01-01"), Link(f"{SITE}/2018/03/x", modified_at=today)]
    listing = Listing("sitemap", [undated, *old, older, Link(f"{SITE}/"), newer])
    assert choose(listing, 7 * DAY)[:2] == ([newer, older, undated], old)
    assert choose(listing, None).fresh == [newer, older, *old, undated]


def test_only_a_home_pages_archive_index_is_sampled():
    pages = [Link(f"{SITE}/sitemap{n}.xml") for n in range(1_000)]
    listing = Listing("sitemap", children=[Link(f"{SITE}/sitemap-2019-03.xml"), *pages])
    children = choose(listing, 7 * DAY, from_home=True).children
    assert (children[:2], len(children)) == ([pages[0], pages[-1]], MAX_UNDATED)
    assert sorted(choose(listing, 7 * DAY).children) == sorted(pages)
    assert sorted(choose(listing, None).children) == sorted(listing.children)


def test_countless_empty_gzip_members_are_refused():
    with pytest.raises(ListingError, match="members") as raised:
        parse_listing(gzip.compress(b"") * (MAX_GZIP_MEMBERS + 1))
    assert raised.value.reason == "too_large"


def atom(entry, before="", after=""):
    return f'<feed>{before}<entry><link href="{A}"/>{entry}</entry>{after}</feed>'


def json_feed(item, **top):
    version = "https://jsonfeed.org/version/1.1"
    return json.dumps({"version": version, **top, "items": [{"url": A, **item}]})


@pytest.mark.parametrize("title", ["Müller’s café", "Мост закрыт", "大桥封闭"])
@pytest.mark.parametrize("start", ["", '<?xml version="1.0"?>'])
def test_a_stray_byte_spoils_no_other_letter(title, start):
    body = feed(f"<link>{A}</link><title>{title}</title><category>@</category>", start).encode()
    assert links(body.replace(b"@", b"\xa0"), content_type="text/xml")[0].title == title


@pytest.mark.parametrize(
    ("title", "encoding"),
    [("Müller’s café schließt", "cp1252"), ("受连日暴雨影响，市政府宣布封闭东河大桥", "gbk")],
)
def test_an_undeclared_older_encoding_is_still_detected(title, encoding):
    assert links(feed(f"<link>{A}</link><title>{title}</title>").encode(encoding))[0].title == title


@pytest.mark.parametrize(
    "document",
    [
        atom('<title type="text">Why &lt;video&gt; fails &amp;amp; more</title>'),
        atom("<title><![CDATA[Why <video> fails &amp; more]]></title>"),
        atom(
            '<title type="html"><![CDATA[<b>Why</b> &lt;video&gt; fails &amp;amp; more]]></title>'
        ),
        json_feed({"title": "Why <video> fails &amp; more"}),
    ],
)
def test_a_title_in_plain_text_keeps_its_brackets(document):
    assert links(document)[0].title == "Why <video> fails &amp; more"


ANN, BOB = (f"<author><name>{name}</name></author>" for name in ("Ann Lee", "Bob Ray"))


@pytest.mark.parametrize(
    "document",
    [
        atom("", before=ANN),
        atom("", after=ANN),
        atom(ANN, before=BOB),
        atom(f"<source>{ANN}</source>", before=BOB),
        json_feed({}, authors=[{"name": "Ann Lee"}]),
        json_feed({"author": {"name": "Ann Lee"}}, author={"name": "Bob Ray"}),
    ],
)
def test_an_entry_without_an_author_has_its_feeds(document):
    assert [link.authors for link in links(document)] == [("Ann Lee",)]


WORDS = "The quay &amp; the bridge are shut. " * 20
BODY = f"<p>{WORDS}</p><p>Ferries stay in port.</p>"


@pytest.mark.parametrize(
    "document",
    [
        feed(f"<link>{A}</link><content:encoded><![CDATA[{BODY}]]></content:encoded>"),
        feed(f"<link>{A}</link><media:content>x</media:content><y:full-text>{BODY}</y:full-text>"),
        feed(f"<link>{A}</link><description>{escape(BODY)}</description>"),
        atom(f'<summary>Shut.</summary><content type="html">{escape(BODY)}</content>'),
        atom(f"<content>{escape(BODY)}</content>"),
        atom(f'<content type="xhtml">{BODY}</content>'),
        atom(f'<content type="text">{WORDS}\n\nFerries stay in port.</content>'),
        json_feed({"content_html": BODY}),
        json_feed({"content_text": f"{WORDS.replace('&amp;', '&')}\nFerries stay in port."}),
    ],
    ids=range(9),
)
def test_an_entrys_full_text_travels_as_html(document):
    assert links(document)[0].request(Origin(), True).hints.content == BODY


@pytest.mark.parametrize(
    "field",
    [
        "<description>A storm.</description>",
        f"<description>{WORDS} [&#8230;]</description>",
        f"<content:encoded>{'x' * (MAX_CONTENT_BYTES + 1)}</content:encoded>",
        f"<content:encoded>{'&#120;' * MAX_CONTENT_BYTES}</content:encoded>",
    ],
    ids=range(4),
)
def test_a_part_of_a_text_is_never_given_as_the_whole(field):
    assert links(feed(f"<link>{A}</link>{field}"))[0].content is None


def test_the_longest_full_text_fits_in_a_request():
    (link,) = links(json_feed({"content_html": '"\x01' * MAX_CONTENT_BYTES}))
    assert (
        len(parse_request(link.request(Origin(), True).encode()).hints.content) == MAX_CONTENT_BYTES
    )


@pytest.mark.parametrize(
    "document",
    [
        atom("<updated>2026-03-26</updated>"),
        feed(f"<link>{A}</link><atom:updated>2026-03-26</atom:updated>"),
        json_feed({"date_modified": "2026-03-26"}),
        f"<urlset><url><loc>{A}</loc><lastmod>2026-03-26</lastmod></url></urlset>",
    ],
)
def test_the_date_of_a_change_travels_with_its_link(document):
    assert links(document)[0].request(Origin(), True).hints.modified_at == "2026-03-26"


def test_a_home_page_past_a_limit_says_so():
    tags = [f'<link rel="feed" href="/{n}">' for n in range(MAX_FEEDS + 1)]
    assert read_home_page("".join(tags[1:]).encode(), SITE).problem is None
    assert "limits" in read_home_page("".join(tags).encode(), SITE).problem

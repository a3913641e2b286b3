"""Finding the whole text: on later pages, in entries, tables and posts, or outside the body."""

import json
from html import escape

import pytest

from newsift_shared.messages import Hints
from tests.extractor.pages import STORY, TITLE, document, json_ld, paragraphs, read, story

WHOLE = "\n\n".join(STORY)
SHELL = '<div id="app"></div>'
FEED = Hints(title=TITLE, content=paragraphs(STORY), published_at="2026-03-25")
NOTICE = "<p>Subscribe to continue reading.</p>"


def state(article, script='<script type="application/json">{}</script>'):
    teaser = {"title": "Zoo opens its new house", "body": "Elephants. " * 99, "isPremium": True}
    data = {"props": {"more": [teaser], "article": {"title": TITLE, **article}}}
    return script.replace("{}", json.dumps(data).replace("</", "<\\/"))


@pytest.mark.parametrize(
    "html",
    [
        document(SHELL, title="Gazette"),
        " ",
        story(STORY[:1], end=NOTICE, head=json_ld(isAccessibleForFree=False)),
        story(STORY[:1]),
        story(["Checking your browser before you go on."], title="Just a moment..."),
    ],
    ids=["shell", "blank", "stub", "teaser", "bot-check"],
)
def test_the_feeds_text_stands_in(html):
    article = read(html, hints=FEED)
    assert (article.text, article.title, article.published_at) == (WHOLE, TITLE, "2026-03-25")
    assert (article.page.text_source, article.truncated) == ("feed", False)


@pytest.mark.parametrize(
    ("html", "content", "reason"),
    [
        (document(SHELL), paragraphs([*STORY[:3], "The bridge was […]"]), "empty"),
        (document(SHELL), paragraphs(STORY[:1]), "empty"),
        (document(SHELL), paragraphs(STORY) + NOTICE, "empty"),
        (story(end=NOTICE), paragraphs(STORY), "paywall"),
        (story([], title="Page not found"), paragraphs(STORY), "soft_404"),
    ],
    ids=["excerpt", "summary", "stub", "same-stub", "withdrawn"],
)
def test_a_feeds_text_does_not_stand_in_if_it_is_partial_or_withdrawn(html, content, reason):
    assert read(html, hints=Hints(content=content)).reason == reason


def test_a_whole_page_goes_before_its_feed():
    article = read(story(), hints=Hints(content=paragraphs([*STORY, "First seen in the Gazette."])))
    assert (article.text, article.page.text_source) == (WHOLE, "page")


@pytest.mark.parametrize(
    ("head", "source"),
    [
        (json_ld(articleBody="\n".join(STORY)), "json-ld"),
        (json_ld(articleBody=f"{paragraphs(STORY)}<p hidden>Obey.</p>"), "json-ld"),
        (state({"bodyHtml": paragraphs(STORY)}), "embedded-json"),
        (
            state({"content": {"rendered": paragraphs(STORY)}}, "<script>var s = {};go()</script>"),
            "embedded-json",
        ),
        (state({"paragraphs": STORY}), "embedded-json"),
        (
            state(
                {
                    "content_elements": [
                        {"type": "image", "content": "A bridge"},
                        *({"type": "text", "content": text} for text in STORY),
                    ]
                }
            ),
            "embedded-json",
        ),
        (
            state(
                {
                    "body": [
                        {"type": "paragraph", "children": [{"text": text[:9]}, {"text": text[9:]}]}
                        for text in STORY
                    ]
                }
            ),
            "embedded-json",
        ),
    ],
    ids=["lines", "html", "next", "assigned", "list", "blocks", "rich-text"],
)
def test_a_free_shell_gives_the_text_in_its_json(head, source):
    article = read(document(SHELL, head=head))
    assert (article.text, article.page.text_source) == (WHOLE, source)


@pytest.mark.parametrize(
    "html",
    [
        document(SHELL, head=json_ld(articleBody=WHOLE, isAccessibleForFree="False")),
        document(SHELL, head=json_ld(articleBody=WHOLE, hasPart={"isAccessibleForFree": False})),
        document(SHELL, head=json_ld(isAccessibleForFree=False) + state({"body": WHOLE})),
        document(SHELL, head=state({"body": WHOLE, "isPremium": True})),
        document(SHELL, head=state({"body": WHOLE, "restrictions": {"content_code": "premium"}})),
        story(STORY[:1], end=NOTICE, head=json_ld(articleBody=WHOLE)),
    ],
    ids=["declared", "part", "state", "flag", "tier", "notice"],
)
def test_what_is_for_subscribers_is_never_taken_from_the_markup(html):
    assert read(html).reason in ("paywall", "empty")


def test_later_pages_are_joined_without_repeats():
    pages = [story([STORY[0], text, f"{text[:-1]}, it added."]).encode() for text in STORY[2:]]
    article = read(story(STORY[:2]), later_pages=pages)
    more = [each for text in STORY[2:] for each in (text, f"{text[:-1]}, it added.")]
    assert (article.text, article.truncated) == ("\n\n".join([*STORY[:2], *more]), False)


def test_a_last_page_of_one_sentence_is_joined_too():
    last = "No date has been set for the vote."
    article = read(story(), later_pages=[story([last]).encode()])
    assert (article.text, article.truncated) == (f"{WHOLE}\n\n{last}", False)


def test_a_wall_on_a_later_page_truncates_the_text():
    article = read(story(), later_pages=[story([], end=NOTICE).encode()])
    assert (article.text, article.truncated) == (WHOLE, True)


@pytest.mark.parametrize(
    ("entry", "head"),
    [
        (
            "<article><header><time>1{n}:00</time><h2>Update {n}</h2></header>"
            "<div><p>{}</p></div></article>",
            "",
        ),
        ('<li class="ticker-item"><span class="time">1{n}.05 Uhr</span><div>{}</div></li>', ""),
        (
            '<div class="post"><h3><a href="/live?at={n}">The latest from the bridge, part {n}'
            "</a></h3><p>{}</p></div>",
            json_ld(**{"@type": "LiveBlogPosting"}),
        ),
        ("<section><div><time>1{n}:00</time></div><div><div><p>{}</p></div></div></section>", ""),
    ],
    ids=["articles", "ticker", "declared", "sections"],
)
def test_a_live_blog_keeps_all_its_entries(entry, head):
    texts = [*STORY, "It has reopened."]
    entries = "".join(entry.format(text, n=n) for n, text in enumerate(texts))
    text = read(document(f"<main><h1>{TITLE}</h1><div>{entries}</div></main>", head=head)).text
    assert [each for each in text.split("\n\n") if each in texts] == texts
    opening = [f"{each} That was all that was known at noon." for each in STORY[:3]]
    live = f"<main><h1>{TITLE}</h1>{paragraphs(opening)}<div>{entries}</div></main>"
    kept = read(document(live, head=head)).text.split("\n\n")
    assert [each for each in kept if each in opening + texts] == opening + texts


@pytest.mark.parametrize(
    ("block", "kept"),
    [
        (
            "<table><tr><th>Route<th>Runs<tr><td>Ferry<td><ul><li>Days<li>Nights</ul></table>",
            "Route | Runs\n\nFerry | Days; Nights",
        ),
        ("<ul><li>No lorries<li>No buses</ul>", "No lorries\n\nNo buses"),
        (
            '<figure class="social-embed"><blockquote class="twitter-tweet">'
            "<p>Keep off the quay.</p>— Harbour Police</blockquote></figure>",
            "Keep off the quay.\n\n— Harbour Police",
        ),
        (
            "<p>See &lt;a href=&quot;https://a.example&quot;&gt;the map&lt;/a&gt; for detours.</p>",
            "See the map for detours.",
        ),
        (
            "<p>The plan will create a fund to unlock £2 billion of private investment.</p>",
            "The plan will create a fund to unlock £2 billion of private investment.",
        ),
        (
            "<p>Like many teenagers on Instagram, she filmed the queues.</p>",
            "Like many teenagers on Instagram, she filmed the queues.",
        ),
    ],
    ids=["table", "list", "post", "escaped-link", "unlock", "instagram"],
)
def test_what_stands_between_paragraphs_stays(block, kept):
    text = read(story(STORY[:2], end=block + paragraphs(STORY[2:]))).text
    assert text == "\n\n".join([*STORY[:2], kept, *STORY[2:]])


def test_what_the_page_declares_about_itself():
    head = (
        '<link rel="canonical" href="/2026/bridge"><meta property="og:site_name" content="Gazette">'
        '<meta property="og:image" content="//bob:secret@pictures.example/a b.jpg">'
    ) + json_ld(dateModified="2026-03-25T10:00:00+01:00")
    article = read(story(head=head))
    assert article.canonical_url == "https://gazette.example/2026/bridge"
    assert article.image_url == "https://pictures.example/a%20b.jpg"
    assert (article.site_name, article.modified_at) == ("Gazette", "2026-03-25T09:00:00Z")


@pytest.mark.parametrize("link", ["javascript:go()", "data:image/png;base64,AA", "http://[", ""])
def test_only_web_addresses_are_passed_on(link):
    head = f'<link rel="canonical" href="{link}"><meta property="og:image" content="{link}">'
    article = read(story(head=head))
    assert (article.canonical_url, article.image_url) == (None, None)


@pytest.mark.parametrize(
    ("link", "url"),
    [
        ("https://www.gazette.example/a/bridge", "https://www.gazette.example/a/bridge"),
        ("https://gazette.example/", None),
        ("/a/bridge", None),
    ],
)
def test_a_saved_page_takes_its_canonical_address(link, url):
    article = read(story(head=f'<link rel="canonical" href="{link}">'), url=None)
    assert (article.url, article.site) == (url, url and "gazette.example")


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ({}, {"top_media": None, "media_template": None, "caption_share": 0, "og_audio": False}),
        ({"top": "<video></video>"}, {"top_media": "video"}),
        ({"top": '<iframe src="https://podcast.example/1"></iframe>'}, {"top_media": "audio"}),
        ({"top": f'<div class="gallery">{"<img>" * 5}</div>'}, {"top_media": "gallery"}),
        ({"end": "<video></video>"}, {"top_media": None, "players": 1}),
        ({"head": json_ld(**{"@type": "VideoObject"})}, {"main_type": "VideoObject"}),
        ({"head": json_ld(**{"@type": "VideoObject"}) + json_ld()}, {"main_type": "NewsArticle"}),
        ({"head": '<meta name="twitter:card" content="Player">'}, {"twitter_card": "player"}),
    ],
)
def test_signs_of_a_video_or_photo_page(parts, expected):
    assert read(story(**parts)).page.model_dump(include=set(expected)) == expected


@pytest.mark.parametrize(("name", "kind"), [("page--video", "video"), ("has-video", None)])
def test_a_template_named_for_a_medium(name, kind):
    assert read(story().replace("<main>", f'<main class="{name}">')).page.media_template == kind


def flight(article):
    """Next.js sends a long text as a row of its own, and cuts the stream anywhere."""
    tree = json.dumps(["$", "div", None, {"article": {**article, "body": "$1a"}}])
    stream = f"1a:T{len(article['body'].encode()):x},{article['body']}2:{tree}\n"
    pieces = (json.dumps(piece) for piece in (stream[:99], stream[99:]))
    return "".join(f"<script>self.__next_f.push([1,{piece}])</script>" for piece in pieces)


def nuxt(article):
    places = {key: place for place, key in enumerate(article, 3)}
    data = [["Reactive", 1], {"self": 1, "article": 2}, places, *article.values()]
    return f'<script id="__NUXT_DATA__" type="application/json">{json.dumps(data)}</script>'


def inertia(article):
    return f'<div data-page="{escape(json.dumps({"props": {"article": article}}))}"></div>'


def script_with_undefined(article):
    return f'<script>window.s = {{"user":undefined,"article":{json.dumps(article)}}}</script>'


@pytest.mark.parametrize("written", [flight, nuxt, inertia, script_with_undefined])
def test_each_frameworks_data_gives_a_free_text_and_no_locked_one(written):
    texts = [*STORY, "The repair will cost £4 million."]
    article = {"title": TITLE, "body": paragraphs(texts)}
    assert read(document(SHELL + written(article))).text == "\n\n".join(texts)
    assert read(document(SHELL + written({**article, "isPremium": True}))).reason == "empty"

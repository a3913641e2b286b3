import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsift_extractor.extract import extract
from newsift_extractor.text import count_words, cut
from newsift_shared.limits import MAX_PAGE_BYTES, MAX_TEXT_CHARACTERS
from newsift_shared.messages import Article, Hints, Page
from tests.extractor.pages import STORY, TITLE, document, json_ld, page, paragraphs, read, story

WHOLE = "\n\n".join(STORY)
NOISE = "Zebras are wonderful animals, and this sentence about them is no part of the story at all."
COOKIES = [
    "We use cookies and similar technologies to improve your experience and to show advertising.",
    "Information on a device can be stored and read to select personalised content and adverts.",
    "Some vendors process personal data on the basis of a legitimate interest, as listed below.",
    "By clicking Accept you agree to our use of cookies as set out in the privacy policy.",
] * 2


def test_a_short_article_has_each_paragraph_once():
    texts = [
        "The ferry stopped at noon on Monday, police said.",
        "Nobody was hurt, and it sails again tonight.",
    ]
    assert read(story(texts)).text == "\n\n".join(texts)


def test_a_paragraph_repeated_for_narrow_screens_comes_once():
    assert read(story([STORY[0], *STORY])).text == WHOLE


@pytest.mark.parametrize("wrapper", ['div class="cookie-notice"', "div", "article", "main"])
def test_a_story_in_an_aside_is_never_replaced_by_the_cookie_notice(wrapper):
    notice = f"<{wrapper}>{paragraphs(COOKIES)}</{wrapper.split()[0]}>"
    result = read(document(f"<aside><h1>{TITLE}</h1>{paragraphs(STORY)}</aside>{notice}"))
    assert result.text == WHOLE if isinstance(result, Article) else result.reason == "consent_wall"


@pytest.mark.parametrize(
    "extra",
    [
        f'<p style="display: none">{NOISE}</p>',
        f'<p style="position:absolute;left:-9999px">{NOISE}</p>',
        f'<p style="font-size:0">{NOISE}</p>',
        f"<p hidden>{NOISE}</p>",
        f'<p aria-hidden="true">{NOISE}</p>',
        f'<p class="sr-only">{NOISE}</p>',
        f'<style>.x7 {{display:none}}</style><p class="x7">{NOISE}</p>',
        f"<!-- {NOISE} --><template><p>{NOISE}</p></template><noscript>{NOISE}</noscript>",
        f'<section id="comments">{paragraphs([NOISE] * 12)}</section>',
        f'<div class="relatedStories"><p>{NOISE}</p></div>',
        f'<div><h3><a href="/z">Another story altogether</a></h3><p>{NOISE}</p></div>',
        f"<aside><p>{NOISE}</p></aside>",
        f'<figure><img src="z.jpg"><figcaption>{NOISE}</figcaption></figure>',
        f'<div class="newsletter-box"><p>{NOISE}</p></div>',
        f"<p>Read more: {NOISE}</p>",
        f"<p>{COOKIES[0]}</p>",
        f'<div><a href="/z"><h3>Another story altogether</h3></a><p>{NOISE}</p></div>',
        '<h3>More like this</h3><ul><li><a href="/z">Zoo opens its new house</a></li></ul>',
        f'<div class="gallery">{paragraphs([NOISE, NOISE.upper()] * 3)}</div>',
        "<p>* * *</p><p>Also on our site:</p>",
        "<p>By Ada Marsh and Tom Reed</p>",
    ],
)
def test_only_the_story_is_text(extra):
    assert read(story(end=extra)).text == WHOLE


LEAD = "Drivers face six weeks of detours, and the council does not yet know what it will pay."


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        ({"top": f'<p class="article-standfirst">{LEAD}</p>'}, f"{LEAD}\n\n{WHOLE}"),
        (
            {"top": f"<h2>{LEAD}</h2>", "head": f'<meta name="description" content="{LEAD}">'},
            f"{LEAD}\n\n{WHOLE}",
        ),
        ({"top": f'<p class="lead">{STORY[0]}</p>'}, WHOLE),
        ({"top": f'<figure><p class="lead">{LEAD}</p></figure>'}, WHOLE),
        ({"top": f'<div class="promo"><p class="lead">{LEAD}</p></div>'}, WHOLE),
        ({"top": f'<p class="intro">{COOKIES[0]}</p>'}, WHOLE),
    ],
    ids=["named", "described", "repeated", "caption", "promotion", "notice"],
)
def test_a_lead_apart_from_the_body_opens_the_text_once(parts, text):
    assert read(story(**parts)).text == text


def test_a_sentence_that_opens_like_a_byline_is_kept():
    texts = ["By Tuesday Port Averly had ground to a halt.", *STORY]
    assert read(story(texts)).text == "\n\n".join(texts)


def test_a_note_about_the_author_is_left_out():
    texts = [*STORY, "Ada Marsh is a reporter who covers transport."]
    assert read(story(texts, head=json_ld(author="Ada Marsh"))).text == WHOLE
    assert read(story(texts, head=json_ld(author="Tom Reed"))).text.endswith("transport.")


def test_a_story_told_in_slides_is_kept():
    texts = [f"{text} It was day {day}." for day in range(2) for text in STORY]
    slides = "".join(f'<div class="gallery-slide"><p>{text}</p></div>' for text in texts)
    assert read(story([LEAD, NOISE], end=slides)).text == "\n\n".join([LEAD, NOISE, *texts])


def test_a_story_without_spaces_is_not_taken_for_the_teaser_in_it():
    teaser = '<h3><a href="/z">動物園に新しい象の家が来月にも開館へ</a></h3>'
    texts = [f"{day}日。{JAPANESE * 2}" for day in range(2)]
    assert read(story(texts, end=teaser)).text == "\n\n".join(texts)


def test_hidden_words_within_a_sentence_are_left_out():
    hidden = STORY[0].replace("was closed", 'was <span style="display:none">never </span>closed')
    assert read(story([hidden, *STORY[1:]])).text == WHOLE


def test_the_next_story_of_an_endless_scroll_is_left_out():
    longer = paragraphs(f"{NOISE} Part {number}." for number in range(20))
    following = f"<article><h1>Zoo opens</h1><div>{longer}</div></article>"
    assert read(story(beside=following)).text == WHOLE


@pytest.mark.parametrize(
    "layout",
    [
        f"<div>{'<br><br>'.join(STORY)}</div>",
        f"<table><tr><td>{paragraphs(STORY)}</td></tr></table>",
        "".join(f"<div><div><p>{text}</p></div></div>" for text in STORY),
        "".join(f"<div>{text}</div>" for text in STORY),
        f'<div class="part">{paragraphs(STORY[:2])}</div><div class="ad">Buy!</div>'
        f'<div class="part">{paragraphs(STORY[2:])}</div>',
        f'<div class="body-and-footer"><div>{paragraphs(STORY)}</div></div>',
        f"<span><div>{paragraphs(STORY)}</div></span>",
        f'<div class="cmp-text">{paragraphs(STORY)}</div>',
        f'<div style="opacity:0;transform:translateY(9px)">{paragraphs(STORY)}</div>',
        f"<button><div>{paragraphs(STORY)}</div>",
        "<div>{}</div>".format('<span class="br"></span>'.join(STORY)),
        f"<form>{paragraphs(STORY)}</form>",
    ],
)
def test_the_story_is_whole_in_any_layout(layout):
    assert read(document(f"<div><h1>{TITLE}</h1>{layout}</div>")).text == WHOLE


def test_output_does_not_depend_on_history():
    assert len({read(story()).model_dump_json() for _ in range(10)}) == 1


KOREAN = (
    "서울시는 화요일 한강 다리에서 균열이 발견되어 통행을 금지했다고 밝혔다. "
    "보수 공사는 약 여섯 주가 걸릴 예정이며 그동안 무료 여객선이 운행된다."
)
RUSSIAN = (
    "Мост в порту закрыли во вторник после того, как инспекторы нашли "
    "трещину в одной из стальных балок, сообщил городской совет."
)
JAPANESE = (
    "市議会によると、港の橋は火曜日、鉄骨に亀裂が見つかったため閉鎖された"
    "。修理には約六週間かかる見込みで、その間は無料のフェリーが運航される。"
)
QUOTED = f"“{STORY[0]}” It costs €4 million, the café’s owner said."


@pytest.mark.parametrize(
    ("text", "charset", "head", "content_type", "language"),
    [
        (KOREAN, "euc-kr", '<meta charset="euc-kr">', "text/html", "ko"),
        (RUSSIAN, "cp1251", "", "text/html; charset=windows-1251", "ru"),
        (
            JAPANESE,
            "shift_jis",
            '<meta http-equiv="Content-Type" content="text/html; charset=Shift_JIS">',
            None,
            "ja",
        ),
        (QUOTED, "cp1252", "", "text/html; charset=iso-8859-1", "en"),
        (QUOTED, "utf-8", "", "text/html; charset=hex", "en"),
        (QUOTED, "utf-8-sig", '<meta charset="iso-8859-1">', "text/html", "en"),
        (QUOTED, "utf-16", "", "text/html", "en"),
    ],
)
def test_charsets(text, charset, head, content_type, language):
    title = text[:12].strip()
    article = read(story([text], title=title, head=head).encode(charset), content_type=content_type)
    assert (article.title, article.text, article.language) == (title, text, language)


def test_digits_and_punctuation_have_no_language():
    assert read(story([" ".join(f"{n}.{n * 7}," for n in range(60))])).language is None


def test_metadata_and_page_features():
    head = (
        '<meta property="og:type" content="Article"><meta name="description" content="A &amp; B">'
        '<meta property="og:site_name" content="Averly Gazette">'
        + json_ld(datePublished="2026-03-25T23:30:00-05:00", articleSection="Local")
    )
    html = story(head=head).replace("</title>", " | Averly Gazette</title>")
    article = read(html)
    assert (article.title, article.description, article.site) == (TITLE, "A & B", "gazette.example")
    assert article.word_count == len(WHOLE.split())
    assert article.page.text_html_ratio == pytest.approx(len(WHOLE) / len(html), abs=0.001)
    expected = {"meta_title": f"{TITLE} | Averly Gazette", "h1": TITLE, "og_type": "article"}
    expected |= {"schema_types": ["NewsArticle"], "paragraphs": 4, "links": 3, "section": "Local"}
    expected |= {"weekday": 2, "date_source": "json-ld"}
    assert article.page.model_dump(include=set(expected)) == expected


def test_a_row_keeps_its_text_and_its_hints():
    hints = Hints(title=TITLE, authors=["Ada Marsh"], published_at="2026-03-25", language="EN-gb")
    article = extract(Page(id="a", text=WHOLE, hints=hints))
    assert (article.text, article.title, article.authors) == (WHOLE, TITLE, ["Ada Marsh"])
    assert (article.language, article.page.date_source, article.page.links) == ("en", "input", None)


def test_a_long_story_is_cut_at_a_paragraph():
    article = read(story(f"{STORY[0]} That was note {number}." for number in range(900)))
    assert article.truncated
    assert MAX_TEXT_CHARACTERS - 200 < len(article.text) <= MAX_TEXT_CHARACTERS
    assert article.text.endswith(".")


def test_words_are_counted_in_scripts_without_spaces():
    assert count_words(f"2026年、{JAPANESE}") > 25


@pytest.mark.parametrize(
    ("body", "content_type", "reason"),
    [
        (b"%PDF-1.7 <p>", "application/octet-stream", "not_html"),
        (b"\xff\xd8\xff", "image/jpeg", "not_html"),
        (b"<rss><item><p>x</p></item></rss>", "text/xml", "not_html"),
        (b" \n", "text/html", "empty"),
        (b"<html>" + b"x" * MAX_PAGE_BYTES, "text/html", "too_large"),
        (b"<html><table>" + b"<tr><td>1" * 1_000_000, "text/html", "too_large"),
    ],
    ids=["pdf", "image", "feed", "blank", "bytes", "rows"],
)
def test_what_is_no_page_is_rejected(body, content_type, reason):
    assert read(body, content_type=content_type).reason == reason


PIECES = [
    *(
        f"<{tag}>"
        for tag in ("p", "div", "h1", "h2", "a href=/x", "table", "td", "li", "br", "nav", "span")
    ),
    *(
        "</div>",
        "</p>",
        "</body>",
        "<body>",
        "<article>",
        "<div hidden>",
        "<time>",
        "<title>",
        "<?x ?>",
    ),
    *(
        "\x00",
        "\x0c",
        "&#1;",
        "&#12;",
        "&#xd800;",
        "\uffff",
        "<a:b c:d>",
        "By Ada Marsh",
        "25 March 2026",
    ),
    json_ld(author=[None, 3, {"name": {}}], datePublished=[{}], headline="\ud800", mainEntity=[[]]),
    *STORY,
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_markup_gives_a_record_that_can_be_sent(pieces):
    result = extract(page("<html>" + "".join(pieces)))
    assert type(result).model_validate_json(result.encode()) == result


@settings(max_examples=30)
@given(st.text("ab .\n", min_size=1, max_size=20), st.integers(1, 200_000))
def test_a_cut_text_is_a_start_of_the_whole(piece, length):
    text = (piece * length)[:length]
    kept, truncated = cut(text)
    assert text.startswith(kept)
    assert len(kept) <= MAX_TEXT_CHARACTERS
    assert truncated == (kept != text)


@pytest.mark.parametrize(
    "junk",
    [
        "<p>The bridge at dawn on Tuesday. (AP Photo/Jo Lind)</p>",
        "<p>The bridge at dawn on Tuesday. REUTERS/Jo Lind/File Photo</p>",
        "<p><img src=a.jpg><em>The bridge at dawn. Photo: Jo Lind/Averly Press</em></p>",
        '<p>&lt;a href="https://gazette.example/more"&gt;More news&lt;/a&gt;</p>',
        '<h3>Top stories</h3><ul><li><a href="/a">Council votes to raise the tunnel toll</a></ul>',
        "<p>Sign up here.</p>",
    ],
)
def test_junk_set_between_the_paragraphs_is_left_out(junk):
    html = story(STORY[:2], end=junk + paragraphs(STORY[2:]))
    assert read(html).text == "\n\n".join(STORY)


def test_the_sections_of_an_article_are_kept_however_unlike():
    parts = [[f"{text} It was day {day}." for text in STORY] for day in range(4)]
    sections = "".join(
        f'<section class="s{n}"><div class="a{n}"><div class="b{n}">{paragraphs(part)}</div></div>'
        "</section>"
        for n, part in enumerate(parts)
    )
    article = read(document(f"<article><h1>{TITLE}</h1>{sections}</article>"))
    assert article.text == "\n\n".join(text for part in parts for text in part)

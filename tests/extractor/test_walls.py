"""What stands in for a story never passes, and a story about such things does."""

import pytest

from newsift_extractor.extract import extract
from newsift_shared.messages import Hints, Page
from tests.extractor.pages import STORY, TITLE, document, json_ld, paragraphs, read, story

NEWS = json_ld(datePublished="2026-03-25T08:00:00Z")
LOCKED = json_ld(isAccessibleForFree=False)
LONG_STORY = [f"{text} It was day {day}." for day in range(5) for text in STORY]


@pytest.mark.parametrize("box", ["<p>{}</p>", '<div class="subscribe-box"><h3>{}</h3></div>'])
@pytest.mark.parametrize(
    "notice",
    [
        "Subscribe to continue reading.",
        'To read the full story, <a href="/in">sign in</a> or subscribe.',
        "This article is available only to our subscribers.",
        "You’ve reached your limit of free articles this month.",
        "Create a free account to keep reading",
        "Already a subscriber? Log in.",
        "The rest of this article is for paying members.",
        "Continue reading with a digital subscription.",
        "Get unlimited access for $1 a week.",
        "Jetzt weiterlesen mit Gazette+",
        "Dieser Artikel ist nur für Abonnenten verfügbar.",
        "Cet article est réservé aux abonnés.",
        "Members get the whole story",
        "Suscríbete para seguir leyendo",
    ],
)
def test_a_paywall_stub(notice, box):
    assert read(story(STORY[:2], head=NEWS, end=box.format(notice))).reason == "paywall"


@pytest.mark.parametrize(
    "html",
    [
        story(STORY[:1], head=LOCKED),
        story([*LONG_STORY[:7], "The mayor said that the…"], head=LOCKED),
        story(STORY[:2], end='<div class="paywall"><button>Kup dostęp</button></div>'),
        story([STORY[0], "The mayor said that the…"], end="<button>Subscribe now</button>"),
        story(STORY[:2], end="<button>Subscribe to read the full article</button>"),
        story(STORY[:2], beside='<div role="dialog"><p>Subscribe to keep reading</p></div>'),
        story(LONG_STORY[:8], head=json_ld(wordCount=900, isAccessibleForFree="False")),
    ],
    ids=["declared", "broken-off", "named", "ellipsis", "button", "dialog", "word-count"],
)
def test_a_paywall_stub_without_a_plain_notice(html):
    assert read(html).reason == "paywall"


@pytest.mark.parametrize(
    ("reason", "texts"),
    [
        (
            "consent_wall",
            [
                "We and our 842 partners store and access information on your device.",
                "Select Accept to agree, or Manage to see the purposes and make other choices.",
            ],
        ),
        (
            "consent_wall",
            [
                "Wir und unsere Partner verarbeiten Daten, um "
                "Inhalte und Anzeigen zu personalisieren.",
                "Mit Werbung und Tracking lesen Sie kostenlos, im Abo ohne.",
            ],
        ),
        (
            "consent_wall",
            [
                "Our website is currently unavailable in most European countries. We "
                "are looking at options that would bring it back to readers there."
            ],
        ),
        (
            "bot_check",
            [
                "Checking your browser before accessing gazette.example.",
                "This process is automatic, and you will be "
                "sent on to the requested content shortly.",
            ],
        ),
        (
            "bot_check",
            [
                "We have detected unusual activity from your computer network.",
                "To go on, click the box below. Questions go to "
                "our support team, with the reference below.",
            ],
        ),
        (
            "bot_check",
            [
                "Bitte bestätigen Sie, dass Sie kein Roboter sind, um diese "
                "Seite aufrufen und den Artikel lesen zu können."
            ],
        ),
        (
            "soft_404",
            [
                "Sorry, the page you were looking for could not be found.",
                "Try the search box, or go back to the home page for the latest stories.",
            ],
        ),
        (
            "soft_404",
            [
                "This article is no longer available because the agency's licence "
                "for it has run out. Here is the latest news instead."
            ],
        ),
        (
            "soft_404",
            [
                "Die gesuchte Seite wurde leider nicht gefunden. Vielleicht "
                "hilft Ihnen unsere Suche oder die Startseite weiter."
            ],
        ),
        (
            "empty",
            [
                "Please enable JavaScript to view this site. It does not work "
                "well without it, and some parts will not load at all."
            ],
        ),
    ],
)
def test_a_wall_under_the_headline_and_metadata_of_a_story(reason, texts):
    assert read(story(texts, head=NEWS)).reason == reason
    assert extract(Page(id="a", text="\n".join(texts))).reason == reason


@pytest.mark.parametrize(
    ("title", "reason"),
    [
        ("Page not found | Averly Gazette", "soft_404"),
        ("Averly Gazette - 404", "soft_404"),
        ("Oops! That page can’t be found.", "soft_404"),
        ("Seite nicht gefunden", "soft_404"),
        ("Just a moment...", "bot_check"),
        ("Attention Required! | Cloudflare", "bot_check"),
        ("Before you continue to Gazette", "consent_wall"),
    ],
)
def test_a_wall_filled_with_other_news(title, reason):
    assert read(story(LONG_STORY, title=title)).reason == reason


def test_a_consent_box_over_nothing():
    assert read(document('<div id="cmp"><p>Zgoda?</p></div>', head=NEWS)).reason == "consent_wall"


def test_a_shell_is_empty():
    assert read(document('<div id="app"></div><script>go()</script>', head=NEWS)).reason == "empty"


@pytest.mark.parametrize("box", ["aside", "footer", 'div class="promo"'])
def test_a_shell_does_not_borrow_the_text_beside_it(box):
    beside = f"<{box}>{paragraphs(STORY[:2])}</{box.split()[0]}>"
    assert read(story([], head=NEWS, beside=beside)).reason == "empty"


def test_a_list_of_headlines_has_no_story():
    links = "".join(f'<h2><a href="/{n}">{TITLE} {n}</a></h2>' for n in range(12))
    assert read(document(f"<h1>World</h1>{links}", title="World")).reason == "no_story"


def test_endless_pages():
    assert read(story(STORY * 200)).reason == "endless"
    assert read(story(f"{STORY[0]} {n}" for n in range(5_000))).reason == "too_large"
    assert extract(Page(id="a", text=f"{STORY[0]} " * 500)).reason == "endless"


@pytest.mark.parametrize(
    ("title", "sentence"),
    [
        ("Missing hiker not found after three days", STORY[0] + " Police go on looking."),
        (
            "Access denied to flood victims, says charity",
            "Readers saw only “Subscribe to continue reading” on the warning page.",
        ),
        (
            "404 jobs to go at harbour",
            "We use cookies only with consent, the company said on Monday.",
        ),
        (
            "Just a moment of silence for crash victims",
            "The site asked visitors to “verify you are human” for six hours.",
        ),
        (
            "Regulator fines publisher over cookie walls",
            "The publisher made readers accept cookies or subscribe, the regulator found.",
        ),
    ],
)
def test_a_report_about_walls_passes_whole(title, sentence):
    assert read(story([sentence, *STORY], title=title)).text.startswith(sentence)


def test_a_metered_page_that_sends_the_whole_story_passes_without_its_notice():
    article = read(story(LONG_STORY, head=LOCKED, end=paragraphs(["Subscribe to keep reading."])))
    assert article.text == "\n\n".join(LONG_STORY)
    assert article.page.paywalled


def test_a_brief_on_a_locked_page_passes_unless_something_shows_it_to_be_cut():
    assert read(story(STORY, head=LOCKED)).text == "\n\n".join(STORY)
    assert read(story(STORY[:2], head=LOCKED)).reason == "paywall"
    for length in ({"wordCount": 160}, {"articleBody": " ".join(LONG_STORY)}):
        assert (
            read(story(STORY, head=json_ld(isAccessibleForFree=False, **length))).reason
            == "paywall"
        )


@pytest.mark.parametrize(
    ("title", "text", "reason"),
    [
        (TITLE, "Repairs will take six weeks.", None),
        (None, "Police closed the bridge on Tuesday.", None),
        (None, "Bridge closed", "empty"),
        (TITLE, "\u200b", "empty"),
        (TITLE, "Subscribe to continue reading.", "paywall"),
    ],
)
def test_a_row_may_be_a_headline_and_one_line(title, text, reason):
    result = extract(Page(id="a", text=text, hints=Hints(title=title)))
    assert getattr(result, "reason", None) == reason


def test_a_brief_passes_beside_the_usual_banners():
    banners = "<div>We use cookies.</div><header><a href='/plans'>Subscribe</a></header>"
    assert read(story(STORY[:2], beside=banners)).text == "\n\n".join(STORY[:2])


@pytest.mark.parametrize(
    "layout",
    [
        "<header><p>Already a subscriber? Sign in</p></header>{}",
        "<div>Subscribe to continue reading our stories.</div>{}",
        "{}<aside><p>Get unlimited access for $1 a week.</p></aside>",
        "{}<div><p>Already a subscriber? Sign in</p></div>",
    ],
)
def test_an_offer_that_stands_elsewhere_makes_no_stub(layout):
    texts = LONG_STORY[:12]
    html = document(layout.format(f"<article><h1>{TITLE}</h1>{paragraphs(texts)}</article>"))
    article = read(html)
    assert (article.text, article.truncated) == ("\n\n".join(texts), False)


@pytest.mark.parametrize(
    "end",
    [
        "<div><p>Il vous reste 60% de cet article à lire.</p></div>",
        "<p>The mayor said that the…</p><div>Subscribe to continue reading.</div>",
    ],
)
def test_a_long_stub_that_says_how_it_is_cut(end):
    assert read(story(LONG_STORY, end=end, language="fr")).reason == "paywall"


def test_an_offers_small_print_is_no_part_of_the_text():
    offer = paragraphs(["Subscribe to keep reading.", "You can cancel at any time, at no cost."])
    article = read(story(LONG_STORY, end=f"<div>{offer}</div>"))
    assert (article.text, article.truncated) == ("\n\n".join(LONG_STORY), True)


def test_a_free_brief_that_trails_off_passes_as_truncated():
    assert read(story([*STORY[:3], "The mayor said that the…"])).truncated


@pytest.mark.parametrize("texts", [STORY, LONG_STORY], ids=["brief", "long"])
@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("en", "The plan will create a fund to unlock £2 billion of private investment."),
        ("en", "Like many teenagers on Instagram, she had posted the pictures that morning."),
        ("en", "The paper lost 2,000 subscribers after this article appeared."),
        ("en", "Members of the union refused to continue reading the statement."),
        ("en", "This story is for members of the jury to decide."),
        ("en", "Sign up for the ferry before Friday, the mayor said."),
        ("fr", "L'opérateur a perdu deux millions d'abonnés à la suite de la panne."),
        ("ko", "구독 경제 전문가는 요금이 더 오를 것으로 내다봤다."),
        ("ja", "協会は引き続き会員に注意を呼びかけている。"),
    ],
)
def test_a_sentence_with_the_words_of_a_notice_is_kept(language, sentence, texts):
    for body in ([*texts, sentence], [texts[0], sentence, *texts[1:]]):
        article = read(story(body, language=language))
        assert (article.text, article.truncated) == ("\n\n".join(body), False)


@pytest.mark.parametrize(
    ("end", "head"),
    [
        ("<p>Members can read the whole story.</p>", LOCKED),
        ('<p class="note">Members can read the whole story.</p>', NEWS),
        ('<p><a href="/join">Members</a> can read the whole story.</p>', NEWS),
    ],
)
def test_such_a_sentence_is_a_notice_if_it_stands_out_or_the_page_is_locked(end, head):
    assert read(story(end=end, head=head)).reason == "paywall"


@pytest.mark.parametrize(
    ("label", "truncated"), [("Continue reading »", True), ("Print this article", False)]
)
def test_an_excerpt_that_links_to_its_rest_is_truncated(label, truncated):
    article = read(story(end=f'<div><a href="/more">{label}</a></div>'))
    assert (article.text, article.truncated) == ("\n\n".join(STORY), truncated)


def test_a_free_excerpt_is_made_whole_from_its_json():
    whole = json_ld(articleBody="\n".join(LONG_STORY))
    article = read(story(STORY, end='<div><a href="/more">Continue reading</a></div>', head=whole))
    assert (article.text, article.truncated) == ("\n\n".join(LONG_STORY), False)

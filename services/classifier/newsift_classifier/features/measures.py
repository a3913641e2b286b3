"""Numeric features: an article's style, its URL's path and its page's layout."""

import math
import re
from collections import Counter

from newsift_classifier.features.opening import body, headline
from newsift_classifier.features.words import LEAD_TOKENS, Words, path_of
from newsift_shared.messages import Article

# English and German, with the commonest forms in French, Spanish, Italian and Portuguese.
WORD_CLASSES = {
    name: frozenset(words.split())
    for name, words in {
        "reported speech": "said says told according announced reported confirmed added stated "
        "declined sagte sagten sagt teilte erklärte laut zufolge angaben berichtet berichtete "
        "hieß sei seien worden kündigte déclaré selon annoncé indiqué dijo según informó afirmó "
        "señaló explicó detto dichiarato disse afirmou",
        "officials": "spokesman spokeswoman spokesperson statement officials police authorities "
        "sprecher sprecherin polizei behörden mitteilung communiqué policía comunicado",
        "days of the week": "monday tuesday wednesday thursday friday saturday sunday yesterday "
        "montag dienstag mittwoch donnerstag freitag samstag sonntag gestern lundi mardi "
        "mercredi jeudi vendredi samedi dimanche lunes martes miércoles jueves viernes sábado "
        "domingo ayer lunedì martedì mercoledì giovedì venerdì sabato domenica ieri feira ontem",
        "first person": "i me my myself ich mich mir mein meine meinen meiner meinem je moi yo",
        "we and us": "we our ourselves wir uns unser unsere unseren unserer nous notre nuestro",
        "addressing the reader": "you your yourself dich dir dein deine deinen euch vous votre",
        "judging words": "should must ought perhaps maybe indeed surely simply really actually "
        "course merely hardly truly obviously never ever why sollte sollten muss müssen "
        "vielleicht eigentlich wirklich natürlich eben ja doch einfach warum",
        "present tense": "is are isn aren doesn don ist sind",
        "past tense": "was were had been wurde wurden war waren hatte hatten",
        "negation and contrast": "not t but no if yet nicht aber kein keine wenn sondern",
        "questions": "?",
        "exclamations": "!",
        "commas": ",",
        "colons": ":",
        "dashes": "-",
        "brackets": "(",
        "prices": "$ € £",
        "cut-off sentences": "…",
    }.items()
}
CLASSED_WORDS = frozenset().union(*WORD_CLASSES.values())
OPENS_A_GUIDE = {"how", "why", "what", "the", "a", "this", "is", "when", "best"}
OPENS_A_GUIDE |= {"wie", "warum", "was", "so"}
DATE_IN_PATH = re.compile(r"(19|20)\d\d[/-]?([01]\d|[a-z]{3}/)")
ID_IN_PATH = re.compile(r"\d{5}")


def _rates(words: list[str], where: str) -> dict[str, float]:
    counts = Counter(words)
    used = CLASSED_WORDS.intersection(counts)
    length = len(words) + 20
    return {
        f"{name} {where}": math.sqrt(sum(map(counts.__getitem__, members & used)) / length)
        for name, members in WORD_CLASSES.items()
    }


def _own_voice(words: list[str]) -> list[str]:
    """Give the text without quotations: "I think" marks opinion only when the writer says it."""
    kept, quoting = [], False
    for word in words:
        if word == '"':
            quoting = not quoting
        elif word == "\n":
            quoting = False
        elif not quoting:
            kept.append(word)
    return kept


def style(article: Article, words: Words) -> dict[str, float | None]:
    text, title = words.text, words.title
    length = len(text) + 1
    own = _own_voice(text)
    lines = [line for line in map(str.strip, body(article).splitlines()) if line] or [""]
    characters = sum(map(len, lines))
    return {
        **_rates(own, "in the text"),
        **_rates(own[:LEAD_TOKENS], "in the lead"),
        **_rates(own[-2 * LEAD_TOKENS :], "at the end"),
        **{name: bool(rate) for name, rate in _rates(_own_voice(title), "in the title").items()},
        "share of quoted words": math.sqrt(1 - len(own) / length),
        "numbers": math.sqrt(sum(word[0] == "0" for word in text) / length),
        "length of the text": math.log1p(characters),
        "very short text": max(0.0, math.log(1_000 / (characters + 1))),
        "very long text": max(0.0, math.log((characters + 1) / 6_000)),
        "length of paragraphs": math.log1p(characters / len(lines)),
        "short lines": sum(len(line) < 60 for line in lines) / len(lines),
        "lines without a full stop": sum(line[-1:].isalnum() for line in lines) / len(lines),
        "repeated lines": 1 - len(set(lines)) / len(lines),
        "length of the title": math.log1p(len(headline(article))) or None,
        "question as title": "?" in title,
        "title that opens like a guide": bool(title) and title[0] in OPENS_A_GUIDE,
        "title that opens with a number": bool(title) and title[0][0] == "0",
    }


def address(article: Article) -> dict[str, float | None]:
    """Describe the URL's path. The host is never read."""
    path = path_of(article).lower()
    parts = [part for part in path.split("/") if part]
    slug = max((len(re.findall(r"[^\W\d_]+", part)) for part in parts), default=0)
    values = {
        "date in the address": bool(DATE_IN_PATH.search(path)),
        "article number in the address": bool(ID_IN_PATH.search(path)),
        "depth of the address": math.log1p(len(parts)),
        "words in the address": math.log1p(slug),
    }
    return {name: value if article.url else None for name, value in values.items()}


def layout(article: Article) -> dict[str, float | None]:
    """Describe the page around the text. Nothing of this is known for a row of a table."""
    page = article.page
    counts = {
        "links on the page": page.links,
        "headings": page.headings,
        "linked headings": page.linked_headings,
        "list items": page.list_items,
        "images": page.images,
        "embedded players": page.players,
        "galleries": page.galleries,
        "forms": page.forms,
        "comment blocks": page.comment_blocks,
        "article tags": page.article_tags,
        "time tags": page.time_tags,
    }
    values = {
        **{name: math.log1p(count or 0) for name, count in counts.items()},
        "text-to-HTML ratio": math.sqrt(page.text_html_ratio or 0),
        "link density": page.link_density or 0,
        "text's share of the page": page.text_share or 0,
        "declared video": bool(page.og_video),
        "declared paywall": bool(page.paywalled),
        "named author": bool(article.authors),
        "publication date": bool(article.published_at),
        "publication time": "T" in (article.published_at or ""),
        "visible headline": bool(page.h1),
        "published at the weekend": (page.weekday or 0) > 4,
    }
    return {name: value if has_markup(article) else None for name, value in values.items()}


def has_markup(article: Article) -> bool:
    return article.page.links is not None

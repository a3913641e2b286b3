"""Genre signs: sparse indicator features for a page's own labels and for unusual shapes.

A video page's blurb or a satire reads just like news, so only these can tell them apart.
"""

import math
import re

from newsift_classifier.features.opening import body, headline
from newsift_classifier.features.words import path_of
from newsift_shared.messages import Article

MAX_LABEL_WORDS = 3
SECTIONS = {
    name: re.compile(rf"\b(?:{pattern})\b")
    for name, pattern in {
        "opinion": r"opinions?|opini[oó]n[ei]?|opini[aã]o|editorials?|column(?:s|ists?|istas?)?|"
        r"commentisfree|commentary|comment|op ?eds?|letters|voices|viewpoints?|perspectives?|"
        r"satire|satirical|humou?r|meinung(?:en)?|(?:gast)?kommentare?|kolumnen?|glosse|"
        r"gastbeitrag|leitartikel|debatte?|ledare|idees|chroniques?",
        "video, audio or pictures": r"v[ií]deos?|galler(?:y|ies)|slideshows?|podcasts?|photos|"
        r"pictures|audio|watch|episodes?|bilder|(?:bilder|foto)?(?:galerie|strecke)n?|mediathek",
        "advice or reviews": r"how ?to|guides?|reviews?|recipes?|tips|advice|features?|deals|"
        r"shopping|horoscopes?|quiz|lifestyle|ratgeber|rezepte?|tests?|tipps|sponsored|anzeige",
        "a blog": r"blogs?",
        "a listing": r"topics?|tags?|category|categories|authors?|search|themen|thema|kategorie",
        "news": r"news|nachrichten|noticias?|notizie|nyheter|actualit[eé]s?|aktuell(?:es)?|"
        r"meldung(?:en)?",
    }.items()
}
TITLE_BREAK = re.compile(r"\s[-–—]\s|[:|()\[\]]")


def _labels(article: Article) -> str:
    """Gather the short names that a page is filed under. A slug or a headline is no such name."""
    page, text = article.page, body(article)
    titles = [TITLE_BREAK.split(title) for title in (headline(article), page.meta_title or "")]
    parts = [
        *path_of(article).split("/"),
        *(page.section or "").split(">"),
        *titles[0][: len(titles[0]) > 1],
        *titles[0][1:],
        text[:100].partition("\n")[0],
        (page.og_type or "").partition(".")[0],
        *(
            re.sub(r"(?:News)?Article$", "", name)
            for name in page.schema_types or []
            if name.endswith("Article")
        ),
    ]
    split = (re.findall(r"[^\W\d_]+", part.lower()) for part in parts)
    return " | ".join(" ".join(words) for words in split if len(words) <= MAX_LABEL_WORDS)


def signs(article: Article) -> dict[str, float]:
    """Give values from 0 to about 1."""
    labels, page = _labels(article), article.page
    filed = {name: bool(pattern.search(labels)) for name, pattern in SECTIONS.items()}
    # A character of Chinese or Japanese says about as much as its three bytes do in English.
    size = len(body(article)[:5_000].encode(errors="replace")) + 1
    brief = min(1.0, max(0.0, math.log(2_500 / size) / 1.5))
    path = path_of(article)
    plays = page.players or page.og_video or "VideoObject" in (page.schema_types or [])
    media = filed["video, audio or pictures"] or bool(re.search("slideshow|gallery", path))
    has_slug = re.search(r"[^\W_][-_+ ][^\W_]+[-_+ ][^\W_]|[^\x00-\x7f]{6}", path)
    has_number = re.search(r"\d", path + (article.url or "").partition("?")[2])
    return {
        **{f"filed under {name}": value for name, value in filed.items()},
        "hardly any text": min(1.5, max(0.0, math.log(500 / size))),
        "little text beside a player": brief * bool(plays),
        "little text, filed under media": brief * media,
        "an address that names no story": bool(article.url and not (has_slug or has_number)),
        "a title of a word or two": 0 < len(headline(article).encode(errors="replace")) < 20,
    }

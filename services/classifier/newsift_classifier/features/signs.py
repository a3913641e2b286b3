"""Genre signs: sparse indicator features for a page's own labels and for unusual shapes.

A video page's blurb or a satire reads just like news, so only these can tell them apart.
"""

import math
import re
import tomllib
from pathlib import Path
from urllib.parse import urlsplit

from newsift_classifier.features.opening import body, headline
from newsift_classifier.features.words import UNSPACED, path_of
from newsift_shared.messages import Article

MAX_LABEL_WORDS = 3
TITLE_BREAK = re.compile(r"\s[-–—]\s|[:|()\[\]：｜（）【】〈〉]")
WITHOUT_SPACES = re.compile(f"[{UNSPACED}\uac00-\ud7af]")
LABEL_WORD = re.compile(r"(?:[^\W\d_]|[\u0900-\u0963])+")
MAX_UNSPACED_CHARACTERS = 6


def _section_pattern(by_language: dict[str, str]) -> re.Pattern[str]:
    names = list(by_language.values())
    inside = [name for name in names if WITHOUT_SPACES.match(name)]
    whole = "|".join(name for name in names if name not in inside)
    return re.compile("|".join([rf"(?<![^ ])(?:{whole})(?![^ ])", *inside]))


SECTIONS = {
    name: _section_pattern(by_language)
    for name, by_language in tomllib.loads(
        Path(__file__).with_name("sections.toml").read_text("utf-8")
    ).items()
}
MEDIA, INTERVIEW = "video, audio or pictures", "an interview"


def _labels(article: Article) -> str:
    """Gather the short names that a page is filed under. A slug or a headline is no such name."""
    page, text = article.page, body(article)
    titles = [TITLE_BREAK.split(title) for title in (headline(article), page.meta_title or "")]
    parts = [
        *path_of(article).split("/"),
        *_subdomain(article),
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
    labels = (" ".join(LABEL_WORD.findall(part.lower())) for part in parts)
    return " | ".join(label for label in labels if _is_short(label))


def _is_short(label: str) -> bool:
    unspaced = len(WITHOUT_SPACES.findall(label))
    return label.count(" ") < MAX_LABEL_WORDS and unspaced <= MAX_UNSPACED_CHARACTERS


def _subdomain(article: Article) -> list[str]:
    """Give the "video" of video.example.org, and never the site's own name."""
    try:
        return (urlsplit(article.url or "").hostname or "").split(".")[:-2][:1]
    except ValueError:
        return []


def signs(article: Article) -> dict[str, float]:
    """Give values from 0 to about 1."""
    labels, page = _labels(article), article.page
    filed = {name: bool(pattern.search(labels)) for name, pattern in SECTIONS.items()}
    # A character of Chinese or Japanese says about as much as its three bytes do in English.
    size = len(body(article)[:5_000].encode(errors="replace")) + 1
    brief = min(1.0, max(0.0, math.log(2_500 / size) / 1.5))
    path = path_of(article)
    plays = page.players or page.og_video or "VideoObject" in (page.schema_types or [])
    media = filed[MEDIA] or bool(re.search("slideshow|gallery", path))
    declared = bool(
        page.main_type in ("VideoObject", "AudioObject", "ImageGallery")
        or page.twitter_card == "player"
        or page.og_audio
    )
    has_slug = re.search(r"[^\W_][-_+ ][^\W_]+[-_+ ][^\W_]|[^\x00-\x7f]{6}", path)
    has_number = re.search(r"\d", path + (article.url or "").partition("?")[2])
    return {
        **{f"filed under {name}": value for name, value in filed.items() if name != INTERVIEW},
        "hardly any text": min(1.5, max(0.0, math.log(500 / size))),
        "little text beside a player": brief * bool(plays),
        "little text, filed under media": brief * media,
        "an address that names no story": bool(article.url and not (has_slug or has_number)),
        "a title of a word or two": 0 < len(headline(article).encode(errors="replace")) < 20,
        # Those below are not in the models of 0.1.0.
        f"filed under {INTERVIEW}": filed[INTERVIEW],
        "a player or gallery above the text": bool(page.top_media),
        "little text below a player or gallery": brief * bool(page.top_media),
        "the layout of a media page": bool(page.media_template),
        "little text in the layout of a media page": brief * bool(page.media_template),
        "declared as media": declared,
        "little text, declared as media": brief * declared,
        "captions in place of text": page.caption_share or 0,
    }

"""Matching the wording of paywalls, consent walls, bot checks and error pages.

A notice speaks to the reader, where a report about such things speaks of them or quotes them. So
the patterns are phrases of address, and quoted or attributed sentences are passed over.
"""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from newsift_extractor.phrases import LANGUAGES, Languages, any_of, phrases_of, wording
from newsift_extractor.refusal import Refusal
from newsift_extractor.text import count_words, size_of

MAX_NOTICE_SIZE = 700
MAX_TITLE_WORDS = 9


class Notice(NamedTuple):
    reason: str
    detail: str
    listed_as: str = "phrases"

    def refusal(self) -> Refusal:
        return Refusal(self.reason, self.detail)


PAYWALL = Notice("paywall", "Only the opening is shown; the rest is for subscribers.")
OFFER = PAYWALL._replace(listed_as="offers")
CONSENT = Notice("consent_wall", "The page asks for consent instead of showing the story.")
BOT_CHECK = Notice("bot_check", "The site sent a check for robots instead of the story.")
NOT_FOUND = Notice(
    "soft_404", "The page says that the story is not there, though its status says that it is."
)
SHELL = Notice("empty", "The page needs a browser to show its text.")
NOTICES = (BOT_CHECK, NOT_FOUND, PAYWALL, OFFER, CONSENT, SHELL)

QUOTED = re.compile(r'"[^"]*"|“[^”]*(?:”|$)|„[^“”]*[“”]|«[^»]*»|»[^«]*«|‘[^’]*’(?!\w)|「[^」]*」')
TITLE_PARTS = re.compile(r" [-|–—•·»] |[|｜_]")
# A phrase starts at the start of a word, or anywhere in a script that sets no spaces.
LETTER = r"[a-z\xe0-\u052f\u0600-\u06ff]"
EDGE, END = f"(?<!{LETTER})", f"(?!{LETTER})"


def notices_in(
    texts: Iterable[str], languages: Languages = LANGUAGES, wanted: tuple[Notice, ...] = NOTICES
) -> dict[str, Notice]:
    """Give the notice that each of these texts is, for those that are one."""
    lowered = {text: _lowered(text) for text in texts if size_of(text) <= MAX_NOTICE_SIZE}
    whole = "\n".join(lowered.values())
    found: dict[str, Notice] = {}
    cued = {
        (text, *user)
        for cue, users in _cues(languages, wanted).items()
        if cue in whole
        for text, lower in lowered.items()
        if cue in lower
        for user in users
    }
    for text, notice, language in cued:
        if _says(text, lowered[text], notice, language):
            found[text] = min(notice, found.get(text, notice), key=NOTICES.index)
    return found


def notice_in_title(title: str, languages: Languages) -> Notice | None:
    """Judge the first part, the longest and a bare status, as a site may be named like an error."""
    parts = [part.strip(" .…!?。！") for part in TITLE_PARTS.split(_lowered(title))]
    if max(map(count_words, parts)) > MAX_TITLE_WORDS:
        return None
    chosen = (parts[0], max(parts, key=len), *filter(str.isdigit, parts))
    patterns = ((notice, _pattern(notice.reason, "titles", languages)) for notice in NOTICES)
    return next((notice for notice, each in patterns if any(map(each.fullmatch, chosen))), None)


def is_reported(text: str, languages: Languages) -> bool:
    return bool(wording(f"{EDGE}<attribution>{END}", languages, re.NOFLAG).search(text.lower()))


def _lowered(text: str) -> str:
    return text.lower().replace("’", "'")


def _says(text: str, lower: str, notice: Notice, language: str) -> bool:
    pattern = _pattern(notice.reason, notice.listed_as, (language,))
    if not pattern.search(lower):
        return False
    own_words = QUOTED.sub(" ", text)
    return bool(pattern.search(_lowered(own_words))) and not is_reported(own_words, (language,))


@cache
def _cues(languages: Languages, wanted: tuple[Notice, ...]) -> dict[str, list[tuple[Notice, str]]]:
    cues: dict[str, list[tuple[Notice, str]]] = {}
    for language in languages:
        for notice in wanted:
            table = phrases_of(language).get(notice.reason, {})
            for cue in table["cues"] if notice.listed_as in table else ():
                cues.setdefault(cue, []).append((notice, language))
    return cues


@cache
def _pattern(reason: str, name: str, languages: Languages) -> re.Pattern[str]:
    tables = (phrases_of(language).get(reason, {}) for language in languages)
    entries = any_of(each for table in tables for each in table.get(name, ()))
    return re.compile(rf"(?:{EDGE}|(?=\W)){entries}")

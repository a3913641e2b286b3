"""Matching the wording of paywalls, consent walls, bot checks and error pages.

A notice speaks to the reader, where a report about such things speaks of them or quotes them. So
the patterns are phrases of address, and quoted or attributed sentences are passed over.

`phrases/` has a file for each language, and all are tried on every page. `attribution` lists the
verbs of reported speech. Each rejection reason has a table of `phrases` and `titles` (regular
expressions in lower case) and `cues`, as Notice describes them.
"""

import re
import tomllib
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

LANGUAGES = [
    tomllib.loads(path.read_text(encoding="utf-8"))
    for path in sorted(Path(__file__).with_name("phrases").glob("*.toml"))
]


class Notice(NamedTuple):
    reason: str
    detail: str
    cues: tuple[str, ...]
    """Every phrase holds one of these, which are far quicker to look for."""
    phrases: re.Pattern[str]
    titles: re.Pattern[str]
    """Matches a whole title, or a whole part of one."""


def _any_of(patterns: Iterable[str], end: str = "") -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(patterns)}){end}")


def _notice(reason: str, detail: str) -> Notice:
    def listed(name: str) -> tuple[str, ...]:
        tables = (language.get(reason, {}) for language in LANGUAGES)
        return tuple(dict.fromkeys(each for table in tables for each in table.get(name, ())))

    return Notice(
        reason, detail, listed("cues"), _any_of(listed("phrases")), _any_of(listed("titles"))
    )


PAYWALL = _notice("paywall", "Only the opening is shown; the rest is for subscribers.")
CONSENT = _notice("consent_wall", "The page asks for consent instead of showing the story.")
BOT_CHECK = _notice("bot_check", "The site sent a check for robots instead of the story.")
NOT_FOUND = _notice(
    "soft_404", "The page says that the story is not there, though its status says that it is."
)
SHELL = _notice("empty", "The page needs a browser to show its text.")
NOTICES = (BOT_CHECK, NOT_FOUND, PAYWALL, CONSENT, SHELL)

QUOTED = re.compile(r'"[^"]*"|“[^”]*(?:”|$)|„[^“”]*[“”]|«[^»]*»|»[^«]*«|‘[^’]*’(?!\w)')
ATTRIBUTED = _any_of((verb for each in LANGUAGES for verb in each.get("attribution", ())), r"\b")
TITLE_PARTS = re.compile(r" [-|–—•·»] |\|")


def notice_in(line: str) -> Notice | None:
    lower = line.lower().replace("’", "'")
    for notice in NOTICES:
        if any(map(lower.__contains__, notice.cues)) and notice.phrases.search(lower):
            own_words = QUOTED.sub(" ", line.lower()).replace("’", "'")
            if notice.phrases.search(own_words) and not ATTRIBUTED.search(own_words):
                return notice
    return None


def notice_in_title(title: str) -> Notice | None:
    """Judge the first part, the longest and a bare status, as a site may be named like an error."""
    parts = [part.strip(" .…!?") for part in TITLE_PARTS.split(title.lower().replace("’", "'"))]
    if max(len(part.split()) for part in parts) > 9:
        return None
    chosen = (parts[0], max(parts, key=len), *filter(str.isdigit, parts))
    return next((each for each in NOTICES if any(map(each.titles.fullmatch, chosen))), None)

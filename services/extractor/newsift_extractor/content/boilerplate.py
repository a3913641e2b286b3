"""Boilerplate lines that sites put between or after the paragraphs, in the same markup."""

import re

from newsift_extractor.content.paragraphs import Paragraph
from newsift_extractor.markup.layout import HEADINGS
from newsift_extractor.metadata.byline import is_signature
from newsift_extractor.phrases import Languages, wording
from newsift_extractor.text import ends_sentence, size_of
from newsift_extractor.walls.notices import is_reported

MAX_BOILERPLATE_SIZE = 300
MAX_BIOGRAPHY_CHARACTERS = 500
MAX_INTRODUCTION_SIZE = 100
# A byline stands within this many lines of the top.
EDGE = 3
MAX_CONTACT_CHARACTERS = 60
EMAIL = re.compile(r"\w@[\w-]+\.\w")
RULE = re.compile(r"[-_—–*#=~•· ]+")
LABEL = r"\W*(?:<labels> ?[:：|】]|<headings>[\w ]{0,25}[^\w.。]*$)"
CREDITED = r"<credits>[^.:“\"]{0,60}[.)\]]?$"


def without_boilerplate(paragraphs: list[Paragraph], languages: Languages) -> list[Paragraph]:
    """Leave out boilerplate, a byline at either end, and last lines that introduce nothing."""
    kept = [
        each
        for place, each in enumerate(paragraphs)
        if not is_boilerplate(each.text, languages)
        and (EDGE <= place < len(paragraphs) - 1 or not is_signature(each.text, languages))
    ]
    while kept and (_introduces(kept[-1]) or _is_contact(kept[-1].text)):
        kept.pop()
    return kept


def without_biography(
    paragraphs: list[Paragraph], authors: list[str], languages: Languages
) -> list[Paragraph]:
    """Leave out a last paragraph that says who the author is."""
    last = paragraphs[-1].text.lstrip("•—–-* ") if len(paragraphs) > EDGE else ""
    rests = (last.removeprefix(name) for name in authors if last.startswith(name))
    is_about = any(map(wording(r" <biography> ", languages).match, rests))
    return paragraphs[:-1] if is_about and len(last) < MAX_BIOGRAPHY_CHARACTERS else paragraphs


def is_boilerplate(text: str, languages: Languages) -> bool:
    if size_of(text) > MAX_BOILERPLATE_SIZE:
        return False
    lower = text.lower()
    opens = wording(r"\W*<openings>", languages, re.NOFLAG).match(lower.rstrip("."))
    return bool(
        (opens and not is_reported(text, languages))
        or wording(LABEL, languages, re.NOFLAG).match(lower.rstrip("."))
        or wording(CREDITED, languages, re.NOFLAG).search(lower)
        or RULE.fullmatch(text)
        or wording("<appeals>", languages, re.NOFLAG).search(lower)
    )


def _is_contact(text: str) -> bool:
    return len(text) <= MAX_CONTACT_CHARACTERS and EMAIL.search(text) is not None


def _introduces(paragraph: Paragraph) -> bool:
    text, line, _ = paragraph
    is_heading = line and line.block.tag in HEADINGS and not ends_sentence(text.rstrip("?!"))
    return bool(is_heading) or (
        size_of(text) <= MAX_INTRODUCTION_SIZE and text.endswith((":", "："))
    )

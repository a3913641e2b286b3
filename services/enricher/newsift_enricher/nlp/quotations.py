"""Quotation detection: telling what a writer says from what the writer quotes."""

import re
from collections.abc import Iterator, Sequence

from newsift_enricher.nlp.sentences import Sentence

MIN_OWN_WORDS = 4
# Up to here, marks are more often the writer's own sneer than a quotation.
MAX_SCARE_QUOTE_WORDS = 2
HIDDEN = "\0"

# A quotation that goes on in the next paragraph is left open, by custom.
QUOTATION = re.compile(
    r"""(?:“”?|``|(?<![^\s(\[:—–-])"(?=\S)|(?<=,)"(?=[A-Z]))"""
    r"""(?:[^“”"\n]|“[^“”"\n]{1,80}”)*(?:[”"]|$)"""  # it may hold a shorter quotation
    r"""|^[A-Z][A-Z .,'#\d-]{2,40}: .*"""  # a speaker's turn in a transcript
    r"""|"[^“”"\n]*"|«[^«»\n]*»|^[^“”"\n]*[.,!?][”"](?!\w)"""
    r"""|(?<![^\s(\[:])[‘'](?=[^\W\d])(?:[^‘’'\n]|[’'](?=\w)|(?<=s)[’'](?= ))*(?:[’']|$)""",
    re.MULTILINE,
)
_SAYS = r"(?:said|says|told|wrote|added|tweeted|argued|stated|testified|continued|explained)"
# "..., the minister said." gives the whole sentence to the minister, and "many said" to nobody.
ATTRIBUTED = re.compile(
    rf",[\"”’']? (?!(?i:many|some|critics|observers|experts|people)\b)"
    rf"(?:(?:[^\s,]+ ){{1,6}}{_SAYS}\b[^,]{{0,60}}|(?:{_SAYS}|according to) .{{1,100}})$"
    rf"|^(?:He|She|(?:[A-Z][\w.'’-]+ ){{0,4}}(?!Many|Some|Critics|Observers|Experts|People)"
    rf"[A-Z][\w.'’-]+) (?:also )?{_SAYS}\b"
    # A party's answer to a charge is its own word too.
    r"|^According to (?!many|some|critics)|^[^,]{,80}\b(?:denie[sd]|declined to comment)\b[^,]*$"
)


def own_voice(text: str, sentences: Sequence[Sentence]) -> Iterator[tuple[Sentence, str]]:
    """Give the sentences that are mostly the writer's own, each with its quotations taken out."""
    masked = QUOTATION.sub(_hide, text[: sentences[-1].end]) if sentences else ""
    for sentence in sentences:
        part = masked[sentence.start : sentence.end]
        own = " ".join(re.sub(f"{HIDDEN}+", ' "..." ', part).split())
        quoted = part.count(HIDDEN) > len(part) / 2
        if (
            not quoted
            and len(own.split()) >= MIN_OWN_WORDS
            and not ATTRIBUTED.search(sentence.text)
        ):
            yield sentence, own


def _hide(found: re.Match[str]) -> str:
    return HIDDEN * len(found[0]) if len(found[0].split()) > MAX_SCARE_QUOTE_WORDS else found[0]

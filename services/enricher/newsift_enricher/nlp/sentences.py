"""Sentences with their places in the text, and which of them are the article's own prose."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sentencex import segment

# A longer run without a full stop is a list or a table. Splitting it also bounds every pattern.
MAX_SENTENCE_CHARACTERS = 1_000
MAX_PARAGRAPH_CHARACTERS = 20_000
MIN_PROSE_CHARACTERS = 25
MAX_CAPTION_CHARACTERS, MAX_CREDIT_CHARACTERS = 400, 80

# A line that goes on in lower case was only wrapped.
PARAGRAPH = re.compile(r"\S[^\r\n]*(?:(?<![.!?:\"”])(?:\r?\n){1,2}(?=[a-z]+\b)[^\r\n]+)*")
BULLET = re.compile(r"[-*•▪►] +")
TITLES = "Mr|Mrs|Ms|Mx|Dr|Prof|Rep|Reps|Sen|Sens|Gov|Gen|Lt|Col|Maj|Adm|Sgt|Cpl|Capt|Det|Supt|Rev"
# The segmenter would end a sentence after some titles, and after the initials that open a name.
BEFORE_NAME = re.compile(
    rf"\b(?:{TITLES})\.(?=\s)"
    r"|(?<!\S)(?![NU]\.|[DB]\.C|L\.A|A\.I|[AP]\.M)[A-Z]\.[A-Z]\.(?=\s[A-Z][a-z]{3})"
)
ENDS_SENTENCE = re.compile(r"[.!?。！？।؟][\s\"'”’“»«)\]」]{0,4}$")

_NAME = r"[A-ZÀ-Ý][\w.'’]*"
_PLACE = rf"{_NAME}(?:(?:, ?|[ /-])(?:{_NAME}|\d{{1,4}}|de|del|am|and|of)){{0,6}}"
_CAPITALS = rf"[A-ZÀ-Ý][A-ZÀ-Ý.'’]{{2,}}(?:[ /-][A-ZÀ-Ý.'’]+){{0,3}}(?:, ?{_PLACE})?"
_AGENCY = r"\([\w .&/'’-]{2,30}\)"
DATELINE = re.compile(
    rf"(?:{_PLACE},? ?)?{_AGENCY}\s*(?:[-–—―]+|:)\s*"
    rf"|{_CAPITALS}(?: via {_NAME})?\s*(?:[–—―]+|--|-\s|:\s)\s*(?=[\"“‘']?[A-Z\d])"
    rf"|{_PLACE}\s*(?:[–—―]|--|\s-\s)\s*(?=(?:The|An?|Der|Die|Das)\s)"
    rf"|{_NAME}(?: {_NAME}){{0,2}}, (?:[A-Z][a-z]{{1,4}}\.|(?:[A-Z]\.){{2}})\s*(?:[–—―]|--)\s*"
    rf"|{_NAME}(?: {_NAME})? [–—―] (?=[A-Z][a-z]+ [a-z])"
    r"|(?:Anchor|Report|Reporter|Summary): "
    r"|\((?:CNN|AP|AFP|Reuters|Bloomberg|dpa)\)\s*"
)
FURNITURE = re.compile(
    r"^\W{0,3}(?:file(?: photo)?\s*[-–—:]|(?:photos?|image|foto|bild|video|watch|read(?: more)?"
    r"|related|also read|see also|source|credit|caption|updated?|published|editor['’]s note"
    r"|correction|disclosure)\s*[:|]|(?:last )?(?:updated|published|posted) (?:on|at|\d)"
    r"|pictured\b|(?:click|tap) here"
    r"|sign up|subscribe|follow (?:us|him|her)|share this|listen to this"
    r"|this (?:article|story|content|video|post|site|website) (?:is|was|has|contains|may|uses)"
    r"|you(?:r browser| are reading| can now listen)|advertisement|support (?:us|our)|we use)"
    r"|getty images|\bap photo|\bphoto(?:graph)?(?: by |:| credit| courtesy)|\bfile photo"
    r"|reuters/|/(?:reuters|afp|ap|epa)\b|©|all rights reserved|\bour (?:\w+ )?newsletters?\b"
    r"|\((?:left|right|centre|center|pictured|[lrc])\)|, (?:left|right|center|centre|pictured),"
    r"|\bis (?:seen|pictured|shown) (?:here|in|at|on|during)|contributed to this"
    r"|\bstay up to date (?:on|with) the latest|\bwe may (?:earn|receive) a\b"
    r"|https?://|pic\.twitter| \| |»$|\bjavascript\b.{0,40}\b(?:enable|browser)",
    re.IGNORECASE,
)
CREDIT = re.compile(
    r"(?:Getty Images|\bAP Photo|\b(?:Photo(?:graph)?|Foto|Bild|Credit):|\(Photo|REUTERS/"
    r"|/(?:Reuters|AFP|AP|EPA|dpa)\b)[^.]*\W*$"
)
BYLINE = re.compile(
    rf"^\W{{0,2}}(?:(?:By|BY|Von|Par) {_NAME} {_NAME}(?:\s*$|\s*[,|.]| and | {_NAME})"
    r"|(?i:(?:additional )?(?:reporting|writing|editing|written|edited) by ))"
)


class Sentence(NamedTuple):
    start: int
    end: int
    text: str
    """With single spaces for its white space."""


def split_sentences(text: str, language: str) -> list[Sentence]:
    """Split a text, leaving out the dateline that may open a sentence."""
    return [
        Sentence(start, end, " ".join(text[start:end].split()))
        for paragraph in PARAGRAPH.finditer(text)
        for block in range(paragraph.start(), paragraph.end(), MAX_PARAGRAPH_CHARACTERS)
        for start, end in _spans(
            text, block, min(block + MAX_PARAGRAPH_CHARACTERS, paragraph.end()), language
        )
    ]


def _spans(text: str, start: int, end: int, language: str) -> Iterator[tuple[int, int]]:
    if bullet := BULLET.match(text, start, end):
        start = bullet.end()
    if dateline := DATELINE.match(text, start, min(end, start + 120)):
        start = dateline.end()
    # Line breaks within a paragraph only wrap it, but the segmenter would split at them.
    origin, unwrapped = start, re.sub(r"[\r\n]", " ", text[start:end])
    unwrapped = BEFORE_NAME.sub(lambda found: found[0].replace(".", "_"), unwrapped)
    for piece in segment(language, unwrapped):
        words = piece.strip()
        place = unwrapped.find(words, start - origin)
        if not words or place < 0:
            continue
        found = origin + place
        start = found + len(words)
        for part in range(found, start, MAX_SENTENCE_CHARACTERS):
            stop = min(part + MAX_SENTENCE_CHARACTERS, start)
            if not text[part:stop].isspace():
                yield part, stop


def prose_of(text: str, sentences: Iterable[Sentence]) -> list[Sentence]:
    """Keep the prose. A short paragraph that ends in a picture's credit is all caption."""
    kept: list[Sentence] = []
    for sentence in sentences:
        if CREDIT.search(sentence.text[-MAX_CREDIT_CHARACTERS:]):
            earliest = max(0, sentence.start - MAX_CAPTION_CHARACTERS)
            line_break = text.rfind("\n", earliest, sentence.start)
            while (line_break >= 0 or not earliest) and kept and kept[-1].start > line_break:
                kept.pop()
        elif is_prose(sentence.text):
            kept.append(sentence)
    return kept


def is_prose(sentence: str) -> bool:
    """Whether it is a whole sentence, and no heading, caption, byline or plea to subscribe."""
    return (
        len(sentence) >= (MIN_PROSE_CHARACTERS if sentence.isascii() else MIN_PROSE_CHARACTERS // 2)
        and ENDS_SENTENCE.search(sentence[-6:]) is not None
        and not sentence.isupper()
        and not FURNITURE.search(sentence)
        and not BYLINE.match(sentence)
    )

"""Which lines of a text are the article, and which may change while the article stays the same."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

CUES = tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8"))
MAX_TEASER_CHARACTERS, LONG_LINE_CHARACTERS, LONG_LINE_WORDS = 200, 110, 40
# In bytes, by which a line in any script is about as long as what it says.
MAX_STAMP_BYTES, SENTENCE_BYTES, LABEL_WITHIN = 100, 30, 10


def _any_of(kind: str) -> str:
    return "|".join(re.escape(cue) for language in CUES.values() for cue in language[kind])


TEASER = re.compile(rf"\W*(?:{_any_of('teasers')})\s*(?:[:|>»】\]]|[-–—] |$)")
STAMP = re.compile(rf"(?<![a-z])(?:{_any_of('stamps')})(?![a-z])")
CORRECTION = re.compile(rf"(?:^|[(\[【])\W*(?:{_any_of('corrections')})[ \d]*[-–—:)\]】]")
FULL_STOP = re.compile(r"(?:(?<!\.)[.。।۔:]|[?!](?=[\"”’»」]))[\"”’»」')]*$")
DIGIT, CLOCK = re.compile(r"\d"), re.compile(r"\d:\d\d")


def is_aside(line: str) -> bool:
    """Tell whether a line is a labelled teaser, a time stamp or a counter."""
    if len(line) > MAX_TEASER_CHARACTERS:
        return False
    if TEASER.match(lowered := line.lower()):
        return True
    size = len(line.encode())
    if not (size <= MAX_STAMP_BYTES and DIGIT.search(line) and (cue := STAMP.search(lowered))):
        return False
    # "Updated figures show that 56 people died." is news.
    is_sentence = size >= SENTENCE_BYTES and FULL_STOP.search(line)
    return not is_sentence or (cue.start() < LABEL_WITHIN and bool(CLOCK.search(line)))


def marks_correction(line: str) -> bool:
    """Tell whether a headline or a line has a label such as "CORRECTED:" or "(Correction)"."""
    return bool(CORRECTION.search(line[:MAX_TEASER_CHARACTERS].lower()))


def settled_lines(lines: Sequence[str], lengths: Sequence[int]) -> list[bool]:
    """Tell which lines are prose or rows of figures, given their lengths in words.

    The others read like headlines, and may be teasers without a label.
    """
    stops = [bool(FULL_STOP.search(line[-8:])) for line in lines]
    if not any(stops):
        return [True] * len(lines)
    prose = [
        stop or length >= LONG_LINE_WORDS or len(line) >= LONG_LINE_CHARACTERS
        for stop, length, line in zip(stops, lengths, lines, strict=True)
    ]
    figures = [
        not each and bool(DIGIT.search(line)) for each, line in zip(prose, lines, strict=True)
    ]
    return [
        each or (figures[at] and sum(figures[max(0, at - 1) : at + 2]) > 1)
        for at, each in enumerate(prose)
    ]

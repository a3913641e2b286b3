"""Pages that stand in for an article: paywalls, consent walls, bot checks and soft 404s."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from newsift_extractor.content.paragraphs import Paragraph, as_text
from newsift_extractor.markup.layout import Line
from newsift_extractor.phrases import LANGUAGES, Languages, wording
from newsift_extractor.refusal import Refusal
from newsift_extractor.text import count_words, ends_sentence
from newsift_extractor.walls.notices import (
    BOT_CHECK,
    CONSENT,
    NOT_FOUND,
    PAYWALL,
    Notice,
    is_reported,
    notice_in_title,
    notices_in,
)

MIN_WORDS = 15
# A body shorter than this, beside a notice, is taken for what the notice left of it.
BRIEF_WORDS = 120
WHOLE_BRIEF_WORDS = 60
WHOLE_SHARE = 0.85
# Paywalls show up to a few paragraphs; a metered page sends the whole body with the same notice.
STUB_WORDS = 350
LINES_AT_END = 4
MAX_LOOSE_SIZE = 130
MAX_SHORTFALL = 1.5
REMAINDER = re.compile(r"\d ?(?:%(?! off)|文?字)")


@dataclass(frozen=True)
class Surroundings:
    """What stands around the body's paragraphs. A row has only a title."""

    titles: Sequence[str] = ()
    languages: Languages = ("en",)
    beside: Sequence[Line] = ()
    """The lines from the headline to just past the body's end, where a paywall's notice stands."""
    in_dialogs: Sequence[str] = ()
    elsewhere: Sequence[str] = ()
    """The page's other lines outside its menus."""
    locked: bool = False
    """The page declares that it is for subscribers."""
    locked_part_sent: bool = False
    """The body stands in the part that the page declares to be locked."""
    has_offer: bool = False
    """A box that is named as a paywall's ends the body or blurs it."""
    stated_words: int = 0
    declares_article: bool = True
    asks_consent: bool = False
    is_filled: bool = False
    """The page is no shell that a later fetch might fill."""
    min_words: int = MIN_WORDS


class Passed(NamedTuple):
    paragraphs: list[Paragraph]
    """Those that are no notice."""
    breaks_off: bool
    """They are no stub, but the page shows that there are more."""


def refuse_walls(paragraphs: Sequence[Paragraph], around: Surroundings) -> Passed:
    """Take the notices out of an article, or raise Refusal if the page is a wall."""
    texts = [each.text for each in paragraphs]
    # A wall may be in another language than its page declares, and is never long.
    languages = LANGUAGES if _words(paragraphs) < STUB_WORDS else around.languages
    notices = notices_in({*texts, *(line.text for line in around.beside)}, languages)
    notices = dict.fromkeys(_loose_notices(paragraphs, around), PAYWALL) | notices
    kept = [each for each in paragraphs if each.text not in notices]
    words = _words(kept)
    for title in around.titles:
        if notice := notice_in_title(
            title, around.languages if around.declares_article else LANGUAGES
        ):
            raise notice.refusal()
    inside = {text: notices[text] for text in texts if text in notices}
    if inside and (words < BRIEF_WORDS / 3 or 2 * sum(map(len, inside)) > sum(map(len, texts))):
        raise Counter(inside.values()).most_common(1)[0][0].refusal()
    if words < MIN_WORDS and around.is_filled and not around.locked:
        raise Refusal("no_story", "The page has links or fragments, but no story of its own.")
    passed = _up_to_paywall(paragraphs, notices, around)
    if words < BRIEF_WORDS:
        others = {
            *inside.values(),
            *notices_in(around.elsewhere, wanted=(BOT_CHECK, NOT_FOUND)).values(),
        }
        for notice in (BOT_CHECK, NOT_FOUND):
            if notice in others:
                raise notice.refusal()
    if words < around.min_words:
        if around.asks_consent:
            raise CONSENT.refusal()
        raise Refusal("empty", "The page has next to no text.")
    # Cookies go by that name in most languages.
    about_cookies = sum(len(text) for text in texts if "cookie" in text.lower())
    if not around.declares_article and 4 * about_cookies > sum(map(len, texts)):
        raise CONSENT.refusal()
    return passed


def _loose_notices(paragraphs: Sequence[Paragraph], around: Surroundings) -> list[str]:
    """Find a short line at the text's end that speaks both of subscribing and of reading on."""
    last = paragraphs[-1].line if paragraphs else None
    lines = [line for line in around.beside if last and line.number >= last.number][:LINES_AT_END]
    patterns = [wording(name, around.languages) for name in ("<subscribing>", "<reading_on>")]
    return [
        line.text
        for line in lines
        if line.size < MAX_LOOSE_SIZE
        and all(each.search(line.text) for each in patterns)
        and not is_reported(line.text, around.languages)
        and (around.locked or not _is_plain_sentence(line, paragraphs))
    ]


def _is_plain_sentence(line: Line, paragraphs: Sequence[Paragraph]) -> bool:
    """Tell whether a line is a sentence without a link, set like others of the text."""

    def setting(each: Line) -> tuple[object, ...]:
        return each.block.parent, each.block.tag, each.block.classes

    others = {setting(each.line) for each in paragraphs if each.line and each.line is not line}
    return ends_sentence(line.text) and not line.linked and setting(line) in others


def _up_to_paywall(
    paragraphs: Sequence[Paragraph], notices: dict[str, Notice], around: Surroundings
) -> Passed:
    """End the text where a paywall does, or refuse it if what is left is a stub."""
    walls = {text: notice for text, notice in notices.items() if notice.reason == PAYWALL.reason}
    closing = _closing_notices(paragraphs, walls, around)
    # What follows the notice is the rest of the offer.
    end = min((place for text, place in closing.items() if walls[text] is PAYWALL), default=None)
    kept = [each for each in paragraphs[:end] if each.text not in notices]
    words = _words(kept)
    trails_off = bool(kept and kept[-1].line) and has_ellipsis(kept[-1].text)
    falls_short = around.locked and around.stated_words > MAX_SHORTFALL * words
    locked = around.locked or around.has_offer or not walls.keys() <= closing.keys()
    if end is not None:
        # A metered page sends the whole body with the same notice, but cannot say how much is left.
        if words < STUB_WORDS or trails_off or any(_counts_rest(text, walls) for text in closing):
            raise PAYWALL.refusal()
        return Passed(kept, not 0 < WHOLE_SHARE * around.stated_words <= words)
    if words < STUB_WORDS:
        sells = bool(closing) or (trails_off and _mentions_subscribing(kept, around))
        breaks_off = trails_off or falls_short
        # None of these three is enough alone.
        if locked + sells + breaks_off > 1 or around.has_offer or PAYWALL in walls.values():
            raise PAYWALL.refusal()
        if words < BRIEF_WORDS and (sells or _is_lead_alone(kept, locked, trails_off, around)):
            raise PAYWALL.refusal()
    return Passed(kept, falls_short or (trails_off and (locked or words < BRIEF_WORDS)))


def _is_lead_alone(
    kept: Sequence[Paragraph], locked: bool, trails_off: bool, around: Surroundings
) -> bool:
    """Tell a stub from a brief. A metered site declares every page locked, also one sent whole."""
    words, sent_whole = _words(kept), around.locked_part_sent and len(kept) > 1
    return (
        (locked and words < WHOLE_BRIEF_WORDS and not sent_whole)
        or (trails_off and words < WHOLE_BRIEF_WORDS / 2)
        or bool(notices_in(around.in_dialogs, wanted=(PAYWALL,)))
    )


def _closing_notices(
    paragraphs: Sequence[Paragraph],
    walls: dict[str, Notice],
    around: Surroundings,
) -> dict[str, int]:
    """Find the paywall's notices that end the text, each with the count of paragraphs above."""
    numbers = [each.line.number if each.line else -1 for each in paragraphs]
    places = {
        line.text: sum(number < line.number for number in numbers)
        for line in around.beside
        if line.text in walls
    }
    places |= {each.text: place for place, each in enumerate(paragraphs) if each.text in walls}

    def is_closing(place: int) -> bool:
        before, after = (
            paragraphs[:place],
            [each for each in paragraphs[place:] if each.text not in walls],
        )
        homes = {each.line.block.parent for each in before if each.line}
        goes_on = [each for each in after if not each.line or each.line.block.parent in homes]
        return _words(goes_on) < MIN_WORDS * 2 and _words(after) < STUB_WORDS / 2

    ending = (text for text, at in places.items() if is_closing(at) or _counts_rest(text, walls))
    return {text: places[text] for text in ending if places[text]}


def _counts_rest(text: str, walls: dict[str, Notice]) -> bool:
    """Tell whether a notice says how much of the article is left."""
    return walls[text] is PAYWALL and REMAINDER.search(text) is not None


def _mentions_subscribing(kept: Sequence[Paragraph], around: Surroundings) -> bool:
    last = kept[-1].line.number if kept[-1].line else 0
    following = [line.text for line in around.beside if line.number > last]
    return any(map(wording("<subscribing>", around.languages).search, following[:LINES_AT_END]))


def has_ellipsis(text: str) -> bool:
    return text.rstrip("]) ").endswith(("…", "..."))


def _words(paragraphs: Sequence[Paragraph]) -> int:
    return count_words(as_text(paragraphs))

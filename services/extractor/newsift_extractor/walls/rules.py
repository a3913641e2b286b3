"""Pages that stand in for an article: paywalls, consent walls, bot checks and soft 404s."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from lxml.html import HtmlElement

from newsift_extractor.markup import lines_of
from newsift_extractor.refusal import Refusal
from newsift_extractor.text import count_words
from newsift_extractor.walls.notices import (
    BOT_CHECK,
    CONSENT,
    NOT_FOUND,
    PAYWALL,
    Notice,
    notice_in,
    notice_in_title,
)

MIN_WORDS = 15
# A body shorter than this, beside a notice, is taken for what the notice left of it.
BRIEF_WORDS = 120
WHOLE_BRIEF_WORDS = 60
WHOLE_SHARE = 0.85
# Paywalls show up to a few paragraphs; a metered page sends the whole body with the same notice.
STUB_WORDS = 350
MAX_NOTICE_CHARACTERS = 2_000


@dataclass(frozen=True)
class PageContext:
    """What stands around the body's paragraphs. A row has only a title."""

    titles: Sequence[str]
    parts: Sequence[HtmlElement] = ()
    """The page's other visible parts, which are read only when the body is short."""
    paywalled: bool = False
    locked_part_sent: bool = False
    has_offer: bool = False
    """The main content has a box that is named as a paywall's and holds a link or a button."""
    stated_words: int = 0
    asks_consent: bool = False
    is_filled: bool = False
    """The page is no shell that a later fetch might fill."""
    min_words: int = MIN_WORDS


def refuse_walls(paragraphs: Sequence[str], around: PageContext) -> list[str]:
    """Give the paragraphs that are no notice, or raise Refusal if the page is a wall."""
    for title in around.titles:
        if notice := notice_in_title(title):
            raise _refusal(notice)
    found = [(line, notice_in(line[:MAX_NOTICE_CHARACTERS])) for line in paragraphs]
    kept = [line for line, notice in found if notice is None]
    inside = [notice for _, notice in found if notice]
    words = sum(map(count_words, kept))
    if inside and (words < BRIEF_WORDS / 3 or 2 * sum(map(len, kept)) < sum(map(len, paragraphs))):
        raise _refusal(max(inside, key=inside.count))
    if words < MIN_WORDS and around.is_filled and not around.paywalled:
        raise Refusal("no_story", "The page has links or fragments, but no story of its own.")
    if words < STUB_WORDS:
        notices = {*inside, *_notices_in(around.parts)}
        if PAYWALL in notices or _is_cut_short(kept, words, around):
            raise _refusal(PAYWALL)
        for notice in (BOT_CHECK, NOT_FOUND):
            if notice in notices and words < BRIEF_WORDS:
                raise _refusal(notice)
    if words < around.min_words:
        if around.asks_consent:
            raise _refusal(CONSENT)
        raise Refusal("empty", "The page has next to no text.")
    return kept


def _notices_in(parts: Iterable[HtmlElement]) -> Iterable[Notice]:
    lines = (line[:MAX_NOTICE_CHARACTERS] for part in parts for line in lines_of(part))
    return filter(None, map(notice_in, lines))


def _is_cut_short(kept: list[str], words: int, around: PageContext) -> bool:
    """Recognise a paywall's stub in any language, by its markup and by how it ends."""
    breaks_off = bool(kept and around.parts) and kept[-1].rstrip("]) ").endswith(("…", "..."))
    locked = around.paywalled or around.has_offer
    if locked and (breaks_off or around.stated_words > 2 * words):
        return True
    # A metered site declares every page locked, also a brief that it sends whole.
    # Others cut the locked part on the server, so its presence alone proves nothing.
    as_stated = words >= WHOLE_BRIEF_WORDS and 0 < WHOLE_SHARE * around.stated_words <= words
    sent_whole = around.locked_part_sent and as_stated and not around.has_offer
    return words < BRIEF_WORDS and (breaks_off or (locked and not sent_whole))


def _refusal(notice: Notice) -> Refusal:
    return Refusal(notice.reason, notice.detail)

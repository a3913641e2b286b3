"""The body's paragraphs: the lines of the main content, less its clutter."""

import re
from collections.abc import Iterator
from itertools import takewhile

from newsift_extractor.content.main_content import LOOSE_NAMES, MIN_PROSE, MainContent, is_prose
from newsift_extractor.content.paragraphs import Paragraph, data_row, paragraphs_of
from newsift_extractor.markup.layout import HEADINGS, Box, Layout, Line
from newsift_extractor.markup.roles import FOREIGN, Role
from newsift_extractor.text import count_words, ends_sentence

# A part with a suspect name that holds more of the text than this is the body after all.
MAX_CLUTTER_SHARE = 0.4
BRIEF_SIZE = 700
MIN_LISTED = 4
MIN_LINKED_TITLE = 25
MAX_CAPTION_SIZE = 250
NEVER_BODY = FOREIGN | {Role.MENU, Role.TEASERS, Role.CAPTION, Role.DIALOG}
MARGINS = frozenset({Role.TEASERS, Role.CLUTTER, Role.DIALOG, Role.CAPTION})
TEXT_BLOCKS = HEADINGS | {"p", "li", "blockquote", "pre", "dd", "dt", "td", "th", "caption"}
POST = re.compile(r"twitter|tweet|instagram|tiktok|bluesky|mastodon|fb-|text-post")


def read_body(layout: Layout, content: MainContent) -> list[Paragraph]:
    core, body = content.core, content.body
    # With nothing better on the page, a teaser or a box would be taken for the headline's body.
    if _is_in_margin(content) and layout.size_of(core) < BRIEF_SIZE:
        return []
    dropped = _clutter(layout, content)
    if (headline := content.headline) and body.holds(headline):
        before = layout.sizes[headline.number] - layout.sizes[body.start]
        first = body.start if 2 * before < layout.size_of(body) else headline.number
        last = headline.block.end if headline.block.tag in HEADINGS else headline.number + 1
        dropped.update(range(first, min(last, headline.number + 3)))
    lines = [
        line
        for line in layout.lines_in(body)
        if line.number not in dropped and not _is_pointer(line, layout)
    ]
    if not content.is_live:
        lines = [line for line in lines if not _heads_links(line, layout)]
        lines = _without_scraps(lines, layout, core)
    paragraphs = paragraphs_of(lines, layout)
    # A page may hold a paragraph twice, once for each width of screen. Short lines do recur.
    once: dict[object, Paragraph] = {}
    for index, each in enumerate(paragraphs):
        once.setdefault(each.text if len(each.text) >= MIN_PROSE else index, each)
    return list(once.values())


def _is_in_margin(content: MainContent) -> bool:
    core = content.core
    if Role.BODY in core.roles or content.is_live:
        return False
    is_footer = Role.MENU in core.roles and core.closest("footer") is not None
    own_article = content.headline and content.headline.block.closest("article")
    is_close = core.roles <= LOOSE_NAMES and own_article and own_article in core.chain()
    return is_footer or not (MARGINS.isdisjoint(core.roles) or is_close)


def _is_pointer(line: Line, layout: Layout) -> bool:
    """Tell whether a line is little more than a link to another page."""
    if line.linked < 0.5 or (
        line.size < MIN_PROSE and line.block.tag != "ul" and data_row(line, layout)
    ):
        return False
    if ends_sentence(line.text):
        return line.linked > 0.9 and not (line.block.tag == "p" and line.size > 2 * MIN_PROSE)
    return line.linked > 0.7 or line.block.tag != "p"


def _heads_links(line: Line, layout: Layout) -> bool:
    """Tell whether a line is the short heading of a list of links to other pages."""
    if line.block.tag not in HEADINGS or line.size >= MIN_PROSE:
        return False
    first = next(iter(layout.lines[line.number + 1 : line.number + 2]), None)
    links = first and _is_pointer(first, layout) and first.block.closest("ul", "ol")
    if not links or links.holds(line):
        return False
    return all(each.size * each.linked >= MIN_LINKED_TITLE for each in layout.lines_in(links))


def _without_scraps(lines: list[Line], layout: Layout, core: Box) -> list[Line]:
    """Leave out labels between the paragraphs, and whatever stands before or after the text."""
    prose = [line for line in lines if is_prose(line)]
    in_paragraphs = 2 * sum(line.block.tag == "p" for line in prose) > len(prose)
    homes = {box for line in prose for box in (line.block, line.block.parent)}

    def is_text(line: Line) -> bool:
        if line.block.tag in TEXT_BLOCKS or line.block.closest("td", "th", "li", "blockquote"):
            return True
        loose = not in_paragraphs and not homes.isdisjoint((line.block, line.block.parent))
        return loose or line.size > 2 * MIN_PROSE or _is_sentence(line)

    def belongs(line: Line) -> bool:
        """Tell whether a line can open or close the text."""
        block = line.block
        if block.tag == "li" or data_row(line, layout):
            return core.holds(line) or _is_sentence(line)
        return _is_sentence(line) or (is_prose(line) and (core.holds(line) or block.tag == "p"))

    kept = [line for line in lines if is_text(line)]
    places = [place for place, line in enumerate(kept) if belongs(line)]
    if not places:
        return kept
    first = places[0] - (places[0] > 0 and kept[places[0] - 1].block.tag in HEADINGS)
    # Several short paragraphs in a row are a list, of results for instance.
    rest = kept[places[-1] + 1 :]
    listed = list(takewhile(lambda line: line.block.tag == "p" and core.holds(line), rest))
    return kept[first : places[-1] + 1] + (listed if len(listed) >= MIN_LISTED else [])


def _is_sentence(line: Line) -> bool:
    return ends_sentence(line.text) and count_words(line.text) > 2


def _clutter(layout: Layout, content: MainContent) -> set[int]:
    """Give the numbers of the body's lines that are in boxes beside the point."""
    body = content.body
    boxes = body.subtree()
    spared = set(content.core.chain())
    # The core's peers, such as the other entries of a ticker, are as misnamed as it is.
    names = {box.classes for box in spared if box.classes and box.role}
    posts = [box for box in boxes if box.tag == "blockquote" and POST.search(box.classes)]
    for post in posts:
        spared.update(post.subtree(), post.chain())
    suspects = [
        box
        for box in boxes
        if box.role not in (None, Role.BODY) and box not in spared and box.classes not in names
    ]
    in_slides = sum(line.size for line in layout.lines_in(body) if _is_slide(line))
    # A gallery is beside the point, unless the article is told in it.
    told_in_slides = layout.size_of(body) - in_slides < BRIEF_SIZE < in_slides

    def is_clutter(box: Box) -> bool:
        if box.role in (Role.GALLERY, Role.CAPTION):
            return not (told_in_slides and any(map(_is_slide, layout.lines_in(box))))
        if box.role is Role.DATE and content.is_live:
            return False
        if box.role in NEVER_BODY:
            return not (box.role is Role.TEASERS and _carries_on(box, layout))
        return layout.size_of(box) < MAX_CLUTTER_SHARE * layout.size_of(body)

    found = [box for box in suspects if is_clutter(box)]
    if not told_in_slides:
        found += [box for box in _captions(boxes, layout) if box not in spared]
    return {
        line.number
        for box in found
        for line in layout.lines_in(box)
        # An inline box is left in a line that has more to it.
        if box.block is box or box.start < line.number < box.end - 1 or box.role in line.roles
    }


def _is_slide(line: Line) -> bool:
    return Role.GALLERY in line.roles or (Role.CAPTION in line.roles and line.block.tag == "p")


def _captions(boxes: list[Box], layout: Layout) -> Iterator[Box]:
    """Find the figures, and the boxes that hold only a picture and a line or two about it."""
    most = min(MAX_CAPTION_SIZE, MAX_CLUTTER_SHARE * layout.size_of(boxes[0]))
    for box in boxes:
        if box.tag == "figure" and not box.element.select_one("blockquote, table, pre"):
            yield box
        elif box.tag in ("img", "video", "iframe"):
            holder = next((each for each in box.chain() if each.end > each.start), box)
            if (
                holder.tag == "div"
                and layout.size_of(holder) < most
                and holder.end - holder.start <= 2
            ):
                lines = layout.lines_in(holder)
                is_paragraph = all(
                    each.block.tag == "p" and ends_sentence(each.text) for each in lines
                )
                if not is_paragraph and not lines[0].block.closest("li", "blockquote"):
                    yield holder


def _carries_on(box: Box, layout: Layout) -> bool:
    """Tell the folded rest of a body from teasers, which are also named "read more"."""
    own = (line for line in layout.lines_in(box) if line.block.parent is box and not line.linked)
    return box.tag == "div" and sum(line.block.tag == "p" and line.size > 120 for line in own) >= 3

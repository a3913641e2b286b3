"""The paragraphs of a text, with what Markdown needs to know of each, and writing them out."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from newsift_extractor.markup.layout import HEADINGS, Box, Layout, Line
from newsift_extractor.text import TAG, tidy

MAX_CELL_SIZE = 400
# A longer one is a lead in the type of a heading.
MAX_HEADING_SIZE = 150
MAX_DEPTH = 6
# Markup that a site has escaped by mistake, so that its readers see it too.
STRAY_MARKUP = re.compile(r"<a href=[\"']?(?:http|/)|<img [^<>]*src=|</(?:a|p|strong|em|span)>")
STRAY_LINK = re.compile(r"<a href=[^<>]*>[^<>]*</a>")
# Within a line these open emphasis, code, links, HTML, entities or a table's cell.
INLINE_MARKUP = re.compile(r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
BLOCK_MARKUP = re.compile(r"^(?:\d{1,9}(?=[.)](?: |$))|(?=[#>+=:-]))")


class Paragraph(NamedTuple):
    text: str
    line: Line | None = None
    """Where it starts on the page, if it is from one."""
    cells: tuple[str, ...] = ()
    """Of a table's row, whose text they make up."""


def paragraphs_of(lines: Sequence[Line], layout: Layout) -> list[Paragraph]:
    """Make one paragraph of each line, and of each row of a table that holds data."""
    paragraphs = []
    for row, group in groupby(lines, lambda line: data_row(line, layout)):
        if row is None:
            paragraphs += [Paragraph(_text_of(line), line) for line in group]
            continue
        members = list(group)
        cells = tuple(
            "; ".join(_text_of(line) for line in members if cell.holds(line))
            for cell in row.children
        )
        paragraphs.append(Paragraph(" | ".join(cells).strip(), members[0], cells))
    return [each for each in paragraphs if each.text.strip("| ")]


def data_row(line: Line, layout: Layout) -> Box | None:
    """Give the row that a line is in, unless its table only lays the page out."""
    for cell in line.block.chain():
        if layout.size_of(cell) > MAX_CELL_SIZE:
            break
        if cell.tag in ("td", "th") and (row := cell.parent) and (table := row.closest("table")):
            is_data = len(row.children) > 1 and row.end - row.start < table.end - table.start
            return row if is_data and layout.size_of(row) < 4 * MAX_CELL_SIZE else None
    return None


def _text_of(line: Line) -> str:
    text = tidy(line.text)
    if "<" in text and STRAY_MARKUP.search(text):
        is_code = any(box.closest("pre", "code") for _, box in line.pieces)
        if not is_code:
            return "" if STRAY_LINK.fullmatch(text) else tidy(TAG.sub("", text))
    return text


def as_text(paragraphs: Sequence[Paragraph]) -> str:
    return "\n\n".join(each.text for each in paragraphs)


def as_markdown(paragraphs: Sequence[Paragraph]) -> str:
    """Write headings, lists, quotations and tables as GitHub's Markdown. All else stays text."""
    # A list or a quotation that holds the whole text only lays the page out.
    lines = [each.line for each in paragraphs if each.line]
    around = set(lines[0].block.chain()).intersection(lines[-1].block.chain()) if lines else set()

    def holder(paragraph: Paragraph) -> Box | None:
        """Give the table or the outermost list that a paragraph is part of."""
        if paragraph.cells and paragraph.line:
            return paragraph.line.block.closest("table")
        return next((box.parent for box in _nesting(paragraph, around) if box.tag == "li"), None)

    blocks = []
    for (box, is_table), group in groupby(
        paragraphs, lambda each: (holder(each), bool(each.cells))
    ):
        members = list(group)
        written = _table(members) if is_table else _marked(members, around)
        blocks.append(("\n" if box else "\n\n").join(written))
    return "\n\n".join(blocks)


def _nesting(paragraph: Paragraph, around: set[Box]) -> list[Box]:
    """List the items and quotations that a paragraph is in, from the outside in."""
    chain = paragraph.line.block.chain() if paragraph.line else ()
    boxes = [box for box in chain if box.tag in ("li", "blockquote") and box not in around]
    return boxes[::-1][:MAX_DEPTH]


def _marked(paragraphs: Iterable[Paragraph], around: set[Box]) -> Iterator[str]:
    numbers = Counter[Box | None]()
    markers: dict[Box, str] = {}
    for paragraph in paragraphs:
        prefix = ""
        for box in _nesting(paragraph, around):
            if box.tag == "blockquote":
                prefix += "> "
            elif box in markers:
                prefix += " " * len(markers[box])
            else:
                numbers[box.parent] += 1
                is_ordered = box.parent and box.parent.tag == "ol"
                markers[box] = f"{numbers[box.parent]}. " if is_ordered else "- "
                prefix += markers[box]
        text, line = BLOCK_MARKUP.sub(r"\g<0>\\", _escaped(paragraph.text)), paragraph.line
        if line and line.block.tag in HEADINGS and line.size <= MAX_HEADING_SIZE:
            # The title is the first level.
            text = "#" * max(int(line.block.tag[1]), 2) + " " + text.replace(" #", r" \#")
        yield prefix + text


def _table(rows: Sequence[Paragraph]) -> Iterator[str]:
    head, *others = ([_escaped(cell) for cell in row.cells] for row in rows)
    width = max(len(row.cells) for row in rows)
    for cells in (head + [""] * (width - len(head)), ["---"] * width, *others):
        yield f"| {' | '.join(cells)} |"


def _escaped(text: str) -> str:
    return INLINE_MARKUP.sub(r"\\\g<0>", text)

"""The paragraphs of a text, with what Markdown needs to know of each, and writing them out."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from newsift_extractor.markup.layout import HEADINGS, Box, Layout, Line
from newsift_extractor.text import TAG, tidy

MAX_CELL_SIZE = 400
# A longer one is a lead in the type of a heading.
MAX_HEADING_SIZE = 150
MAX_LIST_DEPTH = 6
# Markup that a site has escaped by mistake, so that its readers see it too.
STRAY_MARKUP = re.compile(r"<a href=[\"']?(?:http|/)|<img [^<>]*src=|</(?:a|p|strong|em|span)>")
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
        return text if is_code else tidy(TAG.sub("", text))
    return text


def as_text(paragraphs: Sequence[Paragraph]) -> str:
    return "\n\n".join(each.text for each in paragraphs)


def as_markdown(paragraphs: Sequence[Paragraph]) -> str:
    """Write headings, lists, quotations and tables as GitHub's Markdown. All else stays text."""
    blocks = []
    for holder, group in groupby(paragraphs, _holder):
        members = list(group)
        if members[0].cells:
            blocks.append("\n".join(_table(members)))
        else:
            blocks.append(("\n" if holder else "\n\n").join(_marked(members)))
    return "\n\n".join(blocks)


def escaped(text: str) -> str:
    return BLOCK_MARKUP.sub(r"\g<0>\\", INLINE_MARKUP.sub(r"\\\g<0>", text))


def _holder(paragraph: Paragraph) -> Box | None:
    """Give the table or the outermost list that a paragraph is part of."""
    if paragraph.line is None:
        return None
    if paragraph.cells:
        return paragraph.line.block.closest("table")
    items = _items(paragraph.line)
    return items[-1].parent if items else None


def _items(line: Line) -> list[Box]:
    """List the items around a line, from the inside out. One that holds most of a page is none."""
    chain = [box for box in line.block.chain() if box.tag in ("li", "h1", "article", "main")]
    return [box for box in chain[: next((n for n, b in enumerate(chain) if b.tag != "li"), None)]][
        :MAX_LIST_DEPTH
    ]


def _marked(paragraphs: Sequence[Paragraph]) -> Iterator[str]:
    numbers: dict[Box | None, int] = {}
    markers: dict[Box, str] = {}
    for text, line, _ in paragraphs:
        prefix = ""
        for item in reversed(_items(line)) if line else ():
            if item in markers:
                prefix += " " * len(markers[item])
                continue
            numbers[item.parent] = number = numbers.get(item.parent, 0) + 1
            markers[item] = f"{number}. " if item.parent and item.parent.tag == "ol" else "- "
            prefix += markers[item]
        if line and line.block.closest("blockquote"):
            prefix += "> "
        if (
            line
            and line.block.tag in HEADINGS
            and not (line.size > MAX_HEADING_SIZE or text.endswith("."))
        ):
            # The title is the first level.
            prefix += "#" * max(int(line.block.tag[1]), 2) + " "
            text = escaped(text).replace(" #", r" \#")
        else:
            text = escaped(text)
        yield prefix + text


def _table(rows: Sequence[Paragraph]) -> Iterator[str]:
    width = max(len(row.cells) for row in rows)
    for number, row in enumerate(rows):
        cells = [INLINE_MARKUP.sub(r"\\\g<0>", cell) for cell in row.cells]
        yield f"| {' | '.join(cells + [''] * (width - len(cells) if number == 0 else 0))} |"
        if number == 0:
            yield "|" + " --- |" * width

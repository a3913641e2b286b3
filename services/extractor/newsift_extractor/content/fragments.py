"""Text that comes without a page: a table's cell, a feed's content, a string in JSON."""

import html
import re

from newsift_extractor.content.paragraphs import Paragraph, paragraphs_of
from newsift_extractor.markup.hidden import all_hidden
from newsift_extractor.markup.layout import lay_out
from newsift_extractor.markup.parsing import parse
from newsift_extractor.markup.roles import FOREIGN, Role
from newsift_extractor.text import tidy, visible

# Plain text may well name a tag, or have "<" for less than. HTML closes one, or has an empty one.
MARKUP = re.compile(
    r"</[a-z][a-z\d]{0,15} ?>|<(?:br|hr|p) ?/?>|<!--|<(?:script|style)>"
    r"|<[a-z][a-z\d]{0,15}\s+[\w:-]+\s*=[^<>]{0,2000}>",
    re.IGNORECASE,
)
# HTML that was escaped once more, as by a feed's exporter.
ESCAPED = re.compile(r"\s*&lt;(?:p|div|h\d|article|section|figure|img)(?:&gt;| )", re.IGNORECASE)
ENTITY = re.compile(r"&(?:#\d+|#x[\da-f]+|[a-z]\w+);", re.IGNORECASE)
BESIDE_TEXT = FOREIGN | {Role.MENU, Role.TEASERS, Role.CAPTION}


def is_html(text: str) -> bool:
    return bool(ESCAPED.match(text) or ("<" in text and MARKUP.search(text)))


def read_fragment(text: str) -> list[Paragraph]:
    """Give the paragraphs that a reader would see of HTML, or the lines of plain text."""
    text = visible(_unescaped(text) if ESCAPED.match(text) else text)
    if not is_html(text):
        lines = map(tidy, _unescaped(text).splitlines())
        return [Paragraph(line) for line in lines if line]
    # Text with a few inline tags still breaks its paragraphs by new lines.
    if not re.search(r"(?i)<(?:p|div|br|li|td|h\d)\b", text):
        text = re.sub(r"\n(?![^<>]{0,2000}>)", "\n<p>", text)
    document = parse(text)
    layout = lay_out(document, set().union(*all_hidden(document)))
    layout.hand_down_roles()
    lines_of_text = [line for line in layout.lines if BESIDE_TEXT.isdisjoint(line.roles)]
    return paragraphs_of(lines_of_text or layout.lines, layout)


def visible_text(text: str) -> str:
    """Give a cell as a reader would see it. Plain text keeps its spacing."""
    text = visible(text)
    if not is_html(text):
        return visible(_unescaped(text))
    return "\n\n".join(each.text for each in read_fragment(text))


def _unescaped(text: str) -> str:
    """Replace whole entities only, so that `&copy=1` in a link stays."""
    return ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text

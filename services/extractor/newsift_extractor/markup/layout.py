"""One walk over a page, which gives the lines of text that it shows and the boxes that hold them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from turbohtml import Document, Element, Node, Text

from newsift_extractor.markup.hidden import find_hidden
from newsift_extractor.markup.roles import Role, rare_roles, role_of
from newsift_extractor.text import size_of, tidy

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
BLOCKS = HEADINGS | frozenset(
    [
        "address",
        "article",
        "aside",
        "blockquote",
        "body",
        "button",
        "caption",
        "center",
        "dd",
        "details",
        "dialog",
        "div",
        "dl",
        "dt",
        "fieldset",
        "figcaption",
        "figure",
        "footer",
        "form",
        "header",
        "hgroup",
        "hr",
        "legend",
        "li",
        "main",
        "menu",
        "nav",
        "ol",
        "p",
        "pre",
        "section",
        "summary",
        "table",
        "tbody",
        "td",
        "tfoot",
        "th",
        "thead",
        "tr",
        "ul",
    ]
)
# These show no text of the page. Those that show something else still get a box.
NEVER_SHOWN = frozenset(
    [
        "script",
        "style",
        "svg",
        "template",
        "noscript",
        "select",
        "textarea",
        "title",
        "noembed",
        "noframes",
        "datalist",
        "rt",
        "rp",
        "meta",
        "link",
        "input",
        "source",
        "annotation",
    ]
)
EMBEDS = frozenset({"img", "iframe", "video", "audio", "object", "embed", "canvas"})
NO_ROLES: frozenset[Role] = frozenset()


class Box:
    """An element that is shown. It holds the lines from `start` up to `end`."""

    __slots__ = (
        *("element", "tag", "classes", "parent", "children", "block", "link"),
        *("role", "roles", "start", "end"),
    )

    def __init__(self, element: Element, tag: str, parent: "Box | None", start: int) -> None:
        self.element, self.tag, self.parent = element, tag, parent
        self.children: list[Box] = []
        self.start = self.end = start
        self.classes = element.attr("class") or ""
        self.block: Box = self if tag in BLOCKS or parent is None else parent.block
        self.link: Box | None = parent and parent.link
        """The link to another page that this is, or is in."""
        self.role = role_of(tag, self.classes)
        self.roles = NO_ROLES
        """Its own role and those of the boxes around it."""

    def chain(self) -> Iterator["Box"]:
        """Give this box and those around it, from the inside out."""
        box: Box | None = self
        while box is not None:
            yield box
            box = box.parent

    def subtree(self) -> list["Box"]:
        """Give this box and all within it, in the order of the page."""
        boxes, waiting = [], [self]
        while waiting:
            boxes.append(box := waiting.pop())
            waiting += reversed(box.children)
        return boxes

    def closest(self, *tags: str) -> "Box | None":
        return next((box for box in self.chain() if box.tag in tags), None)

    def holds(self, line: "Line") -> bool:
        return self.start <= line.number < self.end


class Line:
    """The text between two breaks: a paragraph, a heading, an item or a cell."""

    __slots__ = ("block", "linked", "number", "pieces", "roles", "size", "text")

    def __init__(self, number: int, pieces: list[tuple[str, Box]], text: str) -> None:
        self.number, self.pieces, self.text = number, pieces, text
        self.block = pieces[0][1].block
        self.size = size_of(text)
        if len(pieces) == 1:
            self.linked = float(pieces[0][1].link is not None)
        else:
            in_links = sum([len(piece.strip()) for piece, box in pieces if box.link])
            self.linked = min(in_links / len(text), 1)
            """The share of the text that is in links."""
        self.roles = NO_ROLES
        """The roles of its block, and of inner boxes if nothing stands outside them."""

    def spaced(self) -> str:
        """Give the text with its pieces apart, as a style sheet may show them."""
        return tidy(" ".join(piece for piece, _ in self.pieces))


@dataclass(frozen=True)
class Layout:
    boxes: list[Box]
    """In the order of the page, starting with its `body`."""
    lines: list[Line]
    sizes: list[float]
    """The size of all lines before each."""

    def lines_in(self, box: Box) -> list[Line]:
        return self.lines[box.start : box.end]

    def size_of(self, box: Box) -> float:
        return self.sizes[box.end] - self.sizes[box.start]

    def hand_down_roles(self, spared: Iterable[Box] = ()) -> None:
        """Set the `roles` of boxes and lines. The spared boxes are not what their names say."""
        for box in spared:
            if box.role is not Role.BODY:
                box.role = None
        for box in self.boxes:
            outer = box.parent.roles if box.parent else NO_ROLES
            box.roles = outer | {box.role} if box.role else outer
        for line in self.lines:
            line.roles = around = line.block.roles
            if line.pieces[0][1].roles is not around:
                inner = [box.roles for text, box in line.pieces if len(text.strip()) > 2]
                if around not in inner:
                    line.roles = around.union(*inner)


def lay_out(document: Document) -> Layout:
    body = document.select_one("body") or Element("body")
    hidden, rare = find_hidden(document), rare_roles(body)
    box = Box(body, "body", None, 0)
    boxes, lines = [box], list[Line]()
    pieces: list[tuple[str, Box]] = []

    def end_line() -> None:
        if text := " ".join("".join([piece for piece, _ in pieces]).split()):
            lines.append(Line(len(lines), pieces.copy(), text))
        pieces.clear()

    # A stack in place of recursion, as unclosed tags nest without end.
    stack: list[Iterator[Node]] = [iter(body)]
    while stack:
        for node in stack[-1]:
            if type(node) is Text:
                data = node.data
                if (pieces or not data.isspace()) and node not in hidden:
                    first, *others = data.split("\n") if box.block.tag == "pre" else (data,)
                    pieces.append((first, box))
                    for other in others:
                        end_line()
                        pieces.append((other, box))
            elif type(node) is Element and (tag := node.tag) not in NEVER_SHOWN:
                if node in hidden:
                    continue
                if pieces and (tag in BLOCKS or tag == "br"):
                    end_line()
                if tag == "br":
                    continue
                inner = Box(node, tag, box, len(lines))
                boxes.append(inner)
                box.children.append(inner)
                if tag == "a" and (node.attr("href") or "#")[0] != "#":
                    inner.link = inner
                elif inner.classes == "br":
                    # Some sites let a style sheet make the line break.
                    end_line()
                if role := rare.get(node):
                    inner.role = min(role, inner.role or role)
                if tag not in EMBEDS:
                    box = inner
                    stack.append(iter(node))
                    break
        else:
            stack.pop()
            if pieces and box.block is box:
                end_line()
            box.end = len(lines) + bool(pieces)
            box = box.parent or box
    for each in boxes:
        each.end = min(each.end, len(lines))
    return Layout(boxes, lines, list(accumulate((line.size for line in lines), initial=0)))

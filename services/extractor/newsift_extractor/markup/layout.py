"""One walk over a page, which gives the lines that it shows and the boxes that hold them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate

from turbohtml import Document, Element, Node, Text

from newsift_extractor.markup.roles import Role, rare_roles, role_of
from newsift_extractor.text import size_of, tidy

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BLOCKS = (
    "address article aside blockquote body button caption center dd details dialog div dl dt "
    "fieldset figcaption figure footer form header hgroup hr legend li main menu nav ol p pre "
    "section summary table tbody td tfoot th thead tr ul"
)
BLOCKS = HEADINGS | frozenset(_BLOCKS.split())
_NEVER_SHOWN = (
    "script style svg template noscript select textarea title noembed noframes datalist rt rp "
    "meta link input source annotation"
)
NEVER_SHOWN = frozenset(_NEVER_SHOWN.split())
CELLS = ("td", "th")
MIN_MENU_LINKS = 7
TELLING_IN_MENU = ("h1", "time")
TELLING_IN_LIST = (*HEADINGS, "time", "p", "table", "img")
# These show something, but none of the text within them.
EMBEDS = frozenset({"img", "iframe", "video", "audio", "object", "embed", "canvas"})
NO_ROLES: frozenset[Role] = frozenset()


class Box:
    """An element that is shown. It holds the lines from `start` up to `end`."""

    __slots__ = (
        *("element", "tag", "classes", "parent", "children", "start", "end"),
        *("block", "link", "role", "roles"),
    )

    def __init__(
        self, element: Element, tag: str, classes: str, parent: "Box | None", start: int
    ) -> None:
        self.element = element
        self.tag = tag
        self.classes = classes
        self.parent = parent
        self.children: list[Box] = []
        self.start = self.end = start
        self.block: Box = self if tag in BLOCKS or parent is None else parent.block
        self.link: Box | None = parent and parent.link
        """The link to another page that this is or is in, or a list that is all links."""
        self.role = role_of(tag, classes)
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


def lay_out(document: Document, hidden: set[Node], abridged: bool = False) -> Layout:
    """Walk the page. If `abridged`, a long list of links is one line, which saves time."""
    body = document.select_one("body") or Element("body")
    rare, menu = rare_roles(body), Role.MENU
    box = Box(body, "body", body.attr("class") or "", None, 0)
    boxes, lines = [box], list[Line]()
    pieces: list[tuple[str, Box]] = []

    def end_line() -> None:
        written = pieces[0][0] if len(pieces) == 1 else "".join([piece for piece, _ in pieces])
        if text := " ".join(written.split()):
            lines.append(Line(len(lines), pieces.copy(), text))
        pieces.clear()

    # A stack in place of recursion, as unclosed tags nest without end.
    stack: list[Iterator[Node]] = [iter(body)]
    while stack:
        for node in stack[-1]:
            if type(node) is Text:
                data = node.data
                if (pieces or not data.isspace()) and node not in hidden:
                    if box.block.tag == "pre":
                        *others, data = data.split("\n")
                        for other in others:
                            pieces.append((other, box))
                            end_line()
                    pieces.append((data, box))
                continue
            if type(node) is not Element or (tag := node.tag) in NEVER_SHOWN or node in hidden:
                continue
            classes, role = node.attr("class") or "", rare.get(node)
            # Some sites let a style sheet make the line break.
            if pieces and (tag in BLOCKS or tag == "br" or classes == "br"):
                end_line()
            if not (role or len(node) or tag in EMBEDS or role_of(tag, classes) or tag in CELLS):
                continue
            inner = Box(node, tag, classes, box, len(lines))
            boxes.append(inner)
            box.children.append(inner)
            if role:
                inner.role = min(role, inner.role or role)
            if tag == "a" and (node.attr("href") or "#")[0] != "#":
                inner.link = inner
            if abridged and (tag == "ul" or inner.role is menu) and (links := _only_links(inner)):
                inner.link = inner
                pieces.append((links, inner))
                end_line()
                inner.end = len(lines)
            elif tag not in EMBEDS:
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
        if each.end > len(lines):
            each.end = len(lines)
    return Layout(boxes, lines, list(accumulate([line.size for line in lines], initial=0)))


def _only_links(box: Box) -> str | None:
    """Give the text of a list or a menu that has many links and next to nothing else."""
    links = list(box.element.iter_elements("a"))
    if len(links) < MIN_MENU_LINKS or box.role is Role.SECTION or box.block is not box:
        return None
    is_menu = box.role is Role.MENU
    if next(box.element.iter_elements(TELLING_IN_MENU if is_menu else TELLING_IN_LIST), None):
        return None
    linked = " ".join([link.text for link in links]).split()
    enough = max((0.7 if is_menu else 0.9) * len(box.element.text.split()), MIN_MENU_LINKS)
    return (
        " ".join(linked)
        if len(linked) >= enough and not box.element.select_one("[class*=rumb]")
        else None
    )

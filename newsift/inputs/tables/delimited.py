"""CSV and TSV, as spreadsheets and people save them."""

import csv
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from newsift.inputs.decoding import MAX_ROW_CHARACTERS, TOO_LONG, line_problem
from newsift.inputs.files import OpenFile
from newsift.inputs.streams import HEAD_BYTES
from newsift.inputs.tables.columns import Columns
from newsift.inputs.tables.rows import REMARK_STARTS, BadRow, Row, at_line
from newsift_shared.errors import NewsiftError
from newsift_shared.gzip_reader import DamagedError

# The tab is first, so that a table of one column keeps its commas.
SEPARATORS = "\t,;|"
MAX_LINES_ABOVE_HEADER = 30

Numbered = tuple[int, str]


@dataclass(frozen=True)
class Header:
    index: int
    separator: str
    padded: bool
    """Whether a space follows each separator."""
    names: list[str]
    fits: bool


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:HEAD_BYTES]], delimiter=separator, skipinitialspace=True), [])


def find_header(lines: Sequence[str], columns: Columns) -> Header | None:
    """Pick the line and separator that name the most wanted columns, past any title."""
    best, best_rank = None, (False, 0, False, 0, 0)
    widths_above: set[tuple[str, int]] = set()
    for index, line in enumerate(lines):
        for separator in SEPARATORS:
            names = split_line(line, separator)
            if len(names) == 1 and line.startswith("#"):
                continue
            width = sum(1 for name in names if name.strip())
            fits, roles = columns.fit(names)
            # A row may hold a word such as "article" too. A line just like it stands above it.
            like_row = roles == 1 and width > 1 and (separator, width) in widths_above
            if like_row or any(name.startswith(("http://", "https://")) for name in names):
                fits, roles = False, 0
            if not line.startswith("#") and f"{separator} " not in line:
                widths_above.add((separator, width))
            # Without known names, the header is the first line that has several cells.
            rank = (fits, roles, width > 1 and not roles, -index, width)
            if width and (best is None or rank > best_rank):
                padded = f"{separator} " in line
                best, best_rank = Header(index, separator, padded, names, fits), rank
    return best


def read_start(
    lines: Iterator[str], is_enough: Callable[[str, bool], bool]
) -> tuple[list[str], Iterator[str]]:
    """Take the lines in which the header must be, and give the rest.

    `is_enough` is asked of each line, and told whether a header could no longer follow.
    """
    start, size = [], 0
    try:
        for line in lines:
            start.append(line)
            size += len(line)
            if is_enough(line, len(start) > MAX_LINES_ABOVE_HEADER or size > HEAD_BYTES):
                break
    except DamagedError as damage:
        return start, _raising(damage)
    return start, lines


def _raising(damage: DamagedError) -> Iterator[str]:
    """Put off damage until the lines before it have been used."""
    yield from ()
    raise damage


def read_delimited(
    file: OpenFile, lines: Iterator[str], columns: Columns
) -> Iterator[Row | BadRow]:
    def is_enough(line: str, too_far: bool) -> bool:
        # A pipe is not waited on for a better header.
        header = find_header([line], columns)
        return too_far or bool(
            header and header.fits and (not file.reopen or len(header.names) > 2)
        )

    csv.field_size_limit(MAX_ROW_CHARACTERS)
    start, lines = read_start(lines, is_enough)
    header = find_header(start, columns)
    if header is None:
        # Any damage is still to be reported.
        next(lines, None)
        return
    if not header.fits and (problem := line_problem(start[header.index])):
        raise NewsiftError(f"{file.name} {problem}.")
    roles = columns.find_in(file.name, header.names)
    names = distinct(header.names)
    source = _Lines(enumerate(lines, len(start) + 1))
    source.waiting.extend(list(enumerate(start, 1))[header.index + 1 :])
    for line, cells in _records(source, header):
        place = at_line(file.name, line)
        if isinstance(cells, str):
            yield BadRow(line, place, cells)
        # Files that were joined repeat their header.
        elif cells[: len(names)] != header.names:
            yield Row(line, place, dict(zip(names, cells, strict=False)), roles)


def distinct(names: Sequence[str]) -> list[str]:
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return numbered


class _Lines:
    """Feeds the parser, and keeps the current row's lines so that they can be read again."""

    def __init__(self, fresh: Iterator[Numbered]) -> None:
        self.fresh = fresh
        self.waiting: deque[Numbered] = deque()
        self.taken: list[Numbered] = []
        self.size = 0
        self.rereads: Counter[int] = Counter()

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        numbered = self.waiting.popleft() if self.waiting else next(self.fresh)
        self.taken.append(numbered)
        self.size += len(numbered[1])
        if self.size > MAX_ROW_CHARACTERS:
            raise csv.Error(TOO_LONG)
        return numbered[1]

    def begin_row(self) -> None:
        self.taken, self.size = [], 0
        if not self.waiting:
            self.rereads.clear()

    def keep_first_only(self) -> bool:
        """Give back the lines that an open quote swallowed, a bounded number of times."""
        last = self.taken[-1][0]
        self.rereads[last] += 1
        if self.rereads[last] > 3:
            return False
        self.waiting.extendleft(reversed(self.taken[1:]))
        return True


def _records(source: _Lines, header: Header) -> Iterator[tuple[int, list[str] | str]]:
    """Give each row's line, with its cells or with what is wrong."""
    width = len(header.names)
    named = max(index for index, name in enumerate(header.names, 1) if name.strip())
    reader = csv.reader(
        source, delimiter=header.separator, strict=True, skipinitialspace=header.padded
    )
    while True:
        source.begin_row()
        cells: list[str] = []
        problem = None
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            too_long = source.size > MAX_ROW_CHARACTERS
            problem = TOO_LONG if too_long else "has a quotation mark that is not closed or doubled"
        line, first = source.taken[0]
        if problem is None:
            if not any(cell.strip() for cell in cells):
                continue
            if len(cells) < named or any(cell.strip() for cell in cells[width:]):
                problem = f"has {len(cells)} cells where the header has {width}"
        if problem is None:
            yield line, line_problem("".join(cells)) or cells
        elif not source.keep_first_only():
            yield line, f"{problem}, which spoils the rows up to line {source.taken[-1][0]}"
        elif alone := _read_alone(first, header):
            yield line, line_problem(first) or alone
        elif not first.startswith(REMARK_STARTS):
            yield line, problem


def _read_alone(line: str, header: Header) -> list[str] | None:
    """Read a line that has spaces after its last quote, or is TSV that knows no quoting."""
    try:
        reader = csv.reader([line.rstrip("\r\n ")], delimiter=header.separator, strict=True)
        cells = next(reader, [])
    except csv.Error:
        cells = line.rstrip("\r\n").split("\t") if header.separator == "\t" else []
    return cells if len(cells) == len(header.names) and len(line) <= MAX_ROW_CHARACTERS else None

"""Parsing a table's date column, where one row can show the day-month order of another."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime, timedelta
from functools import cached_property

from newsift.inputs.items import log
from newsift.inputs.tables import BadRow, Row
from newsift.inputs.tables.columns import DATE_ORDER
from newsift_shared.dates import format_date, parse_date
from newsift_shared.errors import NewsiftError
from newsift_shared.messages import now
from newsift_shared.redaction import shown_mistyped

EITHER_ORDER = re.compile(r"(?<![\d/-])(\d\d?)([-/])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
# As spreadsheets shorten a date that has the day first: 25-Mar-26, 25.03.26.
SHORT_YEAR = re.compile(r"^(\d\d?[- ][^\W\d]{3,9}[- ]|\d\d?\.\d\d?\.)(\d\d)(?![\d:.])")
UNIX_TIME = re.compile(r"(\d{9,10})(?:\d{3}){0,3}(?:\.\d+)?")
# Days since the end of 1899, as a spreadsheet saves a date that lost its format: 1982 to 2064.
SHEET_DAY = re.compile(r"([345]\d{4})(?:[.,]\d+)?")
SHEET_START = datetime(1899, 12, 30, tzinfo=UTC)
ENOUGH_EVIDENCE = 200


class RowDates:
    """Reads 03/04/2026 in the order that the user states or that the whole column shows."""

    def __init__(
        self, order: str | None = None, all_rows: Callable[[], Iterable[Row | BadRow]] = tuple
    ) -> None:
        if order not in (None, "dmy", "mdy"):
            raise NewsiftError(f"--column {DATE_ORDER} takes dmy or mdy, not {order!r}.")
        self._stated, self._all_rows = order, all_rows
        self._reported: set[str] = set()

    @cached_property
    def _order(self) -> str | None:
        if self._stated:
            return self._stated
        evidence: list[str] = []
        for row in self._all_rows():
            if isinstance(row, Row) and (order := _order_shown(row.text("date") or "")):
                evidence.append(order)
                if len(evidence) >= ENOUGH_EVIDENCE:
                    break
        return evidence[0] if len(set(evidence)) == 1 else None

    def read(self, row: Row, written: str | None) -> str | None:
        if written is None:
            return None
        if date := parse_date(SHORT_YEAR.sub(lambda found: found[1] + _year(found[2]), written)):
            return date
        if found := UNIX_TIME.fullmatch(written):
            return format_date(datetime.fromtimestamp(int(found[1]), UTC))
        if found := SHEET_DAY.fullmatch(written):
            return format_date((SHEET_START + timedelta(int(found[1]))).date())
        advice = "is no whole date"
        if found := EITHER_ORDER.search(written):
            if self._order is None:
                advice = (
                    f"may be day or month first; say which with --column {DATE_ORDER}=dmy or mdy"
                )
            else:
                layout = _year(found[4]) + (r"-\3-\1" if self._order == "dmy" else r"-\1-\3")
                if date := parse_date(EITHER_ORDER.sub(layout, written, 1)):
                    return date
        if advice not in self._reported:
            self._reported.add(advice)
            shown = shown_mistyped(written)[:60]
            log.warning("%s: %r %s. Such rows get no date.", row.place, shown, advice)
        return None


def _year(digits: str) -> str:
    """Expand a two-digit year to the latest that is not past next year."""
    latest = now().year + 1
    return digits if len(digits) > 2 else str(latest - (latest - int(digits)) % 100)


def _order_shown(written: str) -> str | None:
    found = EITHER_ORDER.search(written)
    if not found or (int(found[1]) > 12) == (int(found[3]) > 12):
        return None
    if int(found[3]) > 12:
        return "mdy"
    # 25/03/24 may have the year first.
    may_be_year = len(found[4]) == 2 and int(found[1]) <= now().year % 100
    return None if may_be_year else "dmy"

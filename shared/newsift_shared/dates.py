"""Parsing dates as pages, feeds and tables write them. A missing part is never guessed."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone

from newsift_shared.calendars import (
    ERAS,
    HIJRI_YEARS,
    TWO_CALENDARS,
    Month,
    folded,
    month_named,
    solar_hijri,
)

DAY = 86_400
"""In seconds."""
MAX_CHARACTERS = 200
YEARS = range(1800, 2200)

# Hours east of UTC. The American names are those of RFC 822; IST and its like name several zones.
ZONES = {
    **dict.fromkeys(("z", "ut", "utc", "gmt", "wet"), 0),
    **dict.fromkeys(("cet", "mez", "bst", "west", "wat"), 1),
    **dict.fromkeys(("cest", "mesz", "eet", "sast"), 2),
    **dict.fromkeys(("eest", "msk", "eat"), 3),
    **{"wib": 7, "hkt": 8, "sgt": 8, "awst": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11},
    **{"nzst": 12, "nzdt": 13, "edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6},
    **{"mst": -7, "pdt": -7, "pst": -8, "akdt": -8, "akst": -9, "hst": -10},
}

_DAY = r"(?<![\d:])(?P<d>\d\d?)(?![\d:])"
_ORDINAL = r"(?:st|nd|rd|th|er|o\b|\.)?"
_YEAR = r"(?P<y>\d{4})(?!\d)"
_WORD = r"[^\d\s,./|:()'’-]"
_NAME = rf"(?<!{_WORD})(?P<name>{_WORD}{{3,}})\.?"
# The month among the small words around it, as in "25 de marzo de 2026".
_WORDS = r"(?P<name>[^\d|:]{2,30})"
_CLOCK = r"\d\d:\d\d:\d\d"
_LAYOUTS = (
    r"(?<!\d)(?P<y>\d{4}) ?(?P<s>[-/.]) ?(?P<m>\d\d?) ?(?P=s) ?(?P<d>\d\d?)(?!\d(?!\d:))",
    r"^(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)(?=$|t| |\d{4}(?:\d\d)?$)",
    r"(?<!\d)(?P<y>\d{4}) ?[年년] ?(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?)(?: ?[日일]|(?!\d))",
    rf"(?P<era>{'|'.join(ERAS)}) ?(?P<y>\d{{1,3}}|元) ?年 ?(?P<m>\d\d?) ?月 ?(?P<d>\d\d?) ?日",
    rf"{_DAY} (?:thang|thg) (?P<m>\d\d?),? (?:nam )?{_YEAR}",
    rf"{_DAY}{_ORDINAL}{_WORDS}{_YEAR}",
    rf"(?<!\d){_YEAR}[-. ]{{1,2}}(?:gada|жылғы|yil) {_DAY}[-. ]{{1,2}}{_NAME}",
    rf"{_NAME}[-/ ]?{_DAY}{_ORDINAL} ?[-/,،]? ?(?:del? )?{_YEAR}",
    rf"{_NAME} {_DAY} (?P<clock>{_CLOCK}(?: [a-z]{{2,4}}| [-+]\d{{4}})?) {_YEAR}",
    rf"(?<!\d){_YEAR}{_WORDS}{_DAY}",
    rf"(?<![\d.])(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?{_YEAR}",
    rf"(?<![\d/-])(?P<a>\d\d?) ?(?P<s>[-/]) ?(?P<b>\d\d?) ?(?P=s) ?{_YEAR}",
    r"(?<![\d./-])(?P<a>\d\d?)(?P<s>[-/.])(?P<b>\d\d?)(?P=s)(?P<c>\d\d)(?![\d:]|[./-]\d)",
    # RFC 822 allows a year of two digits, and RFC 2822 says which century is meant.
    rf"{_DAY}[- ]{_NAME}[- ](?P<y>\d\d)(?= \d\d:\d\d)",
)
_TIME = (
    r"(?:(?P<iso>t)|[ ,|@·–-]{1,4}(?:at |um |a )?)(?P<h>\d\d?)(?::|(?=\d{4}))(?P<m>\d\d)"
    r"(?::?(?P<s>\d\d)(?:[.,]\d+)?)? ?(?:(?P<half>[ap])\.?m\b\.?|uhr)? ?"
    r"(?:\(?(?P<base>gmt|utc|z)? ?(?P<sign>[-+])(?P<oh>\d\d?)(?P<om>:?\d\d)?(?![\d:])"
    r"|\(?(?P<zone>[a-z]{1,4})\b)"
)
HAN_DIGITS = "〇一二三四五六七八九"
HAN_NUMBER = re.compile(f"[{HAN_DIGITS}零十]+(?=[年月日])")
MAX_OFFSET = timedelta(hours=14)


def parse_date(text: str) -> str | None:
    """Give the first date in a short text: in UTC if it has a time and a zone, else the bare day.

    A day, a month and a year must all be there, and `03/04/2026` is refused as ambiguous.
    """
    moment = read_date(text)
    return None if moment is None else format_date(moment)


def read_date(
    text: str, languages: Sequence[str] = (), order: str | None = None
) -> datetime | date | None:
    """Like `parse_date`, but a time keeps its own zone, and with it the day that was written.

    Months may be named in these `languages` or in English. `order`, such as `dmy`, says how to
    read numbers that could stand either way.
    """
    written = " ".join(text.split(maxsplit=MAX_CHARACTERS))
    if len(written) > MAX_CHARACTERS:
        return None
    plain = folded(written)
    plain = HAN_NUMBER.sub(_in_digits, plain) if "年" in plain else plain
    for match in _matches(plain):
        parts = match.groupdict()
        if day := _day(parts, languages, order):
            clock = parts.get("clock")
            return _moment(day, f" {clock}" if clock else plain[match.end() :]) or day
    return None


def format_date(moment: datetime | date) -> str:
    if isinstance(moment, datetime):
        return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return moment.isoformat()


def latest_instant(published_at: str) -> datetime:
    """Give the last moment that a result of `parse_date` can mean, to judge an article's age by."""
    if "T" in published_at:
        return datetime.fromisoformat(published_at)
    # A bare day ends 36 hours after its start in UTC, in the westernmost zone.
    return datetime.combine(date.fromisoformat(published_at), time(), UTC) + timedelta(hours=36)


def _in_digits(number: re.Match[str]) -> str:
    """Read Chinese numerals. A year is spelt digit by digit, and a day with the sign for ten."""
    digits = number[0].replace("零", "〇").translate(str.maketrans(HAN_DIGITS, "0123456789"))
    tens, ten, ones = digits.partition("十")
    return f"{tens or 1}{ones or 0}" if ten else digits


def _matches(plain: str) -> Iterator[re.Match[str]]:
    """Give what may be a date, in the order of the text."""
    # Most are ISO dates, for which no other layout need even be compiled.
    if first := re.match(_LAYOUTS[0], plain):
        yield first
    elif re.search(r"\d\d|年", plain):
        found = (match for layout in _LAYOUTS for match in re.finditer(layout, plain))
        yield from sorted(found, key=re.Match.start)


def _day(parts: dict[str, str], languages: Sequence[str], order: str | None) -> date | None:
    if "a" in parts:
        parts = _ordered(parts, order) if TWO_CALENDARS.isdisjoint(languages) else {}
    if not parts:
        return None
    year = int(parts["y"].replace("元", "1"))
    if "era" in parts:
        year += ERAS[parts["era"]]
    elif len(parts["y"]) <= 2:
        year += 2000 if year < 50 else 1900
    if "name" in parts:
        month = month_named(_names_among(parts["name"]), languages)
    elif year in HIJRI_YEARS and "fa" in languages:
        month = Month(int(parts["m"]), solar_hijri)
    else:
        month = Month(int(parts["m"]))
    try:
        day = month and month.calendar(year, month.number, int(parts["d"]))
    except (ValueError, OverflowError):
        return None
    return day if day and day.year in YEARS else None


def _ordered(parts: dict[str, str], order: str | None) -> dict[str, str]:
    """Tell day, month and year apart, if their sizes or the known order allow it."""
    first, second = parts["a"], parts["b"]
    if "c" in parts:
        return dict(zip(order, (first, second, parts["c"]), strict=True)) if order else {}
    month, day = sorted((first, second), key=int)
    if int(day) <= 12 and int(day) != int(month):
        if order not in ("dmy", "mdy"):
            return {}
        day, month = (first, second) if order == "dmy" else (second, first)
    return {"y": parts["y"], "m": month, "d": day}


def _names_among(text: str) -> list[str]:
    """List what may be a month's name: all of the text, or a word or two with only small ones."""
    words = re.findall(rf"{_WORD}+", text)
    spans = ((start, start + size) for size in (3, 2, 1) for start in range(len(words) - size + 1))
    return [
        " ".join(words[start:end])
        for start, end in spans
        # A name of two words may have another name beside it, as in "آذار/مارس".
        if all(len(word) <= 3 or not word.isascii() for word in words[:start] + words[end:])
    ] + [".".join(words)]


def _moment(day: date, rest: str) -> datetime | None:
    found = re.match(_TIME, rest)
    if not found:
        return None
    if found["sign"]:
        minutes = found["om"] or ""
        offset = timedelta(hours=int(found["oh"]), minutes=int(minutes.lstrip(":") or 0))
        by_machine = found["iso"] or found["s"] or found["base"] or minutes.isdigit()
        # "14:00-16:00" is a range of times.
        if offset > MAX_OFFSET or (found["sign"] == "-" and not by_machine):
            return None
        offset *= -1 if found["sign"] == "-" else 1
    elif found["zone"] in ZONES:
        offset = timedelta(hours=ZONES[found["zone"]])
    else:
        return None
    hour = int(found["h"])
    if found["half"] and hour <= 12:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    try:
        clock = time(hour, int(found["m"]), int(found["s"] or 0))
        return datetime.combine(day, clock, timezone(offset))
    except ValueError:
        return None

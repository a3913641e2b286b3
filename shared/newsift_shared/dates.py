"""Parsing dates as pages, feeds and tables write them. A missing part is never guessed."""

import re
import unicodedata
from datetime import UTC, date, datetime, time, timedelta, timezone

DAY = 86_400
"""In seconds."""
MAX_CHARACTERS = 200
YEARS = range(1800, 2200)

# English, German, French, Spanish, Italian, Portuguese, Dutch and Scandinavian, without accents.
_MONTH_NAMES = (
    "jan january januar janner jaenner janvier janv enero ene gennaio gen janeiro januari",
    "feb february februar feber febr fevrier fevr fev febrero febbraio fevereiro februari",
    "mar march marz maerz mrz mars marzo marco maart mrt marts",
    "apr april avril avr abril abr aprile",
    "may mai mayo maggio mag maio mei maj",
    "jun june juni juin junio giugno giu junho",
    "jul july juli juillet juil julio luglio lug julho",
    "aug august aout agosto ago augustus augusti",
    "sep sept september septembre septiembre settembre set setembro",
    "oct october oktober okt octobre octubre ottobre ott outubro out",
    "nov november novembre noviembre novembro",
    "dec december dezember dez decembre diciembre dic dicembre dezembro desember des",
)
MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

# Hours east of UTC. The American names are those of RFC 822; IST and its like name several zones.
ZONES = {
    **dict.fromkeys(("z", "ut", "utc", "gmt", "wet"), 0),
    **dict.fromkeys(("cet", "mez", "bst", "west", "wat"), 1),
    **dict.fromkeys(("cest", "mesz", "eet", "sast"), 2),
    **dict.fromkeys(("eest", "msk", "eat"), 3),
    **{"hkt": 8, "sgt": 8, "awst": 8, "jst": 9, "kst": 9, "aest": 10, "aedt": 11},
    **{"nzst": 12, "nzdt": 13, "edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6},
    **{"mst": -7, "pdt": -7, "pst": -8, "akdt": -8, "akst": -9, "hst": -10},
}

_MONTH = rf"(?<![a-z])(?P<m>{'|'.join(sorted(MONTHS, key=len, reverse=True))})(?![a-z])\.?"
_DAY = r"(?<![\d:])(?P<d>\d\d?)(?![\d:])(?:st|nd|rd|th|er|o\b|\.)?"
_YEAR = r"(?P<y>\d{4})(?!\d)"
_CLOCK = r"\d\d:\d\d:\d\d"
_LAYOUTS = tuple(
    map(
        re.compile,
        (
            r"(?<!\d)(?P<y>\d{4})(?P<s>[-/.])(?P<m>\d\d?)(?P=s)(?P<d>\d\d?)(?!\d)",
            r"^(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)(?=$|t| )",
            r"(?<!\d)(?P<y>\d{4}) ?年 ?(?P<m>\d\d?) ?月 ?(?P<d>\d\d?) ?日",
            rf"{_DAY}[-/ ]?(?:de |of )?{_MONTH}[-/,]? ?(?:del? )?{_YEAR}",
            rf"{_MONTH}[-/ ]?{_DAY}[-/,]? ?{_YEAR}",
            rf"{_MONTH} {_DAY} (?P<clock>{_CLOCK}(?: [a-z]{{2,4}}| [-+]\d{{4}})?) {_YEAR}",
            rf"(?<!\d)(?P<y>\d{{4}})[-/, ] ?{_MONTH}[-/ ]{_DAY}",
            rf"(?<![\d.])(?P<d>\d\d?)\. ?(?P<m>\d\d?)\. ?{_YEAR}",
            rf"(?<![\d/-])(?P<a>\d\d?)(?P<s>[-/])(?P<b>\d\d?)(?P=s){_YEAR}",
            # RFC 822 allows a year of two digits, and RFC 2822 says which century is meant.
            rf"{_DAY}[- ]{_MONTH}[- ](?P<y>\d\d)(?= \d\d:\d\d)",
        ),
    )
)
_TIME = re.compile(
    r"(?:t|[ ,|@·–-]{1,4}(?:at |um |a )?)(?P<h>\d\d?)(?::|(?=\d{4}))(?P<m>\d\d)"
    r"(?::?(?P<s>\d\d)(?:[.,]\d+)?)? ?(?:(?P<half>[ap])\.?m\b\.?|uhr)? ?"
    r"(?:(?:gmt|utc|z)? ?(?P<sign>[-+])(?P<oh>\d\d?):?(?P<om>\d\d)?(?![\d:])"
    r"|\(?(?P<zone>[a-z]{1,4})\b)"
)


def parse_date(text: str) -> str | None:
    """Give the first date in a short text: in UTC if it has a time and a zone, else the bare day.

    A day, a month and a year must all be there, and `03/04/2026` is refused as ambiguous.
    """
    moment = read_date(text)
    return None if moment is None else format_date(moment)


def read_date(text: str) -> datetime | date | None:
    """Like `parse_date`, but a time keeps its own zone, and with it the day that was written."""
    if len(text) > MAX_CHARACTERS:
        return None
    letters = unicodedata.normalize("NFKD", " ".join(text.lower().split()))
    plain = "".join(letter for letter in letters if not unicodedata.combining(letter))
    matches = [match for layout in _LAYOUTS if (match := layout.search(plain))]
    if not matches:
        return None
    match = min(matches, key=re.Match.start)
    day = _day(match.groupdict())
    clock = match.groupdict().get("clock")
    return day and (_moment(day, f" {clock}" if clock else plain[match.end() :]) or day)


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


def _day(parts: dict[str, str]) -> date | None:
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year += 2000 if year < 50 else 1900
    if "a" in parts:
        month, day = sorted((int(parts["a"]), int(parts["b"])))
        if day <= 12 and day != month:
            return None
    else:
        month, day = MONTHS.get(parts["m"]) or int(parts["m"]), int(parts["d"])
    try:
        return date(year, month, day) if year in YEARS else None
    except ValueError:
        return None


def _moment(day: date, rest: str) -> datetime | None:
    found = _TIME.match(rest)
    if not found:
        return None
    if found["sign"]:
        offset = timedelta(hours=int(found["oh"]), minutes=int(found["om"] or 0))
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

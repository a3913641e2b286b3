"""The names of months, from Unicode's CLDR, and the calendars that news is dated in."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from datetime import date
from functools import cache, lru_cache
from typing import NamedTuple

# Tried for a text in an unknown language, such as the date of a feed item.
COMMON_LANGUAGES = (
    "de fr es it pt nl da sv nb fi pl cs sk hu ro hr sr bg ru uk el tr ar he fa hi bn id vi th ca"
)
# One language, whose regions or scripts have other names for the months.
VARIANTS = {
    "ar": ("ar_SY", "ar_DZ", "ar_MA"),
    "de": ("de_AT",),
    "en": ("en_GB",),
    "es": ("es_MX", "es_UY"),
    "sr": ("sr_Latn",),
    "tl": ("fil",),
    "uz": ("uz_Cyrl",),
}
# As people write them, though CLDR does not.
OTHER_NAMES = {"de": {"mrz": 3, "maerz": 3, "feber": 2}, "hi": {"सितम्बर": 9, "नवम्बर": 11}}
JOINED_TO_MONTH = re.compile(r"(?<!\S)[^\W\d]*MMMM[^\W\d]*(?!\S)")
BUDDHIST_YEARS, BUDDHIST_OFFSET = range(2500, 2700), 543
HIJRI_YEARS = range(1350, 1500)
# Their sites also use the Ethiopian calendar, whose years look like Gregorian ones.
TWO_CALENDARS = frozenset({"am", "ti"})
ERAS = {"令和": 2018, "平成": 1988, "民國": 1911, "民国": 1911}
"""What to add to a year of each era."""


def gregorian(year: int, month: int, day: int) -> date:
    return date(year - BUDDHIST_OFFSET * (year in BUDDHIST_YEARS), month, day)


def solar_hijri(year: int, month: int, day: int) -> date:
    import jdatetime

    converted: date = jdatetime.date(year, month, day).togregorian()
    return converted


def lunar_hijri(year: int, month: int, day: int) -> date:
    from hijridate import Hijri

    return date(*Hijri(year, month, day).to_gregorian().datetuple())


class Month(NamedTuple):
    number: int
    calendar: Callable[[int, int, int], date] = gregorian


def folded(text: str) -> str:
    """Give the text without case, accents or marks of direction, and with ASCII digits."""
    if text.isascii():
        return text.lower()
    return "".join(map(_folded_letter, text.casefold()))


@lru_cache(maxsize=4096)
def _folded_letter(letter: str) -> str:
    if letter.isdecimal():
        return str(int(letter))
    parts = (each for each in unicodedata.normalize("NFKD", letter.replace("ı", "i")))
    kept = (c for c in parts if not unicodedata.combining(c) and unicodedata.category(c) != "Cf")
    return unicodedata.normalize("NFC", "".join(kept))


def month_named(names: Iterable[str], languages: Iterable[str]) -> Month | None:
    """Look the first of these folded names up that is known, in the first language that has it.

    With no language, English is tried, and then names on which the common languages agree.
    """
    names, languages = list(names), list(languages)
    for language in [*languages, "en"]:
        if month := next(filter(None, map(_months(language).get, names)), None):
            return month
    for name in [] if languages else names:
        if found := {_months(each).get(name) for each in COMMON_LANGUAGES.split()} - {None}:
            return found.pop() if len(found) == 1 else None
    return None


@lru_cache(maxsize=256)
def date_order(language: str) -> str | None:
    """Give `dmy`, `mdy` or `ymd` for a language tag such as `fr` or `en-GB`.

    English alone settles nothing, nor does `en-US`, which site builders set everywhere.
    """
    from babel import Locale, UnknownLocaleError

    code, _, region = language.lower().replace("_", "-").partition("-")
    if code == "en" and region in ("", "us", "ca"):
        return None
    try:
        locale = Locale(code, region.upper() if code == "en" else None)
    except (UnknownLocaleError, ValueError):
        return None
    pattern = locale.date_formats["short"].pattern.lower()
    return "".join(sorted("dmy", key=pattern.find))


@lru_cache(maxsize=256)
def _months(language: str) -> dict[str, Month]:
    from babel import Locale, localedata

    names = dict(OTHER_NAMES.get(language, {}))
    for code in filter(localedata.exists, (language, *VARIANTS.get(language, ()))):
        locale = Locale.parse(code)
        # Hebrew and Basque join a preposition or an ending to the name within a date.
        joined = JOINED_TO_MONTH.search(locale.date_formats["long"].pattern.replace("'", ""))
        for forms in locale.months.values():
            for width in ("abbreviated", "wide"):
                for number, name in forms[width].items():
                    names[name] = names[joined[0].replace("MMMM", name) if joined else name] = (
                        number
                    )
    # Babel would keep all else that it knows of each language, a megabyte or two.
    localedata.clear_caches()
    months = {folded(name).strip(". "): Month(number) for name, number in names.items()}
    # Sites shorten names in more ways than CLDR lists.
    for length in (3, 4):
        starts = {(name[:length], month) for name, month in months.items() if name.isalpha()}
        clashes = [start for start, _ in starts]
        months = {start: month for start, month in starts if clashes.count(start) == 1} | months
    return _hijri_months() | months if language in ("ar", "fa") else months


@cache
def _hijri_months() -> dict[str, Month]:
    import jdatetime
    from hijridate.locales import ArabicLocale

    calendars = ((solar_hijri, jdatetime.date.j_months_fa), (lunar_hijri, ArabicLocale.month_names))
    return {
        folded(name): Month(number, calendar)
        for calendar, names in calendars
        for number, name in enumerate(names, 1)
    }

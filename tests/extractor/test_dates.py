from datetime import UTC, date, datetime, timedelta, timezone
from email.utils import format_datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsift_shared.calendars import date_order
from newsift_shared.dates import latest_instant, parse_date, read_date


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2026-03-25", "2026-03-25"),
        ("2026-03-25T08:00:00.123+05:30", "2026-03-25T02:30:00Z"),
        ("2026-03-25 08:00:00 +0100", "2026-03-25T07:00:00Z"),
        ("2026-03-25 08:00:00+00", "2026-03-25T08:00:00Z"),
        ("2026-03-25T08:00:00", "2026-03-25"),
        ("20260325T080000Z", "2026-03-25T08:00:00Z"),
        ("20260325", "2026-03-25"),
        ("2016/6/29 15:07:41", "2016-06-29"),
        ("Wed, 25 Mar 2026 08:00:00 GMT", "2026-03-25T08:00:00Z"),
        ("Wed, 25 Mar 26 08:00 EST", "2026-03-25T13:00:00Z"),
        ("Thu, 25 Jun 2026 08:00:00 CEST", "2026-06-25T06:00:00Z"),
        ("Thu, 25 Jun 2026 08:00:00 IST", "2026-06-25"),
        ("Mi, 25 Mär 2026 08:00:00", "2026-03-25"),
        ("mar., 24 févr. 2026 08:00:00 +0100", "2026-02-24T07:00:00Z"),
        ("Wed Mar 25 08:00:00 UTC 2026", "2026-03-25T08:00:00Z"),
        ("Wed Mar 25 2026 08:00:00 GMT+0100 (CET)", "2026-03-25T07:00:00Z"),
        ("MARCH 25TH, 2026 at 12:05 a.m. PDT", "2026-03-25T07:05:00Z"),
        ("Stand: 5.3.2026, 14:30 Uhr MEZ", "2026-03-05T13:30:00Z"),
        ("25 de marzo de 2026", "2026-03-25"),
        ("25-Mar-2026", "2026-03-25"),
        ("2026年3月25日", "2026-03-25"),
        ("25.03.2026 14:00-16:00 Uhr", "2026-03-25"),
        ("2026-03-25 8:00 - 10:00", "2026-03-25"),
        ("25 March 2026, 9:30-11", "2026-03-25"),
        ("2026-03-25T20:00-05:00", "2026-03-26T01:00:00Z"),
        ("Wed, 25 Mar 2026 20:00 -0500", "2026-03-26T01:00:00Z"),
        ("Ср, 25 марта 2026 08:00:00 +0300", "2026-03-25T05:00:00Z"),
        ("٢٥ مارس ٢٠٢٦", "2026-03-25"),
        ("2026년 3월 25일", "2026-03-25"),
        ("25 Sept. 2026", "2026-09-25"),
        ("25/03/2026", "2026-03-25"),
        ("3/25/2026 8:00", "2026-03-25"),
        ("3/3/2026", "2026-03-03"),
        ("Published 1 May 2026, updated 2026-05-04", "2026-05-01"),
    ],
)
def test_reads_what_is_written(text, expected):
    assert parse_date(text) == expected


@pytest.mark.parametrize(
    "text",
    ["", "2026", "March 2026", "25 March", "03/04/2026", "2026-02-30", "0001-01-01", "yesterday"],
)
def test_never_guesses(text):
    assert parse_date(text) is None


@pytest.mark.parametrize(
    "text",
    ["12 comments in 2026", "5 people may vote 2026", "3 markets, 2026", "25 listopada 2026"],
)
def test_a_word_is_a_month_only_if_there_is_no_doubt(text):
    assert parse_date(text) is None


def test_the_language_settles_a_name_and_the_order_of_numbers():
    assert [read_date("25 listopada 2026", [code]).month for code in ("pl", "hr")] == [11, 10]
    orders = map(date_order, ("en-GB", "ko", "en-US"))
    assert [read_date("03/04/05", order=order) for order in orders] == [
        date(2005, 4, 3),
        date(2003, 4, 5),
        None,
    ]


@settings(derandomize=True, max_examples=60)
@given(st.integers(0, 4_000_000_000), st.integers(-48, 56))
def test_standard_spellings_give_the_same_instant(seconds, quarters):
    moment = datetime.fromtimestamp(seconds, timezone(timedelta(minutes=15 * quarters)))
    written = parse_date(moment.isoformat())
    assert written == parse_date(format_datetime(moment)) == parse_date(written)
    assert latest_instant(written) == moment


@settings(derandomize=True, max_examples=200)
@given(st.text("0123456789-/.:+ TZmarPM٣²", max_size=40).map("2026-03-{}".format) | st.text())
def test_any_text_gives_a_usable_date_or_none(text):
    if written := parse_date(text):
        assert latest_instant(written).tzinfo == UTC


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("zh", "二〇二六年三月二十五日"),
        ("he", "25 במרץ 2026"),
        ("eu", "2026ko martxoaren 25a"),
        ("lv", "2026. gada 25. marts"),
        ("kk", "2026 жылғы 25 наурыз"),
        ("tl", "Marso 25, 2026"),
    ],
)
def test_a_date_with_its_languages_numerals_and_particles(language, text):
    assert str(read_date(text, [language])) == "2026-03-25"


def test_numbers_that_may_be_of_the_ethiopian_calendar_give_no_date():
    assert read_date("16/07/2018", ["am"]) is None

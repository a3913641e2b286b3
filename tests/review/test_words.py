"""Search in any script, and what the page says of a verdict."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsift.review.index import Index
from newsift.review.wording import apart, direction, scoring, shortened
from newsift_shared.messages import Relevance
from tests.review.support import add, feed_ids, forwarded

TEXTS = {
    "zh": "市议会周二批准了新的电车线路，BBC报道。",
    "ja": "東京都は火曜日、新しいバス路線を発表した。２０２７年に開業する。",
    "ko": "정부는 화요일 새 노선을 발표했다.",
    "th": "รัฐบาลประกาศเส้นทางใหม่เมื่อวันอังคาร",
    "ar": "أعلنت الحُكومة يوم الثلاثاء خطا جديدا بالعاصمة",
    "fa": "دولت یک خط تازه برای کشور ساخت",
    "he": "הממשלה הודיעה על קו חדש בִּירוּשָׁלַיִם",
    "hi": "सरकार ने मंगलवार को नई लाइन की घोषणा की",
    "el": "Η κυβέρνηση ανακοίνωσε νέα γραμμή",
    "de": "Die Straße wird gesperrt",
}
FOUND = {
    "zh": ["电车", "议会 线路", "车", "bbc"],
    "ja": ["東京", "バス", "2027", "ﾊﾞｽ"],
    "ko": ["정부", "발표"],
    "th": ["รัฐบาล", "เส้นทาง"],
    "ar": ["حكومة", "الحكومة", "اعلنت", "العاصمة"],
    "fa": ["کشور", "كشور"],
    "he": ["ממשלה", "ירושלים"],
    "hi": ["सरकार", "घोषणा"],
    "el": ["ΚΥΒΕΡΝΗΣΗ"],
    "de": ["STRASSE", "straße"],
    None: ["车电", "パス", "सिरका", "*", "gesperrt 电车"],
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    index = Index.open(tmp_path_factory.mktemp("words"))
    for name, text in TEXTS.items():
        add(index, forwarded(name, text=text, url=f"https://www.news.{name}-daily.example/1"))
    return index


@pytest.mark.parametrize("language", FOUND)
def test_search_finds_words_in_any_script(index, language):
    for typed in FOUND[language]:
        assert feed_ids(index, q=typed) == ([language] if language else []), typed


@given(typed=st.text(min_size=1, max_size=20))
def test_whatever_is_typed_is_a_search(index, typed):
    assert {*feed_ids(index, q=typed), *feed_ids(index, site=typed)} <= TEXTS.keys()


@pytest.mark.parametrize("typed", ["ko-daily", "KO-Daily", "https://www.news.ko-daily.example/a"])
def test_a_site_is_found_by_a_part_or_by_a_url(index, typed):
    assert feed_ids(index, site=typed) == ["ko"]


@given(st.integers(0, 10_000), st.integers(-20, 20))
def test_rounding_keeps_a_score_on_its_side_of_the_threshold(threshold, distance):
    score, limit = map(float, apart((threshold + distance) / 10_000, threshold / 10_000))
    assert (score < limit, score > limit) == (distance < 0, distance > 0)


def test_a_reject_is_not_said_to_be_like_news():
    close = Relevance(score=0.9258, threshold=0.9261, kind="news", model="test")
    assert scoring(close) == "It scores 0.9258, under the threshold of 0.9261."
    assert scoring(close.replace(kind="opinion")).endswith("It reads as: opinion.")


def test_direction_goes_by_most_words():
    assert direction(f"BBC: {TEXTS['ar']}") == direction(TEXTS["he"]) == "rtl"
    assert direction("קו means a line") == direction(None) == "ltr"


def test_a_text_without_spaces_is_not_cut_at_an_early_one():
    assert len(shortened("AP " + TEXTS["zh"] * 20, 100)) == 101
    assert shortened("one two three", 9) == "one two…"

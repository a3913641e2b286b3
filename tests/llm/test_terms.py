"""How a watch's terms match."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsift_enricher.watches.terms import TermIndex


def holds(term, body, title=""):
    return TermIndex([term, "unrelated"]).find(title, body) == {term}


@pytest.mark.parametrize(
    ("term", "body"),
    [
        ("Apple", "Shares in Apple's suppliers fell."),
        ("Apple", "Apple said so."),
        ("Apple", "Die Apple-Aktie fiel."),
        ("Apple", "A deal with APPLE™."),
        ("Apple", "An apple a day, said the head of Apple."),
        ("apple", "Apple said so."),
        ("NVIDIA", "Chips from Nvidia."),
        ("Nestlé", "A deal with Nestle."),
        ("Erdogan", "Dün Erdoğan’ın sözleri"),
        ("istanbul", "Bugün İstanbul'da"),
        ("Coca Cola", "Drinks from Coca-Cola."),
        ("Goldman Sachs", "At **Goldman**\nSachs, it"),
        ("Apple Inc.", "Against Apple Inc, it"),
        ("AT&T", "Calls on AT&T failed."),
        ("C++", "Written in C++."),
        ("Volkswagen", "Bei Volks\xadwagen"),
        ("Газпром*", "Акции Газпрома упали."),
        ("strike*", "The strikers left."),
        ("华为", "据报道华为公司发布新手机"),
        ("Apple", "米Appleが発表した"),
        ("トヨタ", "新型車をﾄﾖﾀが発表"),
        ("น้ำท่วม", "เกิดน้ำท่วมหนักในกรุงเทพ"),
        ("삼성전자", "오늘 삼성전자는 발표했다"),
        ("SK", "오늘 SK가 발표했다"),
        ("السعودية", "اتفاق بين مصر والسعودية اليوم"),
        ("भारत", "आज भारत ने कहा"),
    ],
)
def test_a_term_is_found(term, body):
    assert holds(term, body)


@pytest.mark.parametrize(
    ("term", "body"),
    [
        ("Apple", "An apple a day."),
        ("Apple", "Lunch at Applebee's, with pineapple."),
        ("Apple", "Apple growers fear frost. Half of the apples are lost."),
        ("WHO", "Who Wants To Know"),
        ("US", "Join us."),
        ("strike", "The strikers left."),
        ("New York", "It is New. York is not."),
        ("New York", "Something New\n\nYork is not."),
        ("C++", "Vitamin C helps."),
        ("bão", "Theo báo cáo"),
        ("インド", "今日インドネシアで地震"),
        ("인도", "오늘 인도네시아에서"),
        ("مصر", "قال المصرف اليوم"),
        ("भारत", "एक भारतीय ने कहा"),
    ],
)
def test_a_term_is_not_found(term, body):
    assert not holds(term, body)


def test_a_headline_counts_but_its_capitals_prove_nothing():
    assert holds("Apple", "The firm said so.", title="Court Fines Apple")
    assert not holds("Apple", "The apple crop is lost.", title="Frost Hits Apple Crop")


@given(st.lists(st.text("abc", min_size=1, max_size=3), max_size=12), st.data())
def test_many_terms_find_what_each_would_alone(words, data):
    phrases = st.lists(st.text("abc", min_size=1, max_size=3), min_size=1, max_size=2)
    terms = data.draw(st.lists(phrases.map(" ".join), max_size=30))
    body = " ".join(words)
    assert TermIndex(terms).find("", body) == {t for t in terms if f" {t} " in f" {body} "}


@given(st.text(min_size=1, max_size=8).filter(lambda text: any(map(str.isalnum, text))), st.text())
def test_any_term_can_be_sought_in_any_text(term, body):
    assert TermIndex([term]).find(body, f"{body} {term}") <= {term}

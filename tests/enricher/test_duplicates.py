import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsift_enricher.dedup.minhash import Sketch, fingerprint, is_copy
from tests.texts import BRIDGE, BRIDGE_BY_ANOTHER, earnings
from tools.fixtures import edits


def copies(old, new, **options):
    first, second = fingerprint(old), fingerprint(new)
    found = set(first.stored_anchors) & set(second.sought_anchors)
    return bool(found) and is_copy(second, Sketch.decode(first.sketch.encode()), **options)


@pytest.mark.parametrize("edit", edits.COPIES)
def test_an_edited_copy_is_a_copy_whichever_came_first(edit):
    edited = edits.COPIES[edit](BRIDGE, random.Random(1))
    assert copies(BRIDGE, edited)
    assert copies(edited, BRIDGE)


def test_another_report_with_the_same_quotation_is_not():
    assert not copies(BRIDGE, BRIDGE_BY_ANOTHER)


@pytest.mark.parametrize("other", [("Veltra", 11), ("Norvane", 12), ("Veltra", 12)])
def test_a_template_with_other_names_or_numbers_is_not(other):
    assert copies(earnings("Norvane", 11), earnings("Norvane", 11))
    assert not copies(earnings("Norvane", 11), earnings(*other))


def test_short_stories_under_one_long_footer_are_not():
    first, second = BRIDGE_BY_ANOTHER.split("\n")[0], earnings("Norvane", 11).split("\n")[0]
    assert not copies(f"{first}\n{BRIDGE}", f"{second}\n{BRIDGE}")


def test_text_without_spaces_is_compared_too():
    text = "市议会周二投票决定关闭老桥进行维修，工程师在桥墩上发现了裂缝，车辆将改道行驶。"
    assert copies(text, f"{text}转载请注明出处。")


@given(st.text(st.characters(codec="utf-8")))
def test_any_text_has_a_sketch_that_survives_storing(text):
    sketch = fingerprint(text).sketch
    stored = Sketch.decode(sketch.encode())
    assert stored.encode() == sketch.encode()
    assert is_copy(fingerprint(text), stored) == bool(sketch.size)

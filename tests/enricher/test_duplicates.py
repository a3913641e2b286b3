"""Telling copies from other articles: in pairs, and in crowds of one template."""

import hashlib
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsift_enricher.dedup.anchors import anchors_of
from newsift_enricher.dedup.claims import Claims
from newsift_enricher.dedup.comparison import Relation, compare
from newsift_enricher.dedup.fingerprint import Sketch, fingerprint
from newsift_shared.settings import Settings
from newsift_shared.state.sqlite import temporary_state
from newsift_shared.urls import text_id
from tests.texts import BRIDGE, BRIDGE_BY_ANOTHER, earnings
from tools.fixtures import crowds, edits
from tools.fixtures.offers import article, errors_in_crowd, offer, original_of, originals_among

TITLE = "Mill Street bridge to close for six months"
HEADER, FOOTER = crowds.boilerplate("en")
LEADS = {
    "Council votes to close bridge": BRIDGE.split("\n")[0],
    "Norvane shares rise on earnings": earnings("Norvane", 11).split(". ")[0] + ".",
    "Ferry runs aground in fog": "A ferry ran aground in thick fog, and all aboard were rescued.",
    "A narrow escape": "Two climbers were lifted off the north face after a night in the open.",
}
LAYOUTS = {
    "footer": f"{{}}\n{FOOTER}",
    "header": f"{HEADER}\n{{}}",
    "both, and very long": f"{HEADER}\n{BRIDGE_BY_ANOTHER}\n{edits.FOOTER}\n{{}}\n{FOOTER}",
}


@pytest.fixture
def claims():
    with temporary_state() as state:
        yield Claims(state, Settings())


async def copies(old, new, titles=(None, None), sites=(None, None)):
    with temporary_state() as state:
        claims = Claims(state, Settings())
        await offer(claims, article("old", old, titles[0], sites[0]))
        return await original_of(claims, article("new", new, titles[1], sites[1])) == "old"


@pytest.mark.parametrize("titles", [(None, None), (TITLE, TITLE), (TITLE, "Port Alder shuts span")])
@pytest.mark.parametrize("edit", edits.COPIES)
async def test_an_edited_copy_is_a_copy_whichever_came_first(edit, titles):
    edited = edits.COPIES[edit](BRIDGE, random.Random(1))
    assert await copies(BRIDGE, edited, titles)
    assert await copies(edited, BRIDGE, titles)


async def test_another_report_with_the_same_quotation_is_not():
    assert not await copies(BRIDGE, BRIDGE_BY_ANOTHER, (TITLE, TITLE))


async def test_a_round_up_is_no_copy_of_an_article_that_it_holds():
    others = "\n".join(earnings(name, 7) for name in ("Veltra", "Norvane", "Ostrel"))
    titles = TITLE, "The day in brief"
    assert not await copies(BRIDGE_BY_ANOTHER, f"{BRIDGE_BY_ANOTHER}\n{others}", titles, "aa")


@pytest.mark.parametrize("other", [("Veltra", 11), ("Norvane", 12), ("Veltra", 12)])
async def test_a_template_with_other_names_or_numbers_is_not(other):
    assert await copies(earnings("Norvane", 11), earnings("Norvane", 11))
    assert not await copies(earnings("Norvane", 11), earnings(*other))


@pytest.mark.parametrize("language", crowds.LANGUAGES)
async def test_one_other_name_makes_another_article_before_any_crowd_is_known(language):
    first, second = crowds.crowd("notice", language, 2)
    assert not await copies(first.text, second.text, (first.title, second.title))


@pytest.mark.parametrize("layout", LAYOUTS)
async def test_a_sites_standing_text_is_no_evidence(claims, layout):
    briefs = [article(t, LAYOUTS[layout].format(lead), t) for t, lead in list(LEADS.items())[1:]]
    assert await originals_among(claims, briefs) == {}
    for brief in briefs:
        assert await original_of(claims, brief.replace(id="copy")) == brief.id


@pytest.mark.parametrize("title", [None, "Breaking story: the latest from our newsroom"])
@pytest.mark.parametrize("layout", ["footer", "header"])
async def test_nor_is_it_without_a_headline_or_under_a_standing_one(claims, layout, title):
    briefs = [article(t, LAYOUTS[layout].format(lead), title, "a") for t, lead in LEADS.items()]
    assert await originals_among(claims, briefs) == {}


@pytest.mark.parametrize("sites", ["aaaa", "aabb", [None] * 4])
async def test_nor_is_a_header_full_of_names_above_leads_that_are_alike(claims, sites):
    header = f"You are reading the Port Alder Courier, of Northern Press in Keld. {HEADER}"
    alike = [each.text.split("\n")[0] for each in crowds.crowd("breaking", "en", 4)]
    briefs = [
        article(lead, f"{header}\n{lead}", "Port Alder Courier live", site)
        for lead, site in zip([*alike, *LEADS.values()], sorted(sites * 2, key=str), strict=True)
    ]
    assert await originals_among(claims, briefs) == {}


async def test_pages_that_hold_nothing_but_the_footer_are_no_copies(claims):
    assert await originals_among(claims, [article(t, FOOTER, t) for t in LEADS]) == {}


async def test_a_brief_is_found_in_boilerplate_longer_than_itself():
    title, lead = next(iter(LEADS.items()))
    assert await copies(f"{lead}\n{FOOTER}", f"{HEADER}\n{lead}", (title, title), "ab")


async def test_another_outlets_dateline_byline_and_time_stamp_are_no_other_facts():
    old = f"By Ana Reyes\nUpdated 3 March 2026, 10:42\nLONDON (Wire) - {BRIDGE_BY_ANOTHER}"
    new = f"By Tom Falk\nUpdated 4 March 2026, 08:15\nPERTH (Press) - {BRIDGE_BY_ANOTHER}"
    assert await copies(old, new, (TITLE, TITLE), "ab")


@pytest.mark.parametrize(
    ("language", "kind"), [(each, kind) for each in crowds.LANGUAGES for kind in crowds.kinds(each)]
)
async def test_a_crowd_is_forwarded_and_its_copies_are_found(claims, language, kind):
    errors = await errors_in_crowd(claims, kind, language, 28)
    assert errors.dropped <= 1
    assert errors.missed.total() - errors.missed["reworded"] <= 1


@pytest.mark.parametrize(("language", "kind"), [("en", "warning"), ("zh", "breaking")])
async def test_a_crowd_too_large_for_its_anchors_stays_within_the_bounds(claims, language, kind):
    errors = await errors_in_crowd(claims, kind, language, 400)
    assert errors.dropped <= 0.005 * 400
    assert errors.missed.total() <= 0.05 * 400


@given(st.text(st.characters(codec="utf-8")), st.text(st.characters(codec="utf-8")), st.booleans())
def test_any_article_has_a_sketch_that_survives_storing(text, title, hex_id):
    new = fingerprint(article(text_id(text) if hex_id else title, text, title))
    assert Sketch.decode(new.sketch.encode()) == new.sketch
    assert compare(new, new.sketch).relation == Relation.SAME


PIECES = st.lists(st.sampled_from([*"ab12北京.,\n", "Kent", "Fife", "rain", "ไทย"]), max_size=300)


@given(PIECES, PIECES, PIECES, PIECES)
def test_any_two_texts_can_be_compared(start, one, other, end):
    old, new = (
        fingerprint(article(name, " ".join([*start, *middle, *end]), " ".join(middle[:8]), "a"))
        for name, middle in (("old", one), ("new", other))
    )
    assert 0 <= compare(new, old.sketch).share <= 1
    assert anchors_of(new)


@pytest.mark.parametrize("piece", [BRIDGE, "北京", "1 x 2 y ", "("], ids=range(4))
def test_a_sketch_is_small_whatever_the_article(piece):
    text = piece * (100_000 // len(piece))
    title = " ".join(text.split()[:100])[:1000]
    assert len(fingerprint(article(text_id(text), text, title)).sketch.encode()) <= 314


def test_what_is_stored_is_hashed_as_it_always_was():
    """If this fails, stored sketches find no copies any more: the format needs a new version."""
    texts = [BRIDGE * 2, *(" ".join(crowds.boilerplate(each)) for each in crowds.LANGUAGES)]
    prints = [fingerprint(article("a", text, text[:30], "a.example")) for text in texts]
    stored = [(new.sketch.encode(), [each.code for each in anchors_of(new)]) for new in prints]
    assert hashlib.sha256(repr(stored).encode()).hexdigest()[:16] == "d43e0257134b9250"

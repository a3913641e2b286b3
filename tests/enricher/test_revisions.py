"""Telling the same text from a revised one, and both from another article."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsift_enricher.dedup.comparison import Relation, compare
from newsift_enricher.dedup.fingerprint import Sketch, fingerprint
from tests.texts import BRIDGE, BRIDGE_BY_ANOTHER, earnings
from tools.fixtures import crowds, edits
from tools.fixtures.offers import article

TITLE = "Mill Street bridge to close for six months"
ECONOMY = """\
The economy shrank by 0.3 percent in the last quarter, the statistics office said on Tuesday.
Exports and building work moved the most, while spending by households was little changed.
The finance ministry said that it would keep its forecast for the year as a whole."""
CRASH = """\
Ten people were killed when a bus left the mountain road near Keld on Monday, police said.
Rescue teams were trying to reach the wreck, which lies at the foot of a steep slope."""
CRASH_LATER = f"""{CRASH.replace("Ten", "At least 56")}
Most of those killed were workers on their way home, and the crash is the worst in the region for \
decades. Hospitals in Keld have appealed for blood, and two helicopters were sent from the coast.
The bus company said that the vehicle had passed an inspection in the spring, and that its driver \
had known the route for years. Investigators will look at the brakes and the state of the road."""
AT_EITHER_URL = pytest.mark.parametrize("name", ["old", "new"])


def relation(old, new):
    return compare(fingerprint(new), Sketch.decode(fingerprint(old).sketch.encode())).relation


def version(name, text=BRIDGE, title=TITLE, site="a.example", **more):
    return article(name, text, title, site, **more)


@AT_EITHER_URL
@given(seed=st.integers())
def test_teasers_time_stamps_and_counters_are_no_change(name, seed):
    rng = random.Random(seed)
    old, new = (version(each, edits.add_asides(BRIDGE, rng)) for each in ("old", name))
    assert relation(old, new) == Relation.SAME


@pytest.mark.parametrize(
    "asides",
    [
        ("Last updated 5 minutes ago.", "Last updated 2 hours ago."),
        ("25 March 2026, 10:42", "25 March 2026, 11:07"),
        ("Lesen Sie auch: Sturm legt Fähren lahm.", "Lesen Sie auch: Rat billigt neue Tram."),
        ("Why is the harbour so quiet?", "Ten things to do this weekend"),
        ("阅读 1204", "阅读 1377"),
    ],
)
def test_nor_are_other_kinds_of_them(asides):
    old, new = (version("old", f"{aside}\n{BRIDGE}") for aside in asides)
    assert relation(old, new) == Relation.SAME


@AT_EITHER_URL
@pytest.mark.parametrize("edit", [edits.change_word, edits.change_figure])
@given(seed=st.integers())
def test_one_word_or_figure_anywhere_is_a_revision(name, edit, seed):
    text = f"{BRIDGE}\n{BRIDGE_BY_ANOTHER}"
    revised = edit(text, random.Random(seed))
    assert relation(version("old", text), version(name, revised)) == Relation.REVISED


@pytest.mark.parametrize(
    ("line", "changed"),
    [
        ("Updated figures show that 10 people were hurt.", ("10", "12")),
        ("Buses will stop running at night", ("stop", "keep")),
        ("Cars 14,000\nLorries 900", ("900", "700")),
        ("Traffic changed by 3 percent.", ("3", "-3")),
    ],
)
def test_so_is_a_change_in_a_line_that_is_like_an_aside(line, changed):
    old, new = (version("old", f"{ECONOMY}\n{each}") for each in (line, line.replace(*changed)))
    assert relation(old, new) == Relation.REVISED


@AT_EITHER_URL
def test_so_is_a_new_headline(name):
    new = version(name, title="Cracked bridge in Port Alder will shut on Monday")
    assert relation(version("old"), new) == Relation.REVISED


@AT_EITHER_URL
@pytest.mark.parametrize("title", ["CORRECTED: Economy grew", "Economy grew (correction)"])
def test_a_marked_correction_may_reverse_the_news(name, title):
    new = version(name, ECONOMY.replace("shrank", "grew"), title)
    assert relation(version("old", ECONOMY, "Economy shrank"), new) == Relation.REVISED


@AT_EITHER_URL
def test_a_report_may_grow_under_a_new_headline(name):
    old = version("old", CRASH, "Ten killed in bus crash near Keld")
    assert relation(old, version(name, CRASH_LATER, "Toll rises to 56")) == Relation.REVISED


@pytest.mark.parametrize("language", crowds.LANGUAGES)
def test_a_figure_is_corrected_in_any_script(language):
    (report,) = crowds.crowd("earnings", language, 1)
    corrected = edits.change_figure(report.text, random.Random(0))
    new = version("new", corrected, f"CORRECTED: {report.title}")
    assert relation(version("old", report.text, report.title), new) == Relation.REVISED


@pytest.mark.parametrize("label", ["", "UPDATE: "])
@pytest.mark.parametrize("language", crowds.LANGUAGES)
def test_an_outlets_next_warning_is_another_article(language, label):
    old, *later = crowds.crowd("warning", language, 20)
    stored = version("old", old.text, old.title)
    relations = {relation(stored, version("new", each.text, label + each.title)) for each in later}
    assert relations == {Relation.OTHER}


def test_so_is_the_same_text_with_one_other_figure_on_another_day():
    old = version("old", published_at="2026-03-25T08:00:00Z")
    new = version("new", BRIDGE.replace("14,000", "15,000"), published_at="2026-03-25T09:00:00Z")
    assert relation(old, new) == Relation.REVISED
    assert relation(old, new.replace(published_at="2026-03-26")) == Relation.OTHER


def test_so_is_what_takes_over_a_url():
    new = version("old", earnings("Norvane", 11), "Norvane beats forecasts")
    assert relation(version("old"), new) == Relation.OTHER


@pytest.mark.parametrize("site", ["b.example", None])
def test_only_the_same_outlet_revises(site):
    new = version("new", BRIDGE.replace("14,000", "15,000"), site=site)
    assert relation(version("old", site=site and "a.example"), new) == Relation.COPY


def test_a_part_or_an_earlier_version_revises_nothing():
    part = "\n".join(BRIDGE.split("\n")[:4])
    assert relation(version("old"), version("new", part)) == Relation.COPY
    assert relation(version("old"), version("old", part, truncated=True)) == Relation.COPY
    assert relation(version("old"), version("old", part)) == Relation.REVISED
    corrected = version("old", BRIDGE.replace("14,000", "15,000"), f"CORRECTED: {TITLE}")
    assert relation(corrected, version("new")) == Relation.COPY

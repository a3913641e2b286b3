"""Sentences, summaries, quotations and key phrases: the parts that need no encoder."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newsift_enricher.enrichments import keywords as keywords_field
from newsift_enricher.nlp.quotations import own_voice
from newsift_enricher.nlp.sentences import TITLES, split_sentences
from newsift_shared.settings import Settings
from tests.enricher.samples import FLOOD, reading

NEWS = "Several thousand teachers marched to the capitol on Tuesday."
MORE = "Schools in forty districts were closed for the day."


@given(st.text('Aab .!?\n\r"“”(—)é😀', max_size=200))
def test_sentences_are_ordered_parts_of_the_text(text):
    sentences = split_sentences(text, "en")
    assert all(each.text == " ".join(text[each.start : each.end].split()) for each in sentences)
    assert all(one.end <= other.start for one, other in pairwise(sentences))


@pytest.mark.parametrize(
    "opening",
    [
        "WASHINGTON (AP) — ",
        "LONDON, March 3 (Reuters) - ",
        "(CNN) -- ",
        "Dekalb, Ill. — ",
        "Indianapolis – ",
        "HERALD via JTA — ",
        "- ",
        "By Ann Lee\n",
        "Pictured right, a teacher holds a sign outside the capitol.\n",
        "Teachers gather outside the capitol on Tuesday. Photo: Ann Lee/Getty Images\n",
        "Teachers gather outside the capitol on Tuesday. (AP Photo/Ann Lee)\n",
        "Sign up for our newsletter about teachers and schools.\n",
    ],
)
def test_a_summary_has_no_dateline_or_caption(opening):
    assert reading(f"{opening}{NEWS} {MORE}").summary == f"{NEWS} {MORE}"


@pytest.mark.parametrize("name", [*(f"{each}." for each in TITLES.split("|")), "then-Rep.", "J.D."])
def test_a_sentence_goes_on_after_a_title_or_initials(name):
    first = f"Few believe that {name} Okafor will win in Washington, D.C."
    assert [each.text for each in split_sentences(f"{first} They are wrong.", "en")] == [
        first,
        "They are wrong.",
    ]


def test_a_summary_is_two_of_the_articles_sentences():
    article = reading(FLOOD[1], FLOOD[0])
    chosen = [each.text for each in article.sentences if each.text in article.summary]
    assert len(chosen) == 2
    assert " ".join(chosen) == article.summary


@pytest.mark.parametrize(
    "text",
    [
        '"This is a vile and stupid law," the mayor said.',
        "“This is a vile law. It is a stupid one as well. It must go at once.”",
        "‘This is a vile law and it’s a stupid one,’ she said.",
        '"This is a vile law. Its quotation goes on in the next paragraph.',
        "“The “Safe Streets” law is vile. It is a stupid one as well.”",
        '"The “Safe Streets” law is vile. It is a stupid one as well.',
        "“”This is a vile law. It is a stupid one as well.",
        'She writes,"This is a vile law. It is a stupid one as well."',
        "It is a vile and stupid law, the mayor said on Monday.",
        "Mayor Ann Lee said that it is a vile and stupid law.",
        "ANN LEE: It is a vile law. It is a stupid one as well.",
    ],
)
def test_what_others_say_is_not_the_writers_voice(text):
    assert [
        own for _, own in own_voice(text + "\n" + NEWS, reading(f"{text}\n{NEWS}").sentences)
    ] == [NEWS]


@pytest.mark.parametrize(
    "text",
    [
        'The so-called "experts" got it wrong again.',
        "The mayor's plan isn't worth the voters' time.",
        "Many said that it is a vile and stupid law.",
    ],
)
def test_scare_quotes_apostrophes_and_vague_sources_are_the_writers(text):
    assert [own for _, own in own_voice(text, reading(text).sentences)] == [text]


def test_key_phrases_keep_a_name_whole_and_drop_its_rank():
    text = (
        "Home Secretary Priya Venkat banned lead shot on Monday. Venkat said lead shot poisons "
        "swans. Her husband Arun Venkat keeps swans. Venkat expects appeals."
    )
    keywords = keywords_field.load(Settings()).run(reading(text))
    assert keywords[0] == "Priya Venkat"
    assert not {"Venkat", "Home Secretary Priya Venkat", "Monday"} & set(keywords)


def test_an_abbreviation_and_its_plural_are_one_key_phrase():
    keywords = keywords_field.load(Settings()).run(
        reading("Shops sold more TVs. Each TV uses power. Big TVs use most.")
    )
    assert len({"TV", "TVs"} & set(keywords)) == 1


@pytest.mark.parametrize("wrap", ["\n", "\r\n", "\n\n"])
def test_a_wrapped_line_does_not_end_its_sentence(wrap):
    text = f"Results{wrap}eBay said that sales rose{wrap}in every region. Shares fell."
    assert [sentence.text for sentence in split_sentences(text, "en")] == [
        "Results",
        "eBay said that sales rose in every region.",
        "Shares fell.",
    ]

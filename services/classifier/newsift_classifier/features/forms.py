"""Input forms, from a whole page down to a bare blurb. Each has its own threshold."""

import re
from collections.abc import Container

from newsift_classifier.features.measures import has_markup
from newsift_classifier.features.opening import OPENING_CHARACTERS, body
from newsift_classifier.features.words import UNSPACED
from newsift_shared.messages import Article
from newsift_shared.messages.page_features import PageFeatures
from newsift_shared.urls import is_home_page

PAGE, ROW, NO_URL, NO_TITLE = WHOLE = ("page", "row", "without URL", "without title")
"""Each lacks what the one before it lacks, and one thing more."""
BLURBS = ("blurb", "blurb without URL", "blurb without title")
"""Rows whose text is a line or two of description."""
BRIEFS = ("brief", "brief without URL", "brief without title")
"""Rows of about 60 words."""
SHORT = (*BLURBS, *BRIEFS)
FORMS = (*WHOLE, *SHORT)

MAX_BLURB_LENGTH, MAX_BRIEF_LENGTH = 300, 500
# Those made for training are of many lengths, as real ones are.
BLURB_LENGTHS, BRIEF_LENGTHS = range(50, 250), range(380, 480)
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
SENTENCE_END = re.compile(r"(?<=[^\W\dA-Z]{2}[.!?]) |(?<=[。！？।])")


def form_of(article: Article, known: Container[str] = FORMS) -> str:
    """Give the form, of those that a model knows. One of 0.1.0 judges a brief as a whole row."""
    lacks = 2 if not article.title else 0 if article.url else 1
    if has_markup(article):
        return WHOLE[1 + lacks] if lacks else PAGE
    length = _length(article.text[: MAX_BRIEF_LENGTH + 1])
    if length <= MAX_BLURB_LENGTH:
        return BLURBS[lacks]
    is_brief = length <= MAX_BRIEF_LENGTH and BRIEFS[lacks] in known
    return BRIEFS[lacks] if is_brief else WHOLE[1 + lacks]


def _length(text: str) -> int:
    """A character of a script without spaces says about as much as three letters."""
    return len(text) + 2 * len(UNSPACED_CHARACTER.findall(text))


def with_own_url(article: Article) -> Article:
    """Drop a row's URL if it is the outlet's home page or a place in a page, not the article's."""
    url = article.url
    if url and not has_markup(article) and (is_home_page(url) or url.partition("#")[2]):
        return article.replace(url=None)
    return article


def reduced(article: Article, form: str) -> Article:
    """Strip an article down to this form, to make training data for it."""
    losses = [("page", PageFeatures()), ("url", None), ("title", None)]
    if form in WHOLE:
        return article.model_copy(update=dict(losses[: WHOLE.index(form)]))
    if form in BLURBS:
        text = _cut(article.description or body(article), article, BLURB_LENGTHS)
    else:
        text = _cut(body(article), article, BRIEF_LENGTHS)
    lost = dict(losses[: SHORT.index(form) % len(BLURBS) + 1])
    return article.model_copy(update={**lost, "text": text})


def _cut(whole: str, article: Article, lengths: range) -> str:
    """Give a text up to a sentence or a word that fits."""
    text = " ".join(whole[:OPENING_CHARACTERS].split())
    room = lengths[len(article.title or "") * 37 % len(lengths)]
    room = room * len(text[:room]) // (_length(text[:room]) or 1)
    if len(text) <= room:
        return text
    *sentences, rest = SENTENCE_END.split(text[:room])
    whole_sentences = " ".join(sentences)
    if _length(whole_sentences) >= lengths.start * 0.8:
        return whole_sentences
    return " ".join([*sentences, rest.rpartition(" ")[0] or rest])

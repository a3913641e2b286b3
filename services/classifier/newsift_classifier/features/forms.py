"""Input forms, from a whole page down to a bare blurb. Each has its own threshold."""

import re

from newsift_classifier.features.measures import has_markup
from newsift_classifier.features.opening import OPENING_CHARACTERS, body
from newsift_shared.messages import Article
from newsift_shared.messages.page_features import PageFeatures
from newsift_shared.urls import is_home_page

PAGE, ROW, NO_URL, NO_TITLE = WHOLE = ("page", "row", "without URL", "without title")
"""Each lacks what the one before it lacks, and one thing more."""
BLURBS = ("blurb", "blurb without URL", "blurb without title")
"""Rows whose text is a line or two of description, or a brief."""
FORMS = (*WHOLE, *BLURBS)

MAX_BLURB_CHARACTERS = 500
# Blurbs made for training are of many lengths, as real ones are.
BLURB_CHARACTERS = range(50, 450)
SENTENCE_END = re.compile(r"(?<=[^\W\dA-Z]{2}[.!?]) |(?<=[。！？।])")


def form_of(article: Article) -> str:
    lacks = 2 if not article.title else 0 if article.url else 1
    if has_markup(article):
        return WHOLE[1 + lacks] if lacks else PAGE
    return BLURBS[lacks] if len(article.text) <= MAX_BLURB_CHARACTERS else WHOLE[1 + lacks]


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
    lost = dict(losses[: BLURBS.index(form) + 1])
    return article.model_copy(update={**lost, "text": _blurb(article)})


def _blurb(article: Article) -> str:
    """Give the description, or else the opening, up to a sentence or a word that fits."""
    text = " ".join((article.description or body(article))[:OPENING_CHARACTERS].split())
    room = BLURB_CHARACTERS[len(article.title or "") * 157 % len(BLURB_CHARACTERS)]
    if len(text) > room:
        *sentences, rest = SENTENCE_END.split(text[:room])
        text = " ".join(sentences) or rest.rpartition(" ")[0] or rest
    return text

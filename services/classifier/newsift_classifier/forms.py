"""The forms in which an article can come. With less to go on, each needs its own threshold."""

from newsift_classifier.measures import has_markup
from newsift_shared.messages import Article
from newsift_shared.page_features import PageFeatures

PAGE, ROW, NO_URL, NO_TITLE = FORMS = ("page", "row", "without URL", "without title")
"""Each lacks what the one before it lacks, and one thing more."""


def form_of(article: Article) -> str:
    if not article.title:
        return NO_TITLE
    if not article.url:
        return NO_URL
    return PAGE if has_markup(article) else ROW


def reduced(article: Article, form: str) -> Article:
    """Give the article as it would come in this form."""
    losses = [("page", PageFeatures()), ("url", None), ("title", None)]
    return article.model_copy(update=dict(losses[: FORMS.index(form)]))

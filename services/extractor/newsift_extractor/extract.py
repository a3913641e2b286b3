"""Extraction in this process. For pages from outside, `workers` adds a time limit."""

from newsift_extractor.language import with_language
from newsift_extractor.reading import read_page
from newsift_shared.messages import Article, Page, Rejected


def extract(page: Page) -> Article | Rejected:
    """Read a page's HTML or a row's text. The result depends on the page alone."""
    return with_language(page, read_page(page))

"""Extracting one page in this process. For pages from outside, `pool` adds a time limit."""

from newsift_extractor.article import result_of, source_of
from newsift_extractor.read import read
from newsift_shared.messages import Article, Page, Rejected


def extract(page: Page, markdown: bool = False) -> Article | Rejected:
    """Read a page's HTML or a row's text. The result depends on the page alone."""
    return result_of(page, read(source_of(page, markdown)))

"""The rules that people use to find news in place of a model."""

import re
from collections import defaultdict

from lxml.html import HtmlElement
from trafilatura import load_html
from trafilatura.readability_lxml import is_probably_readerable

from benchmarks.data import real_pages

NEWS_ARTICLE = re.compile(r"NewsArticle\b")
TYPE_DECLARATIONS = "//script[@type='application/ld+json']/text() | //@itemtype"
OG_TYPE = "//meta[@property='og:type']/@content"


def _found(tree: HtmlElement | None, query: str) -> str:
    return "" if tree is None else " ".join(tree.xpath(query))


def rules() -> dict[str, set[str | None]]:
    """Give the URLs of the test pages that each rule passes."""
    passed = defaultdict(set)
    for page in (page for part in ("pages", "world") for page in real_pages("test", part)):
        tree = load_html(page.body or b"")
        verdicts = {
            "og:type is article": "article" in _found(tree, OG_TYPE).lower(),
            "schema.org NewsArticle": bool(NEWS_ARTICLE.search(_found(tree, TYPE_DECLARATIONS))),
            "trafilatura's readerable test": tree is not None and is_probably_readerable(tree),
        }
        for name in filter(verdicts.get, verdicts):
            passed[name].add(page.url)
    return passed

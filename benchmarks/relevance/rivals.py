"""Other ways of finding news: the usual rules, and an SVM on sentence embeddings."""

import re
from collections.abc import Iterator

import numpy as np
from lxml.html import HtmlElement
from newspaper.urls import valid_url
from sklearn.metrics.pairwise import rbf_kernel
from tldextract import TLDExtract, tldextract
from trafilatura import load_html
from trafilatura.readability_lxml import is_probably_readerable

from benchmarks.relevance.corpus import warc_pages
from benchmarks.relevance.trial import Trial, TrialResult
from benchmarks.relevance.vectors import embed_with_minilm

NEWS_ARTICLE = re.compile(r"NewsArticle\b")
TYPE_DECLARATIONS = "//script[@type='application/ld+json']/text() | //@itemtype"
OG_TYPE = "//meta[@property='og:type']/@content"


def _found(tree: HtmlElement | None, query: str) -> str:
    return "" if tree is None else " ".join(tree.xpath(query))


def rules(trial: Trial) -> Iterator[TrialResult]:
    # newspaper4k would otherwise download the list of public suffixes.
    tldextract.TLD_EXTRACTOR = TLDExtract(suffix_list_urls=(), cache_dir=None)
    passed: dict[str, dict[str | None, bool]] = {}
    for page in warc_pages("test"):
        tree = load_html(page.body or b"")
        verdicts = {
            "og:type is article": "article" in _found(tree, OG_TYPE).lower(),
            "schema.org NewsArticle": bool(NEWS_ARTICLE.search(_found(tree, TYPE_DECLARATIONS))),
            "trafilatura's readerable test": tree is not None and is_probably_readerable(tree),
        }
        for name, verdict in verdicts.items():
            passed.setdefault(name, {})[page.url] = verdict
    for name, by_url in passed.items():
        yield TrialResult(
            name, [(r, by_url.get(r.url, False)) for r in trial.test if r.part == "pages"]
        )
    yield TrialResult("newspaper4k's URL test", [(row, valid_url(row.url)) for row in trial.test])


def sentence_embeddings(trial: Trial) -> Iterator[TrialResult]:
    """Fit one RBF SVM on the pages. The articles have no description, and would double the cost."""
    trial = Trial(*([r for r in rows if r.part == "pages"] for rows in (trial.train, trial.test)))
    sure = np.array([row.relevant is not None for row in trial.rows])
    variants = embed_with_minilm([a for a, keep in zip(trial.articles, sure, strict=True) if keep])
    for name, known in zip(("cut at 512 tokens", "averaged chunks"), variants, strict=True):
        vectors = np.zeros((len(sure), known.shape[1]), np.float32)
        vectors[sure] = known
        kernel = rbf_kernel(vectors, gamma=1 / (known.shape[1] * known.var()))
        yield trial.run(f"SVM on MiniLM, {name}", kernel, plain=True)

"""Keywords against the tags that publishers give their pages: fitting the ranker, and measuring."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.enrichment.corpus import documents
from newsift_enricher.enrichments import keywords
from newsift_enricher.nlp.languages import OFFERED
from newsift_enricher.nlp.names import Key, find_names, key_of
from newsift_enricher.nlp.tagging import load_tagger
from newsift_enricher.reading import Reading
from newsift_enricher.training.evaluation import Measurements
from newsift_shared.messages import Content
from newsift_shared.ml.model_files import save_model
from newsift_shared.settings import Settings

TAG_BREAK = re.compile("[,;|，、،；]")
MIN_TAGS, MAX_TAGS, MAX_PAGES = 2, 15, 700

TaggedPage = tuple[Content, set[Key]]


def tagged_pages(split: str) -> list[TaggedPage]:
    """Give the news pages with their tags, less those that the text lacks, such as the site's."""
    pages = []
    for row in documents(split):
        if row["kind"] == "news" and row["lang"] in OFFERED:
            content = Content(id="", title=row["title"], text=row["text"], language=row["lang"])
            text = Reading(content).whole.casefold()
            given = (tag.strip().casefold() for tag in TAG_BREAK.split(",".join(row["tags"] or ())))
            tags = {key_of(tag, row["lang"]) for tag in given if len(tag) > 1 and tag in text}
            if MIN_TAGS <= len(tags) <= MAX_TAGS:
                pages.append((content, tags))
    return pages[:: 1 + len(pages) // MAX_PAGES]


def build_keywords(folder: Path) -> None:
    tagger, features, is_tag = load_tagger(Settings()), [], []
    for content, tags in tagged_pages("train"):
        for name in find_names(Reading(content), tagger):
            features.append(keywords.features(name))
            is_tag.append(any(key_of(form, content.language) in tags for form in name.forms))
    ranker = LogisticRegression(fit_intercept=False, max_iter=500).fit(features, is_tag)
    save_model(folder, "keywords", {}, {"weights": ranker.coef_[0].astype(np.float32)})


def _yake(content: Content) -> list[str]:
    from yake import KeywordExtractor

    extractor = KeywordExtractor(lan=content.language, n=2, top=keywords.MAX_KEYWORDS)
    return [phrase for phrase, _ in extractor.extract_keywords(Reading(content).whole)]


def _measure(pages: Sequence[TaggedPage], pick: Callable[[Content], list[str]]) -> Measurements:
    found = [{key_of(each, page.language) for each in pick(page)} for page, _ in pages]
    pairs = [(len(own & tags), own, tags) for own, (_, tags) in zip(found, pages, strict=True)]
    return {
        "pages": len(pages),
        "precision": fmean(hits / (len(own) or 1) for hits, own, _ in pairs),
        "recall": fmean(hits / len(tags) for hits, _, tags in pairs),
        "F1": fmean(2 * hits / (len(own) + len(tags)) for hits, own, tags in pairs),
    }


def keyword_figures() -> Iterator[tuple[str, Measurements]]:
    step, pages = keywords.load(Settings()), tagged_pages("test")

    def own(content: Content) -> list[str]:
        found = step.run(Reading(content))
        return found if isinstance(found, list) else []

    for title, english in (("English", True), ("other languages", False)):
        chosen = [each for each in pages if (each[0].language == "en") == english]
        yield title, _measure(chosen, own)
        yield f"{title}, YAKE", _measure(chosen, _yake)

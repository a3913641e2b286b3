"""The texts that the project's own labels refer to.

Pages are read by trafilatura, so that a change to newsift's extractor does not orphan a label.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import sentencex
import trafilatura

from benchmarks.data import cached_rows, read_rows, real_pages

NEWS = ("news", "analysis", "release")

Document = dict[str, Any]


@cache
def documents(split: str) -> list[Document]:
    """Give the pages of `world` and `pages`, each with its label, `title`, `text` and `tags`."""
    parts = ("world", "pages")
    return [row for part in parts for row in cached_rows(f"{part}-{split}", _read(part, split))]


def _read(part: str, split: str) -> Iterator[Document]:
    labels = {row["url"]: row for row in read_rows(f"{part}/{split}.labels.jsonl")}
    for page in real_pages(split, part):
        found: Any = trafilatura.bare_extraction(
            page.body or b"", with_metadata=True, include_comments=False
        )
        if found and page.url in labels:
            yield labels[page.url] | {"title": found.title, "text": found.text, "tags": found.tags}


def sentences(text: str, language: str | None) -> list[str]:
    found = (
        each for line in text.splitlines() for each in sentencex.segment(language or "en", line)
    )
    return [plain for each in found if (plain := " ".join(each.split()))]


@cache
def languages_of_lines(split: str) -> dict[str, str]:
    """Map each headline and sentence of the pages and the articles to its language."""
    articles = [row | {"lang": "en"} for row in read_rows(f"articles/{split}.jsonl.gz")]
    return {
        line: row["lang"]
        for row in documents(split) + articles
        for line in (" ".join((row["title"] or "").split()), *sentences(row["text"], row["lang"]))
    }
